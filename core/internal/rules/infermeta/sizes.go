package infermeta

import (
	"fmt"
	"slices"

	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// Indices are the dtypes in which Paddle takes sizes and indices.
const Indices tensor.DTypes = 1<<tensor.Int32 | 1<<tensor.Int64

// Inferred is the kernel of an op whose infer-meta gives the contents of its one result.
var Inferred = lowering.Kernel(tensor.AllDTypes, func(l *lowering.Call) error {
	result := l.Schema.Results[0].Name
	l.Forward(result, l.Constant(op.DatumOf(l.ResultType(result)).Tensor))
	return nil
})

// Sizes reads a list with an element for each dimension of the first result; those not known are ir.UnknownInt.
// If even its length is unknown, that is the rank which the program declares.
func Sizes(m *op.Meta, name string) []int {
	if sizes, ok := m.PartialInts(name); ok {
		return sizes
	}
	return slices.Repeat([]int{ir.UnknownInt}, m.Declared(m.Schema.Results[0].Name).Rank())
}

// Size reads a number that becomes a dimension. It is unknown if the number is.
func Size(m *op.Meta, name string) (int, error) {
	if !m.Known(name) {
		return tensor.Unknown, nil
	}
	size := m.Int(name)
	if size < 0 { // even if it looks like ir.UnknownInt
		return 0, fmt.Errorf("%s holds %d, want no negative size", name, size)
	}
	return size, nil
}

// WantSizes checks that no size that is known is negative.
func WantSizes(name string, sizes ...int) error {
	for _, size := range sizes {
		if size < 0 && size != ir.UnknownInt {
			return fmt.Errorf("%s holds %d, want no negative size", name, size)
		}
	}
	return nil
}

// Contents returns what is known of a short tensor of sizes, and reports whether anything is.
func Contents(t ir.Type) ([]int, bool) {
	if !Indices.Has(t.DType) || t.Const == nil && t.Partial == nil {
		return nil, false
	}
	return t.Ints()
}

// PassContents gives a result, which is set already, the sizes that an operand holds.
func PassContents(m *op.Meta, result, operand string) {
	if ints, ok := Contents(m.Type(operand)); ok {
		m.SetInts(result, ints)
	}
}

// BroadcastsTo reports whether from can be repeated to fill to. Dimensions of 1 in front of it do not count.
func BroadcastsTo(from, to tensor.Shape) bool {
	for i, d := range from {
		at := i + len(to) - len(from)
		if !Agree(d, 1) && (at < 0 || !Agree(d, to[at])) {
			return false
		}
	}
	return true
}
