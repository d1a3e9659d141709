package files

import (
	"io/fs"
	"os"
)

// OS opens any path that the operating system takes. Unlike os.DirFS it has no root, so that errors
// name files as the user typed them.
type OS struct{}

// Open implements fs.FS.
func (OS) Open(name string) (fs.File, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	return file, nil
}

// Same reports whether two paths lead to one file, by any links.
func Same(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	return errFirst == nil && errSecond == nil && os.SameFile(first, second)
}
