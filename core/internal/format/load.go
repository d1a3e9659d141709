// Package format opens and saves models: it finds a model's files, tells their formats apart, and says what is wrong
// with those that it cannot read. The formats themselves are in the packages below it.
package format

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"

	"github.com/pir/pir/core/internal/format/pirjson"
	"github.com/pir/pir/core/internal/format/programdesc"
	"github.com/pir/pir/core/internal/format/translate"
	"github.com/pir/pir/core/internal/memory"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/internal/files/modelfile"
)

// MaxGraphBytes is the size of the largest graph file. Weights do not count.
const MaxGraphBytes = pirjson.MaxBytes

// The most memory that decoding takes: for each byte of a graph file, and to translate a legacy op.
const (
	graphExpansion   = 64
	bytesPerLegacyOp = 2048
)

// graphKinds is how messages list the files that can hold a program.
const graphKinds = ".json, .pdmodel, __model__ or .pir"

// Model is a program, and where it came from.
type Model struct {
	Program *ir.Program
	// Format names the graph file's format, as in "PIR JSON version 3".
	Format string
	// Graph is the path of the graph file.
	Graph string
	// Weights is the path of the weights file, or of the folder with one file for each parameter.
	// It is empty if there is none; then Program.Params is empty too.
	Weights string
}

// Load reads the model at name, which is a folder or a graph file, and infers its types.
// Every error is an [*fs.PathError].
func Load(fsys fs.FS, name string, registry *op.Registry) (*Model, error) {
	graph, err := findGraph(fsys, name)
	if err != nil {
		return nil, err
	}
	model := &Model{Graph: graph}
	if err := withFile(fsys, graph, func(file *openFile) error { return model.readGraph(file, registry) }); err != nil {
		return nil, inFile(graph, err)
	}
	if err := model.loadWeights(fsys); err != nil {
		return nil, err
	}
	if modelfile.Extension(graph) == modelfile.TextExt && model.Weights == "" && len(parameters(model.Program)) > 0 {
		return model, nil // parsing has inferred it, and kept the sizes that the missing weights would tell
	}
	if err := model.Program.Infer(registry); err != nil {
		return nil, inFile(graph, err)
	}
	return model, nil
}

func (m *Model) readGraph(file *openFile, registry *op.Registry) error {
	if modelfile.Extension(m.Graph) == modelfile.WeightsExt || path.Base(m.Graph) == modelfile.LegacyWeights {
		return fmt.Errorf("this is a model's weights: give its graph file (%s) or its folder", graphKinds)
	}
	if file.size > MaxGraphBytes {
		return fmt.Errorf("a graph file of %d bytes is past the limit of %d MiB", file.size, MaxGraphBytes>>20)
	}
	if err := memory.Check(graphExpansion * int(file.size)); err != nil {
		return fmt.Errorf("a graph file of %d bytes is too large to decode: %w", file.size, err)
	}
	data := make([]byte, file.size)
	if _, err := io.ReadFull(file, data); err != nil {
		return err
	}
	return m.decode(data, registry)
}

// decode goes by the extension, except that JSON is recognised under any name.
func (m *Model) decode(data []byte, registry *op.Registry) (err error) {
	switch ext := modelfile.Extension(m.Graph); {
	case ext == modelfile.JSONExt || bytes.HasPrefix(data, []byte(`{"base_code"`)):
		var version int
		m.Program, version, err = pirjson.Read(modelfile.ToUTF8(data))
		m.Format = fmt.Sprintf("PIR JSON version %d", version)
	case ext == modelfile.TextExt:
		m.Program, err = ir.Parse(string(modelfile.ToUTF8(data)), registry)
		m.Format = "PIR text"
	default:
		err = m.decodeLegacy(data, registry)
	}
	return err
}

func (m *Model) decodeLegacy(data []byte, registry *op.Registry) error {
	desc, err := programdesc.Read(data)
	if err != nil && data[0] != programdesc.FirstByte {
		return fmt.Errorf("this is not a Paddle graph file (%s): it starts with %.40q", graphKinds, data)
	}
	if err != nil {
		return err
	}
	m.Format = "ProgramDesc"
	if v := desc.Version; v >= 1_000_000 {
		m.Format += fmt.Sprintf(" from Paddle %d.%d.%d", v/1_000_000, v/1000%1000, v%1000)
	}
	ops := 0
	for _, block := range desc.Blocks {
		ops += len(block.Ops)
	}
	if err := memory.Check(ops * bytesPerLegacyOp); err != nil {
		return fmt.Errorf("%d ops are too many to translate: %w", ops, err)
	}
	m.Program, err = translate.ToPIR(desc, registry)
	return err
}

// inFile says which file an error is about, in place of any system call that it names.
func inFile(name string, err error) error {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	return &fs.PathError{Op: "load", Path: name, Err: err}
}
