package index

import (
	"slices"

	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/tensor"
)

// decomposeGather brings the axis to the front, where gather_nd picks, and back.
var decomposeGather = prim.One(func(in prim.Args) prim.Term {
	x, index := in.In("x"), in.In("index")
	axis := x.Axis(in.Int("axis"))
	x = x.Transpose(slices.Concat([]int{axis}, prim.Span(0, axis), prim.Span(axis+1, x.Rank())))
	if index.Rank() == 0 {
		return x.Apply("gather_nd", index.ReshapeTo(1))
	}
	back := slices.Insert(prim.Span(1, x.Rank()), axis, 0)
	return x.Apply("gather_nd", index.ReshapeTo(-1, 1)).Transpose(back)
})

var decomposeEmbedding = prim.One(func(in prim.Args) prim.Term {
	ids, weight, padding := in.In("x").As(tensor.Int64), in.In("weight"), in.Int("padding_idx")
	ids = ids.Unsqueeze(ids.Rank())
	if padding == -1 {
		return weight.Apply("gather_nd", ids)
	}
	padded := ids.Is("equal", float64(padding))
	return weight.Apply("gather_nd", ids.Unless(padded, 0)).Unless(padded, 0) // the padding need not be a row
})

var decomposeIndexSample = prim.One(func(in prim.Args) prim.Term {
	return in.In("x").Apply("take_along_axis", in.In("index"), 1)
})

var decomposeMaskedFill = prim.One(func(in prim.Args) prim.Term {
	x, value := in.In("x"), in.In("value")
	if value.Rank() > in.Out().Rank() {
		value = value.ReshapeTo()
	}
	return in.In("mask").Choose(value.As(x.DType()), x)
})
