package format

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/pir/pir/core/internal/format/params"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/internal/files/modelfile"
)

// parameters returns each parameter of a program once, in the order of a weights file: sorted by name.
func parameters(program *ir.Program) []params.Declared {
	var declared []params.Declared
	for op := range program.Body.Walk() {
		if name, ok := op.ParameterName(); ok && len(op.Results()) == 1 {
			declared = append(declared, params.Declared{Name: name, Type: op.Result(0).Type})
		}
	}
	slices.SortStableFunc(declared, func(a, b params.Declared) int { return strings.Compare(a.Name, b.Name) })
	return slices.CompactFunc(declared, func(a, b params.Declared) bool { return a.Name == b.Name })
}

// LacksWeights reports whether a program has parameters, and the weights of none.
func LacksWeights(program *ir.Program) bool {
	declared := parameters(program)
	return len(declared) > 0 && !slices.ContainsFunc(declared, func(param params.Declared) bool { return program.Params[param.Name] != nil })
}

func (m *Model) loadWeights(fsys fs.FS) error {
	declared := parameters(m.Program)
	if len(declared) == 0 {
		return nil
	}
	if m.Weights = modelfile.FindWeights(fsys, m.Graph); m.Weights != "" {
		return m.readWeights(fsys, m.Weights, declared)
	}
	if modelfile.Extension(m.Graph) != "" {
		return m.loadCheckpoint(fsys, declared)
	}
	return m.loadSeparateWeights(fsys, declared)
}

// loadSeparateWeights reads a Paddle 1.x folder in which each parameter has a file of its own name.
func (m *Model) loadSeparateWeights(fsys fs.FS, declared []params.Declared) error {
	folder := path.Dir(m.Graph)
	for _, param := range declared {
		escapesOnWindows := strings.Contains(param.Name, `\`) || strings.IndexByte(param.Name, ':') == 1
		if !fs.ValidPath(param.Name) || escapesOnWindows {
			return inFile(m.Graph, fmt.Errorf("the parameter name %q is not that of a file within the model's folder", param.Name))
		}
	}
	if !slices.ContainsFunc(declared, func(param params.Declared) bool { return modelfile.Exists(fsys, path.Join(folder, param.Name)) }) {
		return nil
	}
	m.Weights = folder
	for i, param := range declared {
		if err := m.readWeights(fsys, path.Join(folder, param.Name), declared[i:i+1]); err != nil {
			return err
		}
	}
	return nil
}

func (m *Model) readWeights(fsys fs.FS, name string, declared []params.Declared) error {
	err := withFile(fsys, name, func(file *openFile) error {
		tensors, err := params.Read(file.Reader, file.size, declared)
		for i, t := range tensors {
			m.Program.Params[declared[i].Name] = t
		}
		return err
	})
	if err != nil {
		return inFile(name, err)
	}
	return nil
}
