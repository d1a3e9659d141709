package tensor

import (
	"fmt"
	"math/bits"
	"strings"
)

// DType is the type of a tensor's elements.
type DType uint8

// The element types. The zero value, Undefined, is the type of no tensor.
const (
	Undefined DType = iota
	Bool
	Uint8
	Int8
	Int16
	Int32
	Int64
	Float16
	BFloat16
	Float32
	Float64
	Complex64
	Complex128
)

var dtypes = [...]struct {
	name string
	size int
}{
	Undefined: {"undefined", 0}, Bool: {"bool", 1},
	Uint8: {"uint8", 1}, Int8: {"int8", 1}, Int16: {"int16", 2}, Int32: {"int32", 4}, Int64: {"int64", 8},
	Float16: {"float16", 2}, BFloat16: {"bfloat16", 2}, Float32: {"float32", 4}, Float64: {"float64", 8},
	Complex64: {"complex64", 8}, Complex128: {"complex128", 16},
}

// ParseDType is the inverse of [DType.String].
func ParseDType(name string) (DType, error) {
	for d, info := range dtypes {
		if info.name == name {
			return DType(d), nil
		}
	}
	return Undefined, fmt.Errorf("unknown dtype %q", name)
}

// String returns Paddle's name for the type, such as "float32".
func (d DType) String() string {
	if int(d) >= len(dtypes) {
		return fmt.Sprintf("dtype(%d)", uint8(d))
	}
	return dtypes[d].name
}

// Size returns the bytes in one element.
func (d DType) Size() int {
	if int(d) >= len(dtypes) {
		return 0
	}
	return dtypes[d].size
}

// DTypes is a set of element types. Sets are joined with |.
type DTypes uint32

// The families of element types.
const (
	Bools     DTypes = 1 << Bool
	Ints      DTypes = 1<<Uint8 | 1<<Int8 | 1<<Int16 | 1<<Int32 | 1<<Int64
	Halves    DTypes = 1<<Float16 | 1<<BFloat16
	Floats    DTypes = Halves | 1<<Float32 | 1<<Float64
	Complexes DTypes = 1<<Complex64 | 1<<Complex128
	Reals     DTypes = Ints | Floats
	Numbers   DTypes = Reals | Complexes
	AllDTypes DTypes = Bools | Numbers
)

// Only returns the set of the given types.
func Only(members ...DType) DTypes {
	var set DTypes
	for _, d := range members {
		set |= 1 << d
	}
	return set
}

// Has reports whether d is in the set.
func (s DTypes) Has(d DType) bool { return s&(1<<d) != 0 }

// String lists the members.
func (s DTypes) String() string {
	var names []string
	for ; s != 0; s &= s - 1 {
		names = append(names, DType(bits.TrailingZeros32(uint32(s))).String())
	}
	return strings.Join(names, ", ")
}

// Element is a Go type that a tensor's memory can be read as.
// Go has no 16-bit floats: read those as float32, which holds them exactly.
type Element interface {
	bool | uint8 | int8 | int16 | int32 | int64 | float32 | float64 | complex64 | complex128
}

// DTypeOf returns the element type that T stands for.
func DTypeOf[T Element]() DType {
	switch any((*T)(nil)).(type) {
	case *bool:
		return Bool
	case *uint8:
		return Uint8
	case *int8:
		return Int8
	case *int16:
		return Int16
	case *int32:
		return Int32
	case *int64:
		return Int64
	case *float32:
		return Float32
	case *float64:
		return Float64
	case *complex64:
		return Complex64
	default:
		return Complex128
	}
}
