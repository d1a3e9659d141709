package files

import (
	"archive/tar"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
)

// Limits on an archive's entries.
const (
	maxEntries   = 100_000
	maxNameBytes = 1024
)

// EnterTar returns its arguments, unless name is a .tar file or a path into one. Then it returns a file system in which
// that file is a folder, and descends from it for as long as a folder holds nothing but one other.
func EnterTar(fsys fs.FS, name string) (fs.FS, string, error) {
	file := FindArchive(fsys, name)
	if file == "" {
		return fsys, name, nil
	}
	a := &archive{fsys: fsys, file: file, entries: map[string]*entry{file: {name: path.Base(file), folder: true}}}
	if err := a.index(); err != nil {
		return nil, "", &fs.PathError{Op: "load", Path: file, Err: err}
	}
	for e := a.entries[name]; e != nil && len(e.children) == 1 && e.children[0].IsDir(); e = a.entries[name] {
		name = path.Join(name, e.children[0].Name())
	}
	return a, name, nil
}

// FindArchive returns the .tar file that name is or leads into, or "".
func FindArchive(fsys fs.FS, name string) string {
	for ; name != path.Dir(name); name = path.Dir(name) {
		if strings.EqualFold(path.Ext(name), ".tar") {
			if info, err := fs.Stat(fsys, name); err == nil && info.Mode().IsRegular() {
				return name
			}
		}
	}
	return ""
}

// archive holds no open file: each entry opens the archive anew.
type archive struct {
	fsys fs.FS
	file string
	// entries is keyed by paths that start with file.
	entries map[string]*entry
}

func (a *archive) index() error {
	file, err := a.fsys.Open(a.file)
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // it was only read
	source := &cursor{file: file}
	reader := tar.NewReader(source)
	for len(a.entries) <= maxEntries {
		header, err := reader.Next()
		switch {
		case errors.Is(err, io.EOF) && source.offset == 0:
			return errors.New("the file is empty")
		case errors.Is(err, io.EOF):
			return nil
		case err != nil && !errors.Is(err, tar.ErrInsecurePath):
			return cmp.Or(CheckPlaceholder(a.head()), fmt.Errorf("this is not an uncompressed tar archive, or it is cut off: %w", err))
		}
		if err := a.add(header, source.offset); err != nil {
			return err
		}
	}
	return fmt.Errorf("the archive is past the limit of %d entries", maxEntries)
}

// head returns as much of the file's start as can be read.
func (a *archive) head() []byte {
	file, err := a.fsys.Open(a.file)
	if err != nil {
		return nil
	}
	defer file.Close() //nolint:errcheck // it was only read
	head, _ := io.ReadAll(io.LimitReader(file, HeadSize))
	return head
}

func (a *archive) add(header *tar.Header, offset int64) error {
	name := path.Clean(header.Name)
	switch {
	case len(name) > maxNameBytes:
		return fmt.Errorf("an entry's name is past the limit of %d bytes", maxNameBytes)
	case !fs.ValidPath(name):
		return fmt.Errorf("the entry %q points outside the archive", header.Name)
	case header.Typeflag != tar.TypeReg || strings.HasPrefix(path.Base(name), ".") || strings.HasPrefix(name, "__MACOSX/"):
		return nil // links, and what macOS adds
	case header.PAXRecords["GNU.sparse.major"] != "" || header.PAXRecords["GNU.sparse.size"] != "":
		return fmt.Errorf("the entry %q is stored sparse: unpack the archive", header.Name)
	}
	return a.insert(path.Join(a.file, name), &entry{name: path.Base(name), offset: offset, size: header.Size})
}

// insert also makes the folders above an entry. As in tar itself, the last file of a name wins.
func (a *archive) insert(name string, e *entry) error {
	if old := a.entries[name]; old != nil {
		if old.folder != e.folder {
			return fmt.Errorf("%s is both a file and a folder", name)
		}
		old.offset, old.size = e.offset, e.size
		return nil
	}
	parent := path.Dir(name)
	if err := a.insert(parent, &entry{name: path.Base(parent), folder: true}); err != nil {
		return err
	}
	a.entries[name] = e
	a.entries[parent].children = append(a.entries[parent].children, fs.FileInfoToDirEntry(e))
	return nil
}

// Open implements fs.FS.
func (a *archive) Open(name string) (fs.File, error) {
	e := a.entries[name]
	switch {
	case e == nil:
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	case e.folder:
		return &openFolder{entry: e, unread: e.children}, nil
	}
	file, err := a.fsys.Open(a.file)
	if err != nil {
		return nil, err
	}
	if _, err := (&cursor{file: file}).Seek(e.offset, io.SeekCurrent); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &openFile{e, io.LimitReader(file, e.size), file}, nil
}
