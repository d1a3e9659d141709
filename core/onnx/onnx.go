// Package onnx writes a model as an ONNX file that gives Paddle's answers.
//
// An op is written by its row in a table of rules, or else as its decomposition. The table is here, and not in the
// ops' declarations, so that a program that writes no ONNX does not link it.
package onnx

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/pir/pir/core"
	"github.com/pir/pir/internal/files"
)

// The versions of ONNX's operator set that can be written.
const (
	MinOpset     = 13
	DefaultOpset = 17
	MaxOpset     = 21
)

// Options say how a model is written. The zero value suits most readers.
type Options struct {
	// Opset is the version of the operator set. Zero means DefaultOpset, or a later one if an op needs it.
	Opset int
	// Dims gives inputs, by name, other dimensions than the model declares. Each is a number, a name for a size that
	// stays open, or "-1" for the usual name, as in {"x": {"N", "3", "48", "W"}}.
	Dims map[string][]string
	// ExternalData puts the weights in a second file, whose name is the first's with DataSuffix added.
	// That is done anyway for a model past the 2 GiB that one ONNX file can hold.
	ExternalData bool
}

// Save writes a model to a path, and makes the folder if need be. If some ops cannot be written, the error names them
// all. After any error no file has been made or changed.
func Save(model *core.Model, path string, options Options) error {
	outputs, err := encode(model, path, options)
	if err != nil {
		return fmt.Errorf("cannot save %s: %w", path, err)
	}
	return files.WriteAtomic(outputs...)
}

// Encode returns the contents of the files that [Save] would write for a file name, by their names.
func Encode(model *core.Model, name string, options Options) (map[string][]byte, error) {
	outputs, err := encode(model, name, options)
	if err != nil {
		return nil, err
	}
	encoded := map[string][]byte{}
	for _, output := range outputs {
		var contents bytes.Buffer
		if err := output.Write(&contents); err != nil {
			return nil, err
		}
		encoded[output.Path] = contents.Bytes()
	}
	return encoded, nil
}

func encode(model *core.Model, path string, options Options) ([]files.Output, error) {
	if options.Opset != 0 && (options.Opset < MinOpset || options.Opset > MaxOpset) {
		return nil, fmt.Errorf("the opset is %d, want %d to %d", options.Opset, MinOpset, MaxOpset)
	}
	b, err := build(model, options)
	if err != nil {
		return nil, err
	}
	if whole, _ := b.encode(""); !options.ExternalData && whole.size() <= maxFileSize {
		return []files.Output{{Path: path, Write: whole.write}}, nil
	}
	graph, data := b.encode(filepath.Base(path) + DataSuffix)
	return []files.Output{{Path: path, Write: graph.write}, {Path: path + DataSuffix, Write: data.write}}, nil
}

// DataSuffix is added to the name of a model's file for that of its external data.
const DataSuffix = ".data"

// build leaves the sides of images open if it can, and otherwise holds them to what the model declares.
func build(model *core.Model, options Options) (*builder, error) {
	model, err := withDims(model, options.Dims)
	if err != nil {
		return nil, err
	}
	if opened := withOpenImages(model); opened != nil {
		if b, err := buildForOpset(opened, options); err == nil {
			return b, nil
		}
	}
	return buildForOpset(model, options)
}

func buildForOpset(model *core.Model, options Options) (*builder, error) {
	for version := cmp.Or(options.Opset, DefaultOpset); ; version++ {
		b, err := convert(model, version, options.Dims)
		if options.Opset != 0 || !errors.Is(err, errOpset) {
			return b, err
		}
	}
}
