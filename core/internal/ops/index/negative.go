package index

import (
	"slices"

	"github.com/pir/pir/core/internal/declare/legacy"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
)

// Paddle 2.6.2 takes no negative axis or index in gather and its kin, so their export hooks count those from the front.

// countedFromFront returns indices into axes of the given sizes, none of them negative.
func countedFromFront(m *legacy.Export, index *ir.Value, sizes func() *ir.Value) *ir.Value {
	if index.Type.Shape.Len() == 0 || m.Constant(index) && !slices.ContainsFunc(index.Type.Const.Ints(), func(i int) bool { return i < 0 }) {
		return index
	}
	size := sizes()
	switch {
	case index.Type.Rank() == 0:
		size = m.B.Value("reshape", size, []int{})
	case !index.Type.Shape.Known():
		size = repeatedFor(prim.Of(m.B, index), prim.Of(m.B, size)).Value
	}
	return m.B.Value("remainder", index, size)
}

// repeatedFor gives one size, or one for each coordinate, the shape of the indices. There may be none of those,
// as where a detector finds no box, and Paddle 2.6.2 cannot broadcast to an empty tensor.
func repeatedFor(index, sizes prim.Term) prim.Term {
	if sizes.Value.Type.Shape.Len() == 1 {
		return index.Filled(sizes)
	}
	column := prim.Concat(0, index.Dims(0, index.Rank()-1), index.Sizes(1))
	zeros := index.Number(0).Apply("full_with_tensor", column, index.DType())
	return sizes.ReshapeTo(1, -1).Apply("gather_nd", zeros)
}

// exportAlongAxis returns the hook of an op whose indices, in a slot, all point along one axis of its first operand.
func exportAlongAxis(slot string) func(*op.Args, *legacy.Export) {
	return func(in *op.Args, m *legacy.Export) {
		x, index, axis := in.Op.Operand(0), m.Inputs[slot], 0
		if x.Type.Rank() == 0 {
			return
		}
		if in.Schema.Param("axis") != nil {
			axis, _ = infermeta.Axis(in.Int("axis"), x.Type.Rank())
		}
		m.Inputs[slot] = countedFromFront(m, index, func() *ir.Value { return legacy.Sizes(m.B, x, axis, axis+1, index.Type.DType) })
	}
}
