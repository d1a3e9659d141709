package files

import (
	"errors"
	"io"
	"io/fs"
	"slices"
	"time"
)

// entry is a file or a folder in an archive. It implements fs.FileInfo.
type entry struct {
	name         string
	folder       bool
	children     []fs.DirEntry
	offset, size int64
}

func (e *entry) Name() string               { return e.name }
func (e *entry) Size() int64                { return e.size }
func (e *entry) IsDir() bool                { return e.folder }
func (e *entry) ModTime() time.Time         { return time.Time{} }
func (e *entry) Sys() any                   { return nil }
func (e *entry) Stat() (fs.FileInfo, error) { return e, nil }

func (e *entry) Mode() fs.FileMode {
	if e.folder {
		return fs.ModeDir | 0o555
	}
	return 0o444
}

type openFile struct {
	*entry
	io.Reader
	io.Closer
}

type openFolder struct {
	*entry
	unread []fs.DirEntry
}

func (f *openFolder) Close() error { return nil }

func (f *openFolder) Read([]byte) (int, error) { return 0, errors.New("is a directory") }

func (f *openFolder) ReadDir(n int) ([]fs.DirEntry, error) {
	switch {
	case n > 0 && len(f.unread) == 0:
		return nil, io.EOF
	case n <= 0 || n > len(f.unread):
		n = len(f.unread)
	}
	read := slices.Clone(f.unread[:n])
	f.unread = f.unread[n:]
	return read, nil
}

// cursor knows its place in a file, and skips forward even in one that cannot seek.
type cursor struct {
	file   fs.File
	offset int64
}

func (c *cursor) Read(p []byte) (int, error) {
	n, err := c.file.Read(p)
	c.offset += int64(n)
	return n, err
}

// Seek moves only forward from the current place, which is all that a tar.Reader asks.
func (c *cursor) Seek(distance int64, _ int) (_ int64, err error) {
	if seeker, ok := c.file.(io.Seeker); ok {
		c.offset, err = seeker.Seek(distance, io.SeekCurrent)
	} else if _, err = io.CopyN(io.Discard, c, distance); errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return c.offset, err
}
