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
