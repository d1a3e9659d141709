package tensor

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// npyCodes holds NumPy's code for each element type, without the byte order.
var npyCodes = []string{
	Bool: "b1", Uint8: "u1", Int8: "i1", Int16: "i2", Int32: "i4", Int64: "i8",
	Float16: "f2", BFloat16: "u2", Float32: "f4", Float64: "f8", Complex64: "c8", Complex128: "c16",
}

// npyHeader is the Python dictionary at the start of a .npy file.
type npyHeader struct {
	dtype        DType
	shape        Shape
	bigEndian    bool
	fortranOrder bool
}

// String writes the header of a little-endian array in C order.
func (h npyHeader) String() string {
	order := "<"
	if h.dtype.Size() == 1 {
		order = "|"
	}
	dims := strings.Trim(h.shape.String(), "[]")
	if len(h.shape) == 1 {
		dims += ","
	}
	return fmt.Sprintf("{'descr': '%s%s', 'fortran_order': False, 'shape': (%s), }", order, npyCodes[h.dtype], dims)
}

func parseNPYHeader(text string) (npyHeader, error) {
	compact := strings.ReplaceAll(strings.Join(strings.Fields(text), ""), `"`, "'")
	if strings.Contains(compact, "'descr':[") {
		return npyHeader{}, errors.New("the array has named fields, want plain numbers")
	}
	descr, hasDescr := between(compact, "'descr':'", "'")
	dims, hasShape := between(compact, "'shape':(", ")")
	shape, isShape := parseTuple(dims)
	h := npyHeader{
		shape:        shape,
		bigEndian:    strings.HasPrefix(descr, ">"),
		fortranOrder: strings.Contains(compact, "'fortran_order':True"),
	}
	hasOrder := h.fortranOrder || strings.Contains(compact, "'fortran_order':False")
	if !hasDescr || !hasShape || !isShape || !hasOrder {
		return h, fmt.Errorf("cannot read the .npy header %.100q", strings.TrimSpace(text))
	}
	code := strings.TrimLeft(descr, "<>|=")
	position := slices.Index(npyCodes, code)
	switch {
	case strings.HasPrefix(code, "O"):
		return h, errors.New("the array holds pickled Python objects, want plain numbers")
	case position <= 0:
		return h, fmt.Errorf("the array has the NumPy type %.20q, want one of %v", descr, AllDTypes)
	}
	h.dtype = DType(position)
	return h, nil
}

func between(text, before, after string) (string, bool) {
	_, rest, opened := strings.Cut(text, before)
	inner, _, closed := strings.Cut(rest, after)
	return inner, opened && closed
}

func parseTuple(text string) (Shape, bool) {
	var shape Shape
	for item := range strings.FieldsFuncSeq(text, func(c rune) bool { return c == ',' }) {
		d, err := strconv.Atoi(strings.TrimSuffix(item, "L")) // Python 2 marks long integers
		if err != nil {
			return nil, false
		}
		shape = append(shape, d)
	}
	return shape, true
}
