package ir

import "github.com/pir/pir/core/tensor"

// Attr is a constant that is part of an op: one of the types of this file. It is never changed in place.
type Attr interface{ isAttr() }

// Attrs holds an op's attributes by name.
type Attrs map[string]Attr

// The attribute types, which are those of Paddle's files.
type (
	// Bool is a truth value.
	Bool bool
	// Int32 is a 32-bit integer.
	Int32 int32
	// Int64 is a 64-bit integer.
	Int64 int64
	// Float32 is a 32-bit float.
	Float32 float32
	// Float64 is a 64-bit float.
	Float64 float64
	// Complex is a complex number.
	Complex complex128
	// String is text.
	String string
	// Array is a list of attributes.
	Array []Attr
	// IntArray is a list of sizes or axes.
	IntArray []int
	// DataType is an element type.
	DataType tensor.DType
	// Place is where a tensor lives.
	Place struct {
		Kind   PlaceKind
		Device int
	}
	// Opaque keeps an attribute of a type that this package does not know, so that it can be saved again.
	Opaque struct{ Tag, JSON string }
)

// PlaceKind is a sort of device, numbered as in Paddle.
type PlaceKind int

// The places that a program can name and run with.
const (
	AnyPlace PlaceKind = iota
	CPU
	GPU
)

func (Bool) isAttr()     {}
func (Int32) isAttr()    {}
func (Int64) isAttr()    {}
func (Float32) isAttr()  {}
func (Float64) isAttr()  {}
func (Complex) isAttr()  {}
func (String) isAttr()   {}
func (Array) isAttr()    {}
func (IntArray) isAttr() {}
func (DataType) isAttr() {}
func (Place) isAttr()    {}
func (Opaque) isAttr()   {}

// AsInt reads a number of any width, since Paddle's versions differ in the widths they save.
func AsInt(attr Attr) (int, bool) {
	switch a := attr.(type) {
	case Bool:
		if a {
			return 1, true
		}
		return 0, true
	case Int32:
		return int(a), true
	case Int64:
		return int(a), true
	case Float32:
		return int(a), true
	case Float64:
		return int(a), true
	}
	return 0, false
}

// AsFloat reads a real number of any width.
func AsFloat(attr Attr) (float64, bool) {
	switch a := attr.(type) {
	case Float32:
		return float64(a), true
	case Float64:
		return float64(a), true
	}
	n, ok := AsInt(attr)
	return float64(n), ok
}

// AsArray reads a list. An IntArray is a list of Int64, and a single value a list of one.
func AsArray(attr Attr) Array {
	switch a := attr.(type) {
	case nil:
		return nil
	case Array:
		return a
	case IntArray:
		items := make(Array, len(a))
		for i, n := range a {
			items[i] = Int64(n)
		}
		return items
	}
	return Array{attr}
}

// AsInts reads a list of numbers.
func AsInts(attr Attr) ([]int, bool) { return asList(attr, AsInt) }

// AsFloats reads a list of real numbers.
func AsFloats(attr Attr) ([]float64, bool) { return asList(attr, AsFloat) }

// AsStrings reads a list of strings.
func AsStrings(attr Attr) ([]string, bool) {
	return asList(attr, func(item Attr) (string, bool) {
		s, ok := item.(String)
		return string(s), ok
	})
}

func asList[T any](attr Attr, read func(Attr) (T, bool)) ([]T, bool) {
	items := AsArray(attr)
	list := make([]T, len(items))
	for i, item := range items {
		var ok bool
		if list[i], ok = read(item); !ok {
			return nil, false
		}
	}
	return list, attr != nil
}
