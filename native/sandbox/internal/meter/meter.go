// Package meter rewrites a WebAssembly module so that it cannot run for long without calling its host.
//
// Each turn of each loop takes one from a counter, and when that runs out the module calls WASI's sched_yield.
// Copies and fills of any size become loops over small pieces. So no code needs checkpoints of its own:
// not a parser, a pass or a kernel, nor Go's garbage collector.
package meter

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
)

// The sections that the rewriting reads or extends.
const (
	typeSection     = 1
	importSection   = 2
	functionSection = 3
	globalSection   = 6
	codeSection     = 10
)

const header = "\x00asm\x01\x00\x00\x00"

// Insert returns a metered copy of a module from Go's toolchain. It only appends to the module's lists,
// so every index keeps its meaning.
func Insert(module []byte) ([]byte, error) {
	sections, err := split(module)
	if err != nil {
		return nil, err
	}
	m, err := newMeter(sections)
	if err != nil {
		return nil, err
	}
	out := append(make([]byte, 0, len(module)+len(module)/16), header...)
	for _, s := range sections {
		content := s.content
		if s.id == codeSection {
			if content, err = m.rewriteCode(content); err != nil {
				return nil, err
			}
		}
		out = appendSized(append(out, s.id), extend(content, m.additions(s.id)))
	}
	return out, nil
}

type section struct {
	id      byte
	content []byte
}

func split(module []byte) (sections []section, err error) {
	rest, ok := bytes.CutPrefix(module, []byte(header))
	if !ok {
		return nil, errors.New("it is not WebAssembly")
	}
	r := &reader{data: rest}
	for r.more() {
		sections = append(sections, section{r.byte(), r.sized()})
	}
	return sections, r.err
}

// newMeter finds the indices that follow the module's own.
func newMeter(sections []section) (*meter, error) {
	open := func(id byte) *reader {
		if i := slices.IndexFunc(sections, func(s section) bool { return s.id == id }); i >= 0 {
			return &reader{data: sections[i].content}
		}
		return &reader{err: fmt.Errorf("it lacks section %d", id)}
	}
	types, imports, functions, globals := open(typeSection), open(importSection), open(functionSection), open(globalSection)
	imported := importedFunctions(imports)
	m := &meter{
		yield:         slices.Index(imported, "sched_yield"),
		firstType:     types.number(),
		firstFunction: len(imported) + functions.number(),
		counter:       globals.number(),
	}
	if err := cmp.Or(types.err, imports.err, functions.err, globals.err, open(codeSection).err); err != nil {
		return nil, err
	}
	if m.yield < 0 {
		return nil, errors.New("it does not import WASI's sched_yield")
	}
	return m, nil
}

func importedFunctions(r *reader) (names []string) {
	for count := r.number(); len(names) < count && r.err == nil; {
		_, name, kind, _ := r.sized(), r.sized(), r.byte(), r.number()
		if kind != 0 {
			r.fail(fmt.Errorf("its import %q is not a function", name))
		}
		names = append(names, string(name))
	}
	return names
}

// extend adds entries to a section that is a list.
func extend(content []byte, entries [][]byte) []byte {
	if len(entries) == 0 {
		return content
	}
	r := &reader{data: content}
	count := appendNumber(nil, r.number()+len(entries))
	return slices.Concat(count, content[r.at:], slices.Concat(entries...))
}

func appendNumber(to []byte, n int) []byte { return binary.AppendUvarint(to, uint64(n)) }

func appendSized(to, content []byte) []byte {
	return append(appendNumber(to, len(content)), content...)
}
