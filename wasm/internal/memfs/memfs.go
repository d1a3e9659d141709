// Package memfs shows the files that a host has sent to a guest as a file system.
package memfs

import (
	"io/fs"
	"testing/fstest"
)

// New shares the contents, which are given by path.
func New(contents map[string][]byte) fs.FS {
	files := fstest.MapFS{}
	for name, data := range contents {
		files[name] = &fstest.MapFile{Data: data}
	}
	return files
}
