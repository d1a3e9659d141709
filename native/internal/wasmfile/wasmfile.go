// Package wasmfile takes a WebAssembly module apart into its sections, and puts it together again.
package wasmfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
)

// The ids of sections.
const (
	CustomSection = iota
	TypeSection
	ImportSection
	FunctionSection
	TableSection
	MemorySection
	GlobalSection
	ExportSection
	StartSection
	ElementSection
	CodeSection
	DataSection
	DataCountSection
)

const header = "\x00asm\x01\x00\x00\x00"

// Section is a part of a module.
type Section struct {
	ID      byte
	Content []byte
}

// Split returns a module's sections, which share its memory.
func Split(module []byte) (sections []Section, err error) {
	rest, ok := bytes.CutPrefix(module, []byte(header))
	if !ok {
		return nil, errors.New("it is not WebAssembly")
	}
	r := &Reader{Data: rest}
	for r.More() {
		sections = append(sections, Section{r.Byte(), r.Sized()})
	}
	return sections, r.Err
}

// Join undoes Split.
func Join(sections ...Section) []byte {
	module := []byte(header)
	for _, s := range sections {
		module = AppendSized(append(module, s.ID), s.Content)
	}
	return module
}

// Has reports whether a module has a section.
func Has(sections []Section, id byte) bool {
	return slices.ContainsFunc(sections, func(s Section) bool { return s.ID == id })
}

// Open returns a reader of a section that is a list. One that the module lacks reads as an empty list.
func Open(sections []Section, id byte) *Reader {
	for _, s := range sections {
		if s.ID == id {
			return &Reader{Data: s.Content}
		}
	}
	return &Reader{Data: []byte{0}}
}

// WithList adds a section that is an empty list, in its place before the code, unless the module has that section.
func WithList(sections []Section, id byte) []Section {
	if Has(sections, id) {
		return sections
	}
	at := slices.IndexFunc(sections, func(s Section) bool { return s.ID > id })
	if at < 0 {
		at = len(sections)
	}
	return slices.Insert(sections, at, Section{id, []byte{0}})
}

// AppendNumber writes a count, a size or an index.
func AppendNumber(to []byte, n int) []byte { return binary.AppendUvarint(to, uint64(n)) }

// AppendSized writes bytes after their count.
func AppendSized(to, content []byte) []byte {
	return append(AppendNumber(to, len(content)), content...)
}

// ImportedFunctions reads the import section, and returns the names in it. It fails at any other kind of import.
func ImportedFunctions(r *Reader) (names []string) {
	for range r.Items() {
		_, name, kind, _ := r.Sized(), r.Sized(), r.Byte(), r.Number()
		if kind != 0 {
			r.Fail(fmt.Errorf("its import %.100q is not a function", name))
		}
		names = append(names, string(name))
	}
	return names
}
