package core

import (
	"io/fs"
	"path/filepath"

	"github.com/pir/pir/core/internal/format"
	"github.com/pir/pir/core/internal/ops"
	"github.com/pir/pir/core/internal/weights"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/internal/files"
)

// Model is a program, with the registry that gives its ops their meaning.
type Model struct {
	*ir.Program
	Registry *op.Registry
	// Format says how the model was saved, as in "PIR JSON version 3".
	Format string
	// GraphFile and WeightsFile say where it was read from. WeightsFile is empty if no weights were found.
	GraphFile, WeightsFile string

	// store is what the sessions of the model and of its clones share. A Model made as a literal has none.
	store *weights.Store
}

// Registry returns the built-in ops.
func Registry() *op.Registry { return ops.Registry() }

// NewModel returns an empty model, which knows the built-in ops and the given ones.
func NewModel(custom ...op.Def) (*Model, error) {
	registry, err := Registry().With(custom...)
	if err != nil {
		return nil, err
	}
	return &Model{Program: ir.NewProgram(), Registry: registry, store: new(weights.Store)}, nil
}

// Load reads a model's folder, a .tar file of that, or its graph file (.json, .pdmodel, __model__ or .pir) and the
// weights beside it. Unknown ops and missing weights do not stop it: [NewSession] reports them.
func Load(path string, custom ...op.Def) (*Model, error) {
	return LoadFS(files.OS{}, filepath.ToSlash(filepath.Clean(path)), custom...)
}

// LoadFS is like [Load] in any file system, such as an embed.FS or a zip archive.
func LoadFS(fsys fs.FS, path string, custom ...op.Def) (*Model, error) {
	m, err := NewModel(custom...)
	if err != nil {
		return nil, err
	}
	if fsys, path, err = files.EnterTar(fsys, path); err != nil {
		return nil, err
	}
	loaded, err := format.Load(fsys, path, m.Registry)
	if err != nil {
		return nil, err
	}
	m.Program, m.Format, m.GraphFile, m.WeightsFile = loaded.Program, loaded.Format, loaded.Graph, loaded.Weights
	return m, nil
}

// Clone returns a copy that shares only the weights' memory and their packed forms.
func (m *Model) Clone() *Model {
	clone := *m
	clone.Program = m.Program.Clone()
	return &clone
}

// Builder returns a builder that appends to the program.
func (m *Model) Builder() *ir.Builder { return ir.NewBuilder(m.Registry, m.Body) }
