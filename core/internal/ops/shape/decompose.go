package shape

import (
	"slices"

	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

var decomposeSqueeze = prim.One(func(in prim.Args) prim.Term {
	x, shape := in.In("x"), in.Shape("x")
	axes, _ := infermeta.Axes(in.Ints("axis"), len(shape)) // infer-meta has refused bad ones
	var kept []int
	droppedAt := slices.Repeat([]int{-1}, len(shape)) // the size at which each axis goes
	certain := true
	for axis, size := range shape {
		if len(axes) == 0 || slices.Contains(axes, axis) {
			droppedAt[axis], certain = 1, certain && size != tensor.Unknown
		}
		if size != 1 || droppedAt[axis] != 1 {
			kept = append(kept, axis)
		}
	}
	if certain {
		return x.View(kept...)
	}
	// Only the run can tell which axes go. Until then the result keeps the rank that it declares.
	sizes := x.Shape()
	sizes = sizes.Apply("masked_select", sizes.Zip("not_equal", in.Sizes(droppedAt...)))
	reshape := ir.NewOp("pd_op.reshape", []*ir.Value{x.Value, sizes.Value}, nil, in.Out().Bare())
	in.B.Insert(reshape)
	return prim.Of(in.B, reshape.Result(0))
})

var decomposeUnsqueeze = prim.One(func(in prim.Args) prim.Term {
	axes := prim.Span(0, in.Type("x").Rank())
	for _, axis := range in.Ints("axis") {
		axes = slices.Insert(axes, wrap(axis, len(axes)+1), prim.NewAxis)
	}
	return in.In("x").View(axes...)
})

var decomposeFlatten = prim.One(func(in prim.Args) prim.Term {
	x := in.In("x")
	if x.Rank() == 0 {
		return x.ReshapeTo(1)
	}
	first, end := wrap(in.Int("start_axis"), x.Rank()), wrap(in.Int("stop_axis"), x.Rank())+1
	return x.Reshape(x.Dims(0, first), x.Volume(prim.Span(first, end)), x.Dims(end, x.Rank()))
})

var decomposeStack = prim.One(func(in prim.Args) prim.Term {
	items, axis := in.List("x"), wrap(in.Int("axis"), in.Out().Rank())
	for i, item := range items {
		items[i] = item.Unsqueeze(axis)
	}
	return prim.Concat(axis, items...)
})

var decomposeUnstack = prim.One(func(in prim.Args) prim.Term {
	x, count := in.In(in.Schema.Params[0].Name), len(in.Out().Items)
	if count == 0 {
		return in.Vector(nil)
	}
	axis := wrap(in.Int("axis"), x.Rank())
	shape := prim.Concat(0, x.Dims(0, axis), x.Dims(axis+1, x.Rank()))
	parts := x.Apply("split_with_num", count, axis).Items()
	for i, part := range parts {
		parts[i] = part.Reshape(shape)
	}
	return in.Vector(parts)
})

var decomposeMeshgrid = prim.One(func(in prim.Args) prim.Term {
	lines := in.List("inputs")
	sizes := make([]prim.Term, len(lines))
	for i, line := range lines {
		sizes[i] = line.Volume(line.Axes())
	}
	for i, line := range lines {
		lines[i] = line.Along(i, len(lines)).Apply("expand", prim.Concat(0, sizes...))
	}
	return in.Vector(lines)
})

var decomposeNumel = prim.One(func(in prim.Args) prim.Term {
	x := in.In("x")
	return x.Volume(x.Axes()).ReshapeTo()
})

var decomposeDiag = prim.One(func(in prim.Args) prim.Term {
	x, offset, padding := in.In("x"), in.Int("offset"), in.Float("padding_value")
	if x.Rank() == 2 {
		return x.Apply("diagonal", offset)
	}
	x = x.Along(0, 1)
	matrix := x.Apply("diag_embed", offset)
	if padding == 0 {
		return matrix
	}
	return x.Filled(x.Number(1)).Apply("diag_embed", offset).Choose(matrix, x.Number(padding))
})
