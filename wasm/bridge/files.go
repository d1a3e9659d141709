//go:build js

package main

import (
	"io"
	"io/fs"
	"syscall/js"

	"github.com/pir/pir/wasm/internal/memfs"
)

// hostFS reads files where they lie, in JavaScript's Uint8Arrays. A copy would double the memory that weights take.
type hostFS struct {
	// outline has the same names, with nothing in them.
	outline fs.FS
	arrays  map[string]js.Value
}

func newHostFS(arrays map[string]js.Value) hostFS {
	names := map[string][]byte{}
	for name := range arrays {
		names[name] = nil
	}
	return hostFS{memfs.New(names), arrays}
}

// Open implements [fs.FS].
func (h hostFS) Open(name string) (fs.File, error) {
	array, isFile := h.arrays[name]
	if !isFile {
		return h.outline.Open(name)
	}
	info, err := fs.Stat(h.outline, name)
	if err != nil {
		return nil, err
	}
	return hostFile{info, hostArray(array)}, nil
}

// hostFile is its own [fs.FileInfo].
type hostFile struct {
	fs.FileInfo
	*io.SectionReader
}

func (f hostFile) Size() int64 { return f.SectionReader.Size() }

func (f hostFile) Stat() (fs.FileInfo, error) { return f, nil }

func (hostFile) Close() error { return nil }

// hostArray reads a Uint8Array.
func hostArray(array js.Value) *io.SectionReader {
	return io.NewSectionReader(unbounded{array}, 0, int64(array.Length()))
}

// unbounded leaves it to a SectionReader to stay within its length.
type unbounded struct{ js.Value }

func (u unbounded) ReadAt(into []byte, offset int64) (int, error) {
	return js.CopyBytesToGo(into, u.Call("subarray", offset)), nil
}
