package index

import (
	"slices"

	"github.com/pir/pir/core/internal/declare/legacy"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// Paddle 2.6.2 takes no negative axis or index in gather and its kin.

func exportGather(in *op.Args, m *legacy.Export) {
	x, index := in.Value("x"), in.Value("index")
	if !m.Constant(in.Value("axis")) {
		rank := m.B.Value("full", []int{}, x.Type.Rank(), in.DType("axis"))
		m.Inputs["Axis"] = m.B.Value("remainder", in.Value("axis"), rank)
		size := m.B.Value("index_select", m.B.Value("shape", x), m.B.Value("reshape", m.Inputs["Axis"], []int{1}))
		m.Inputs["Index"] = countedFromFront(m, index, func() *ir.Value { return legacy.Cast(m.B, size, index.Type.DType) })
		return
	}
	axis, _ := infermeta.Axis(in.Int("axis"), x.Type.Rank())
	m.Attrs["axis"] = ir.Int32(axis)
	m.Inputs["Index"] = countedFromFront(m, index, func() *ir.Value { return legacy.Sizes(m.B, x, axis, axis+1, index.Type.DType) })
}

func exportGatherND(in *op.Args, m *legacy.Export) {
	index := in.Value("index")
	if depth := index.Type.Shape[index.Type.Rank()-1]; depth > 0 {
		m.Inputs["Index"] = countedFromFront(m, index, func() *ir.Value { return legacy.Sizes(m.B, in.Value("x"), 0, depth, index.Type.DType) })
	}
}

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

// exportMaskedFill brings the operands to one shape first, as the legacy where needs.
func exportMaskedFill(b *ir.Builder, in *op.Args) *ir.Value {
	mask := b.Value("logical_or", in.Value("mask"), b.Value("full_like", in.Value("x"), 0, tensor.Bool))
	shape, value := b.Value("shape", mask), legacy.Cast(b, in.Value("value"), in.DType("x"))
	return b.Value("where", mask, b.Value("expand", value, shape), b.Value("expand", in.Value("x"), shape))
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

// exportUnique knows that Paddle 2.6.2 does much only when it sorts. To count without sorting it has unique_with_counts.
func exportUnique(in *op.Args, m *legacy.Export) {
	used := func(slot string) bool { return m.Outputs[slot] != nil && m.Outputs[slot].NumUses() > 0 }
	switch {
	case in.Bool("is_sorted"):
	case len(in.Ints("axis")) > 0 || used("Indices"):
		m.Refuse("its unique takes an axis, and gives the first indices, only when it sorts")
	case used("Counts"):
		m.Type, m.Outputs["Count"] = "unique_with_counts", m.Outputs["Counts"]
		m.Attrs = ir.Attrs{"dtype": m.Attrs["dtype"]}
	}
}
