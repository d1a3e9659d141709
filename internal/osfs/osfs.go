// Package osfs shows the operating system's files as an fs.FS.
package osfs

import (
	"io/fs"
	"os"
)

// FS opens any path that the operating system takes. Unlike os.DirFS it has no root, so that errors
// name files as the user typed them.
type FS struct{}

// Open implements fs.FS.
func (FS) Open(name string) (fs.File, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	return file, nil
}
