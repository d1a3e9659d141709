package plugin

import (
	"fmt"
	"slices"

	"github.com/pir/pir/native/internal/wasmfile"
)

// The host holds a module's tables and the lists that describe it, so the memory limit does not bound them.
const (
	maxTableEntries   = 1 << 20 // in all its tables
	maxLocals         = 1 << 22 // in all its functions
	maxFunctionLocals = 50_000  // as in browsers
)

// vet returns a module that is safe to compile: its tables cannot grow past the limit, and each list has
// the length that it announces, since the compiler makes room for a list before it reads it.
func vet(module []byte) ([]byte, error) {
	sections, err := wasmfile.Split(module)
	if err != nil {
		return nil, err
	}
	// These hold only names and what a debugger needs, in lists of their own.
	sections = slices.DeleteFunc(sections, func(s wasmfile.Section) bool { return s.ID == wasmfile.CustomSection })
	for i, s := range sections {
		r := &wasmfile.Reader{Data: s.Content}
		if s.ID == wasmfile.TableSection {
			sections[i].Content = limitTables(r)
		} else {
			walk(s.ID, r)
		}
		if r.Err != nil {
			return nil, fmt.Errorf("section %d: %w", s.ID, r.Err)
		}
	}
	return wasmfile.Join(sections...), nil
}

// limitTables returns the table section with a maximum for each table.
func limitTables(r *wasmfile.Reader) []byte {
	const hasMaximum = 1
	count := r.Count()
	limited := wasmfile.AppendNumber(nil, count)
	for range count {
		kind, flags, least, most := r.ValueType(), r.Byte(), r.Number(), maxTableEntries/count
		switch {
		case flags > hasMaximum:
			r.Fail(wasmfile.ErrMalformed)
		case least > most:
			r.Fail(fmt.Errorf("a table has %d entries, past the limit of %d", least, most))
		case flags == hasMaximum:
			most = min(most, r.Number())
		}
		limited = wasmfile.AppendNumber(wasmfile.AppendNumber(append(limited, kind, hasMaximum), least), most)
	}
	return limited
}

// walk passes over every list in a section, as WebAssembly 2.0 lays them out.
func walk(section byte, r *wasmfile.Reader) {
	switch section {
	case wasmfile.StartSection, wasmfile.DataCountSection: // one number each
	case wasmfile.ImportSection:
		wasmfile.ImportedFunctions(r)
	case wasmfile.CodeSection:
		countLocals(r)
	default:
		for range r.Items() {
			skipItem(section, r)
		}
	}
}

// skipItem need not pass over items that hold no lists: their count has been checked.
func skipItem(section byte, r *wasmfile.Reader) {
	switch section {
	case wasmfile.TypeSection:
		skipFunctionType(r)
	case wasmfile.ExportSection:
		_, _, _ = r.Sized(), r.Byte(), r.Number() // name, kind and index
	case wasmfile.ElementSection:
		skipElements(r)
	case wasmfile.DataSection:
		skipPlace(r, r.Number())
		r.Sized()
	}
}

func skipFunctionType(r *wasmfile.Reader) {
	const function = 0x60
	if r.Byte() != function {
		r.Fail(wasmfile.ErrMalformed)
	}
	for range 2 { // parameters, then results
		for range r.Items() {
			r.ValueType()
		}
	}
}

// The flags of a segment of elements or of data.
const (
	passive = 1 << iota
	hasIndex
	ofExpressions
)

// skipPlace passes over where a segment goes: a table or memory, and an offset in it.
func skipPlace(r *wasmfile.Reader, flags int) {
	if flags&passive != 0 {
		return
	}
	if flags&hasIndex != 0 {
		r.Number()
	}
	skipConstant(r)
}

func skipElements(r *wasmfile.Reader) {
	flags := r.Number()
	skipPlace(r, flags)
	switch typed := flags&(passive|hasIndex) != 0; {
	case typed && flags&ofExpressions != 0:
		r.ValueType()
	case typed:
		r.Byte()
	}
	for range r.Items() {
		if flags&ofExpressions != 0 {
			skipConstant(r)
		} else {
			r.Number()
		}
	}
}

// skipConstant passes over an offset or a reference, which is one instruction with one operand.
func skipConstant(r *wasmfile.Reader) {
	const globalGet, i32Const, refNull, refFunc, end = 0x23, 0x41, 0xd0, 0xd2, 0x0b
	known := slices.Contains([]byte{globalGet, i32Const, refNull, refFunc}, r.Byte())
	r.SkipNumbers(1)
	if !known || r.Byte() != end {
		r.Fail(wasmfile.ErrMalformed)
	}
}

func countLocals(r *wasmfile.Reader) {
	var total int64
	for range r.Items() {
		body, own := &wasmfile.Reader{Data: r.Sized()}, int64(0)
		for range body.Items() {
			own += int64(body.Number())
			body.ValueType()
		}
		if total += own; body.Err != nil {
			r.Fail(body.Err)
		} else if own > maxFunctionLocals || total > maxLocals {
			r.Fail(fmt.Errorf("its locals are past the limit of %d in a function, or of %d in all", maxFunctionLocals, maxLocals))
		}
	}
}
