package hub

import (
	"context"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/pir/pir/internal/files"
)

// cache is a repository's folder. It holds a folder for each commit, a file for each revision that names one,
// and a folder with what an unfinished download has got.
type cache string

func (c cache) folder(commit string) string { return filepath.Join(string(c), commit) }

func (c cache) pointer(revision string) string {
	return filepath.Join(string(c), url.PathEscape(revision)+".ref")
}

// lookUp returns the folder of a revision, or "".
func (c cache) lookUp(revision string) string {
	commit := revision
	if named, err := os.ReadFile(c.pointer(revision)); err == nil {
		commit = string(named)
	}
	if _, err := os.Stat(c.folder(commit)); err != nil || !commitID.MatchString(commit) {
		return ""
	}
	return c.folder(commit)
}

// commits returns the folder of each.
func (c cache) commits() (folders []string) {
	entries, _ := os.ReadDir(string(c)) // what cannot be read is downloaded again
	for _, entry := range entries {
		if commitID.MatchString(entry.Name()) {
			folders = append(folders, c.folder(entry.Name()))
		}
	}
	return folders
}

// store gives a folder its name only once it is whole. What a failed fill leaves there, the next one finds.
func (c cache) store(ctx context.Context, commit string, fill func(folder string) error) error {
	if err := os.MkdirAll(string(c), 0o777); err != nil {
		return err
	}
	unlock, err := c.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	if c.lookUp(commit) != "" { // another process was quicker
		return nil
	}
	partial := filepath.Join(string(c), "partial")
	if err := os.MkdirAll(partial, 0o777); err != nil {
		return err
	}
	if err := fill(partial); err != nil {
		_ = os.Remove(partial) // unless there is something to resume
		return err
	}
	return os.Rename(partial, c.folder(commit))
}

// lock waits until no other process or goroutine downloads from the repository. The system unlocks for one that is killed.
func (c cache) lock(ctx context.Context) (unlock func(), err error) {
	const pollTime = 50 * time.Millisecond
	path := filepath.Join(string(c), "lock")
	for {
		lock := flock.New(path, flock.SetPermissions(0o666))
		if _, err := lock.TryLockContext(ctx, pollTime); err != nil {
			return func() { _ = os.Remove(path) }, ctx.Err() // some file systems of clusters have no locks
		}
		held, err := lock.Stat()
		if err != nil {
			_ = lock.Unlock()
			return nil, err
		}
		if named, err := os.Stat(path); err == nil && os.SameFile(held, named) {
			return func() { _, _ = os.Remove(path), lock.Unlock() }, nil
		}
		_ = lock.Unlock() // its last holder has removed this file
	}
}

func (c cache) remember(revision, commit string) error {
	return files.WriteAtomic(files.Output{Path: c.pointer(revision), Write: func(w io.Writer) error {
		_, err := io.WriteString(w, commit)
		return err
	}})
}
