package ir

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/pir/pir/core/tensor"
)

// Kind is the sort of thing that a value holds.
type Kind uint8

// The kinds of value.
const (
	Absent      Kind = iota // nothing: an optional result that the op does not give
	Tensor                  // a dense tensor
	Vector                  // a list of tensors whose length is part of the type
	TensorArray             // a list of tensors that grows as the program runs
)

// UnknownInt marks an element of [Type.Partial] that is not known.
const UnknownInt = math.MinInt

// Type is what is known about a value before it is computed. Its slices are shared and never changed.
type Type struct {
	Kind  Kind
	DType tensor.DType
	// Shape may have unknown dimensions. For a TensorArray it is a hint about the elements.
	Shape tensor.Shape
	// Items are the types in a Vector.
	Items []Type

	// The rest is found by inference, and is neither printed nor saved.

	// Const is the contents, if all are known.
	Const *tensor.Tensor
	// Partial is the contents of a short integer tensor, if only some are known: a shape, as a rule.
	Partial []int
	// LoD is the tensor's sequence offsets, if it has any and they are known.
	LoD [][]int
}

// TensorOf returns the type of a dense tensor.
func TensorOf(dtype tensor.DType, shape ...int) Type {
	return Type{Kind: Tensor, DType: dtype, Shape: shape}
}

// VectorOf returns the type of a fixed list of values.
func VectorOf(items ...Type) Type { return Type{Kind: Vector, Items: items} }

// ConstOf returns the type of a value that always holds t.
func ConstOf(t *tensor.Tensor) Type {
	return Type{Kind: Tensor, DType: t.DType(), Shape: t.Shape(), Const: t, LoD: t.LoD()}
}

// Tensors returns the types of the tensors in a value: that of a Tensor itself, or the items of a Vector.
func (t Type) Tensors() []Type {
	if t.Kind == Tensor {
		return []Type{t}
	}
	return t.Items
}

// Rank returns the number of dimensions.
func (t Type) Rank() int { return len(t.Shape) }

// Bare returns the type without what is known of its contents.
func (t Type) Bare() Type {
	bare := Type{Kind: t.Kind, DType: t.DType, Shape: t.Shape}
	for _, item := range t.Items {
		bare.Items = append(bare.Items, item.Bare())
	}
	return bare
}

// Admits reports whether one value could have both types.
func (t Type) Admits(other Type) bool {
	switch {
	case t.Kind != other.Kind:
		return false
	case t.Kind == Tensor:
		return t.DType == other.DType && t.Shape.Admits(other.Shape)
	}
	return slices.EqualFunc(t.Items, other.Items, Type.Admits)
}

// maxPartial bounds the tensors whose elements are tracked one by one.
const maxPartial = 4 * tensor.MaxRank

// Ints returns the contents of a tensor, or of a vector's tensors in turn, with UnknownInt for each element
// that is not known. It reports false if their number is unknown, or too large for a list of sizes or axes.
func (t Type) Ints() ([]int, bool) {
	switch {
	case t.Kind == Vector:
		ints := []int{}
		for _, item := range t.Items {
			part, ok := item.Ints()
			if !ok {
				return nil, false
			}
			ints = append(ints, part...)
		}
		return ints, true
	case t.Kind != Tensor || t.Shape.Len() < 0 || t.Shape.Len() > maxPartial:
		return nil, false
	case t.Const != nil:
		return t.Const.Ints(), true
	case t.Partial != nil:
		return slices.Clone(t.Partial), true
	}
	return slices.Repeat([]int{UnknownInt}, t.Shape.Len()), true
}

// WithInts is the inverse of [Type.Ints] for an int32 or int64 tensor of as many elements. Any other type stays as it is.
func (t Type) WithInts(ints []int) Type {
	if len(ints) != t.Shape.Len() || t.DType != tensor.Int32 && t.DType != tensor.Int64 {
		return t
	}
	if slices.Contains(ints, UnknownInt) {
		t.Partial = ints
		return t
	}
	values := make([]int64, len(ints))
	for i, n := range ints {
		values[i] = int64(n)
	}
	t.Const = tensor.Must(tensor.New(values, t.Shape...)).As(t.DType)
	return t
}

// elementNames spells element types as Paddle's text does.
var elementNames = []string{
	tensor.Undefined: "undefined", tensor.Bool: "b",
	tensor.Uint8: "u8", tensor.Int8: "i8", tensor.Int16: "i16", tensor.Int32: "i32", tensor.Int64: "i64",
	tensor.Float16: "f16", tensor.BFloat16: "bf16", tensor.Float32: "f32", tensor.Float64: "f64",
	tensor.Complex64: "c64", tensor.Complex128: "c128",
}

// String writes the type as Paddle does, as in "tensor<-1x3xf32>".
func (t Type) String() string {
	switch t.Kind {
	case Tensor:
		return "tensor" + t.elements()
	case Vector:
		items := make([]string, len(t.Items))
		for i, item := range t.Items {
			items[i] = item.String()
		}
		return "vec[" + strings.Join(items, ",") + "]"
	case TensorArray:
		return "tensor_array" + t.elements()
	}
	return nullType
}

func (t Type) elements() string {
	text := []byte("<")
	for _, d := range t.Shape {
		text = append(strconv.AppendInt(text, int64(d), 10), 'x')
	}
	if int(t.DType) >= len(elementNames) {
		return string(text) + t.DType.String() + ">"
	}
	return string(text) + elementNames[t.DType] + ">"
}
