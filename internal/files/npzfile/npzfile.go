// Package npzfile reads a model's inputs from a file, and writes its outputs to one.
package npzfile

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"strconv"

	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/files"
)

// Read returns the arrays of an .npz file, by name.
func Read(fsys fs.FS, path string) (map[string]*tensor.Tensor, error) {
	data, err := fs.ReadFile(fsys, path)
	if err != nil {
		return nil, err
	}
	arrays, err := tensor.ReadNPZ(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return arrays, nil
}

// Write saves outputs under the keys "0", "1", ..., as a case's expected.npz has them.
func Write(path string, outputs []*tensor.Tensor) error {
	keys := make([]string, len(outputs))
	for i := range keys {
		keys[i] = strconv.Itoa(i)
	}
	return files.WriteAtomic(files.Output{Path: path, Write: func(w io.Writer) error { return tensor.WriteNPZ(w, keys, outputs) }})
}
