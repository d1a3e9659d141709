// Package meter rewrites a WebAssembly module so that it cannot run for long without calling its host.
//
// Each turn of each loop takes one from a counter, and when that runs out the module calls WASI's sched_yield.
// Copies and fills of any size become loops over small pieces. So no code needs checkpoints of its own:
// not a parser, a pass or a kernel, nor Go's garbage collector.
package meter

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/pir/pir/native/internal/wasmfile"
)

// Insert returns a metered copy of a module from Go's toolchain. It only appends to the module's lists,
// so every index keeps its meaning.
func Insert(module []byte) ([]byte, error) {
	sections, err := wasmfile.Split(module)
	if err != nil {
		return nil, err
	}
	m, err := newMeter(sections)
	if err != nil {
		return nil, err
	}
	for i, s := range sections {
		if s.ID == wasmfile.CodeSection {
			if s.Content, err = m.rewriteCode(s.Content); err != nil {
				return nil, err
			}
		}
		sections[i].Content = extend(s.Content, m.additions(s.ID))
	}
	return wasmfile.Join(sections...), nil
}

// newMeter finds the indices that follow the module's own.
func newMeter(sections []wasmfile.Section) (*meter, error) {
	open := func(id byte) *wasmfile.Reader {
		if i := slices.IndexFunc(sections, func(s wasmfile.Section) bool { return s.ID == id }); i >= 0 {
			return &wasmfile.Reader{Data: sections[i].Content}
		}
		return &wasmfile.Reader{Err: fmt.Errorf("it lacks section %d", id)}
	}
	types, imports := open(wasmfile.TypeSection), open(wasmfile.ImportSection)
	functions, globals := open(wasmfile.FunctionSection), open(wasmfile.GlobalSection)
	imported := wasmfile.ImportedFunctions(imports)
	m := &meter{
		yield:         slices.Index(imported, "sched_yield"),
		firstType:     types.Count(),
		firstFunction: len(imported) + functions.Count(),
		counter:       globals.Count(),
	}
	if err := cmp.Or(types.Err, imports.Err, functions.Err, globals.Err, open(wasmfile.CodeSection).Err); err != nil {
		return nil, err
	}
	if m.yield < 0 {
		return nil, errors.New("it does not import WASI's sched_yield")
	}
	return m, nil
}

// extend adds entries to a section that is a list.
func extend(content []byte, entries [][]byte) []byte {
	if len(entries) == 0 {
		return content
	}
	r := &wasmfile.Reader{Data: content}
	count := wasmfile.AppendNumber(nil, r.Count()+len(entries))
	return slices.Concat(count, content[r.At:], slices.Concat(entries...))
}
