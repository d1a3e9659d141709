// Package meter rewrites a WebAssembly module so that it cannot run for long without calling its host.
package meter

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pir/pir/native/internal/wasmfile"
)

// Insert returns a metered copy of a trusted module from Go's toolchain.
//
// Each iteration of each loop takes one from a counter, and when that runs out the module calls WASI's sched_yield.
// Copies and fills of any size become loops over small pieces. So no code needs checkpoints of its own:
// not a parser, a pass or a kernel, nor Go's garbage collector.
func Insert(module []byte) ([]byte, error) { return InsertCalling(module, "sched_yield") }

// InsertCalling is [Insert] for a trusted module from any toolchain, which may throw and catch exceptions.
// It calls the import of that name, which takes nothing and returns one value.
func InsertCalling(module []byte, yield string) ([]byte, error) {
	sections, err := wasmfile.Split(module)
	if err != nil {
		return nil, err
	}
	m, err := newMeter(sections, yield)
	if err != nil {
		return nil, err
	}
	return rewrite(sections, m.appendBody, m.additions())
}

// newMeter finds the indices that follow the module's own.
func newMeter(sections []wasmfile.Section, yield string) (*meter, error) {
	open := func(id byte) *wasmfile.Reader {
		if !wasmfile.Has(sections, id) {
			return &wasmfile.Reader{Err: fmt.Errorf("it lacks section %d", id)}
		}
		return wasmfile.Open(sections, id)
	}
	types, imports := open(wasmfile.TypeSection), open(wasmfile.ImportSection)
	functions, globals := open(wasmfile.FunctionSection), open(wasmfile.GlobalSection)
	imported := wasmfile.ImportedFunctions(imports)
	m := &meter{
		yield:         slices.Index(imported, yield),
		firstType:     types.Count(),
		firstFunction: len(imported) + functions.Count(),
		counter:       globals.Count(),
	}
	if err := cmp.Or(types.Err, imports.Err, functions.Err, globals.Err, open(wasmfile.CodeSection).Err); err != nil {
		return nil, err
	}
	if m.yield < 0 {
		return nil, fmt.Errorf("it does not import %s", yield)
	}
	m.turn = countDown(m.counter, code{}.op(call, m.firstFunction+refillFunction))
	return m, nil
}
