package files

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// A stage is the hidden folder in which files are written before they take their places beside it.
//
// A rename replaces only one file. To replace several at once, each first becomes a symbolic link through the stage's
// link "current", which leads to the old contents. One rename turns that link to the new contents, and then these are
// moved over the links. So any reader, Paddle too, finds a whole set at every moment, and needs to know nothing of this.
type stage struct {
	// folder holds the stage. It is empty or ends in a separator, and is never cleaned, as it may have .. after a link.
	folder, name string
	// first is the name of the file by which a reader finds the others.
	first  string
	unlock func()
}

// The entries of a stage.
const (
	newFiles     = "new"
	oldFiles     = "old"
	asideFiles   = "aside"
	currentFiles = "current"
	nextLink     = "next"
)

// outOfStage leads from the old files to the folder that holds the stage.
const outOfStage = "../../"

// stages lists those that are open. It is locked while one is made, committed or removed.
var stages = struct {
	sync.Mutex
	open map[*stage]bool
}{open: map[*stage]bool{}}

// Tests replace these, to kill the process after each change to the disk and to stand for a file system without links.
var (
	afterStep = func() {}
	symlink   = os.Symlink
)

func step(err error) error {
	afterStep()
	return err
}

// Abandon is for a process that is about to exit. It waits for files that are taking their places, removes those that
// are half written, and blocks every write from then on.
func Abandon() {
	stages.Lock()
	for s := range stages.open {
		_ = s.remove() // the next write to that path tries again
	}
}

// newStage makes the stage for a path, and first clears away any that a killed process has left.
func newStage(path string) (*stage, error) {
	stages.Lock()
	defer stages.Unlock()
	folder, name := filepath.Split(path)
	if name == "" {
		return nil, errors.New("it is the name of a folder")
	}
	if err := os.MkdirAll(cmp.Or(folder, "."), 0o777); err != nil {
		return nil, err
	}
	for slot := 0; ; slot++ {
		s := &stage{folder: folder, name: fmt.Sprintf(".%s.%d.tmp", name, slot), first: name}
		err := step(os.Mkdir(s.path(), 0o777))
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
		if s.unlock = claim(s.path(), err == nil); s.unlock == nil {
			continue
		}
		if err = s.clear(); err == nil {
			err = step(os.Mkdir(s.path(newFiles), 0o777))
		}
		if err != nil {
			s.unlock()
			return nil, err
		}
		stages.open[s] = true
		return s, nil
	}
}

func (s *stage) path(names ...string) string { return s.folder + s.link(names...) }

// link returns the path of an entry as seen from the folder.
func (s *stage) link(names ...string) string { return filepath.Join(s.name, filepath.Join(names...)) }

// commit puts the new files in their places.
func (s *stage) commit(names []string) error {
	stages.Lock()
	defer stages.Unlock()
	defer syncFolder(s.folder)
	if _, err := os.Stat(s.folder + names[0]); err != nil || len(names) == 1 {
		return s.moveIn(names)
	}
	if s.linkOld(names) != nil {
		return s.exchange(names)
	}
	for _, name := range names {
		if err := s.placeLink(s.link(currentFiles, name), s.folder+name); err != nil {
			return err
		}
	}
	syncFolder(s.folder)
	if err := s.placeLink(newFiles, s.path(currentFiles)); err != nil {
		return err
	}
	syncFolder(s.path())
	return nil // close moves the files over the links
}

// moveIn moves the first file last, so that no reader finds the set before it is whole.
func (s *stage) moveIn(names []string) error {
	for i, name := range slices.Backward(names) {
		if i == 0 && len(names) > 1 {
			syncFolder(s.folder)
		}
		if err := step(os.Rename(s.path(newFiles, name), s.folder+name)); err != nil {
			return err
		}
	}
	return nil
}

// linkOld makes the present contents reachable through the current link.
func (s *stage) linkOld(names []string) error {
	if err := step(os.Mkdir(s.path(oldFiles), 0o777)); err != nil {
		return err
	}
	for _, name := range names {
		if err := step(alias(s.folder+name, s.path(oldFiles, name))); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	err := s.placeLink(oldFiles, s.path(currentFiles))
	for _, folder := range []string{s.path(oldFiles), s.path(newFiles), s.path(), s.folder} {
		syncFolder(folder)
	}
	return err
}

// alias gives a file a second name, which outlasts the first.
func alias(path, name string) error {
	target, err := os.Readlink(path)
	if err != nil {
		return os.Link(path, name)
	}
	if !filepath.IsAbs(target) {
		target = outOfStage + target
	}
	return symlink(target, name)
}

func (s *stage) placeLink(target, path string) error {
	if err := step(symlink(target, s.path(nextLink))); err != nil {
		return err
	}
	return step(os.Rename(s.path(nextLink), path))
}

// exchange serves where links cannot be made. The old files step aside, the first one first, so a kill can leave a set
// without its first file, but never one that is part old and part new.
func (s *stage) exchange(names []string) error {
	if err := step(os.Mkdir(s.path(asideFiles), 0o777)); err != nil {
		return err
	}
	for _, name := range names {
		if err := step(os.Rename(s.folder+name, s.path(asideFiles, name))); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	syncFolder(s.folder)
	return s.moveIn(names)
}

// undoExchange brings back the old files, the first one last, if an exchange did not finish.
func (s *stage) undoExchange() error {
	if _, err := os.Lstat(s.folder + s.first); err == nil {
		return nil
	}
	aside, _ := os.ReadDir(s.path(asideFiles)) // there may have been no exchange
	if i := slices.IndexFunc(aside, func(entry fs.DirEntry) bool { return entry.Name() == s.first }); i >= 0 {
		aside[i], aside[len(aside)-1] = aside[len(aside)-1], aside[i]
	}
	for _, entry := range aside {
		if err := step(os.Rename(s.path(asideFiles, entry.Name()), s.folder+entry.Name())); err != nil {
			return err
		}
	}
	return nil
}

// clear leaves the folder with a whole set of files that needs nothing of the stage, and then empties the stage.
func (s *stage) clear() error {
	if err := s.undoExchange(); err != nil {
		return err
	}
	staged, _ := os.ReadDir(s.path(newFiles)) // without these there are no links
	for _, entry := range staged {
		name := entry.Name()
		if target, _ := os.Readlink(s.folder + name); target != s.link(currentFiles, name) {
			continue
		}
		if err := step(s.settle(name)); err != nil {
			return err
		}
		syncFolder(s.folder)
	}
	entries, err := os.ReadDir(s.path())
	for _, entry := range entries {
		err = errors.Join(err, step(os.RemoveAll(s.path(entry.Name()))))
	}
	return err
}

// settle replaces a link into the stage by the file that it leads to.
func (s *stage) settle(name string) error {
	current := s.path(currentFiles, name)
	if target, err := os.Readlink(current); err == nil { // the old file was itself a link
		_ = os.Remove(s.path(nextLink)) // which a kill may have left
		return s.placeLink(strings.TrimPrefix(target, outOfStage), s.folder+name)
	}
	if _, err := os.Stat(current); errors.Is(err, fs.ErrNotExist) { // there was no old file
		return os.Remove(s.folder + name)
	}
	return os.Rename(current, s.folder+name)
}

func (s *stage) remove() error {
	if err := s.clear(); err != nil {
		return err
	}
	return os.Remove(s.path())
}

func (s *stage) close() {
	stages.Lock()
	defer stages.Unlock()
	_ = s.remove() // the files are whole as they stand, and the next write to that path tries again
	s.unlock()
	delete(stages.open, s)
}

// syncFolder makes renames outlast a power cut, on the systems that can sync a folder.
func syncFolder(path string) {
	if folder, err := os.Open(cmp.Or(path, ".")); err == nil {
		_ = folder.Sync()
		_ = folder.Close()
	}
}
