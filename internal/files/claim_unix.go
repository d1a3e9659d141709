//go:build linux || darwin || freebsd

package files

import (
	"errors"
	"os"
	"syscall"
)

// claim locks a stage that was just made, or one that a dead process of this user has left. It returns nil for any other.
func claim(path string, made bool) (unlock func()) {
	folder, err := os.OpenFile(path, os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW, 0)
	if err != nil {
		if made && !errors.Is(err, os.ErrNotExist) {
			return func() {} // the next step says what is wrong
		}
		return nil
	}
	unlock = func() { _ = folder.Close() }
	err = syscall.Flock(int(folder.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	cannotLock := err != nil && !errors.Is(err, syscall.EWOULDBLOCK)
	if made && cannotLock || err == nil && isAt(folder, path) && (made || isOwn(folder)) {
		return unlock
	}
	unlock()
	return nil
}

// isAt is false if the folder's last holder removed it before it was locked.
func isAt(folder *os.File, path string) bool {
	held, errHeld := folder.Stat()
	named, errNamed := os.Lstat(path)
	return errHeld == nil && errNamed == nil && os.SameFile(held, named)
}

func isOwn(folder *os.File) bool {
	var info syscall.Stat_t
	return syscall.Fstat(int(folder.Fd()), &info) == nil && int(info.Uid) == os.Geteuid()
}
