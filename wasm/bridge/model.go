//go:build js

package main

import (
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"syscall/js"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/files"
	"github.com/pir/pir/wasm/internal/memfs"
)

// model is a Model of the npm package. The Line of each op is that in text or, if that is empty, in the printed program.
type model struct {
	resident
	*core.Model
	text string
	// sideFiles are the files of its folder that are read after loading: .yml files, and a legacy graph.
	// Any other graph is there as an empty file, since its name may choose the .yml file.
	sideFiles fs.FS
	// graph is the name of that file, or "." without one.
	graph string
}

func load(given map[string]js.Value, name string) (*model, error) {
	defer releaseLarge(given)
	fsys := newHostFS(given)
	loaded, err := core.LoadFS(fsys, name, customDefs...)
	if err != nil {
		return nil, err
	}
	m := &model{Model: loaded, graph: path.Base(loaded.GraphFile)}
	m.changed()
	m.sideFiles, err = m.readSideFiles(fsys)
	return m, err
}

func (m *model) readSideFiles(fsys fs.FS) (fs.FS, error) {
	fsys, _, err := files.EnterTar(fsys, m.GraphFile)
	if err != nil {
		return nil, err
	}
	entries, err := fs.ReadDir(fsys, path.Dir(m.GraphFile))
	contents := map[string][]byte{m.graph: nil}
	for _, entry := range entries {
		name := path.Join(path.Dir(m.GraphFile), entry.Name())
		wanted := slices.Contains([]string{".yml", ".yaml"}, path.Ext(name)) || m.isLegacy() && name == m.GraphFile
		if wanted && err == nil {
			contents[entry.Name()], err = fs.ReadFile(fsys, name)
		}
	}
	return memfs.New(contents), err
}

func (m *model) isLegacy() bool { return strings.HasPrefix(m.Format, "ProgramDesc") }

func parse(text string) (*model, error) {
	empty := &model{Model: &core.Model{Program: ir.NewProgram()}, sideFiles: memfs.New(nil), graph: "."}
	return empty.edit(text)
}

func (m *model) edit(text string) (*model, error) {
	edited, err := core.NewModel(customDefs...)
	if err != nil {
		return nil, err
	}
	if edited.Program, err = ir.Parse(text, edited.Registry); err != nil {
		return nil, err
	}
	edited.Format = "PIR text"
	// Without weights, parsing has done all there is to do, and has kept the sizes that they would tell.
	if len(m.Params) > 0 {
		edited.Params = maps.Clone(m.Params)
		err = edited.Infer(edited.Registry)
	}
	return &model{Model: edited, text: text, sideFiles: m.sideFiles, graph: m.graph}, err
}

// changed makes the printed program the model's text.
func (m *model) changed() {
	m.text = ""
	numberLines(m.Body, 1)
}

func (m *model) clone() *model {
	clone := *m
	clone.Model = m.Clone()
	return &clone
}

func (m *model) print() string { return m.String() }

func (m *model) weight(name string) (*tensor.Tensor, error) {
	if m.Params[name] == nil {
		return nil, fmt.Errorf("the model has no weights for a parameter %q: %w", name, fs.ErrNotExist)
	}
	return m.Params[name], nil
}

func (m *model) infer(shapes map[string][]int) ([]core.Port, error) {
	sized := m.Clone()
	for _, name := range slices.Sorted(maps.Keys(shapes)) {
		if err := sized.FixInput(name, shapes[name]...); err != nil {
			return nil, err
		}
	}
	m.Model = sized
	m.changed()
	return m.Outputs(), nil
}

func (m *model) apply(names []string) error {
	if len(names) == 0 {
		return nil
	}
	passes, err := core.Passes(names...)
	if err != nil {
		return err
	}
	if err := m.Apply(passes...); err != nil {
		return err
	}
	m.changed()
	return nil
}

func passNames() []string {
	passes := core.AllPasses()
	names := make([]string, len(passes))
	for i, pass := range passes {
		names[i] = pass.Name
	}
	return names
}

func (m *model) gradient(options core.GradientOptions) (*model, error) {
	backward, err := m.Gradient(options)
	if err != nil {
		return nil, err
	}
	result := &model{Model: backward, sideFiles: memfs.New(nil), graph: "."}
	result.changed()
	return result, nil
}

func (m *model) convert(name string) (map[string][]byte, error) { return core.Encode(m.Model, name) }
