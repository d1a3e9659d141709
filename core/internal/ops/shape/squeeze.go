package shape

import (
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/declare/spmd"
	"github.com/pir/pir/core/internal/rules/adjoint"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/internal/symbolic/dim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

var squeezeNames = op.Names{"axis": "axes"}

var squeeze = declare.Op{
	Signature: "squeeze(Tensor x, IntArray axis = {}) -> out",
	InPlace:   op.Names{"out": "x"},
	Legacy:    []declare.Legacy{{Type: "squeeze2", Names: squeezeNames}, {Type: "squeeze", Names: squeezeNames}},
	InferMeta: inferView(squeezed),
	Symbolic:  dimsSqueeze,
	Decompose: decomposeSqueeze,
	Kernels:   []op.Kernel{lowering.View},
	Gradient:  adjoint.Reshaping,
	Shard:     shardSqueeze,
}

// squeezed drops those of the axes, or of all if none is named, whose size is 1. The others stay, without an error.
func squeezed(m *op.Meta, x tensor.Shape) (tensor.Shape, error) {
	declared := m.Declared("out")
	axes, counted := m.PartialInts("axis")
	if !counted || slices.Contains(axes, ir.UnknownInt) {
		if declared.Kind == ir.Tensor {
			return infermeta.UnknownShape(declared.Rank()), nil
		}
		return infermeta.UnknownShape(max(len(x)-len(axes), 0)), nil
	}
	axes, err := infermeta.Axes(axes, len(x))
	if err != nil {
		return nil, err
	}
	// An unknown dimension may be 1 or not: longest keeps all those, and shortest none.
	var longest, shortest tensor.Shape
	for i, d := range x {
		named := len(axes) == 0 || slices.Contains(axes, i)
		if !named || d != 1 {
			longest = append(longest, d)
		}
		if !named || !infermeta.Agree(d, 1) {
			shortest = append(shortest, d)
		}
	}
	switch rank := declared.Rank(); {
	case declared.Kind != ir.Tensor && len(axes) == 0, declared.Kind == ir.Tensor && rank >= len(longest):
		return longest, nil
	case rank <= len(shortest):
		return shortest, nil
	default:
		return infermeta.UnknownShape(rank), nil
	}
}

// dimsSqueeze follows infer-meta's guess that all the dimensions which may be 1 go, or that all stay.
func dimsSqueeze(o *symbolic.Op) {
	x, out := o.Dims("x"), o.Inferred("out")
	axes, _ := infermeta.Axes(o.Ints("axis"), len(x)) // infer-meta has refused bad ones
	var longest, shortest, doubtful []dim.Expr
	for axis, size := range x {
		switch isOne := dim.Eq(size, dim.Of(1)); {
		case len(axes) > 0 && !slices.Contains(axes, axis), isOne.Is(0):
			longest, shortest = append(longest, size), append(shortest, size)
		case !isOne.Is(1):
			longest, doubtful = append(longest, size), append(doubtful, isOne)
		}
	}
	ofRank := func(rank int) ir.Type { return ir.TensorOf(out.DType, infermeta.UnknownShape(rank)...) }
	switch out.Rank() {
	case len(shortest):
		o.SetView("out", "x", shortest...)
		o.Assume(dim.And(doubtful...), "out", ofRank(len(longest)))
	case len(longest):
		o.SetView("out", "x", longest...)
		o.Assume(dim.Not(dim.Or(doubtful...)), "out", ofRank(len(shortest)))
	default:
		o.Assume(dim.False, "out", out)
	}
}

var unsqueezeNames = op.Names{"axis": "AxesTensorList[]|AxesTensor|axes"}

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

// shardSqueeze needs the axes to be named and known to be 1: the size of a piece may be 1 where the whole's is not.
func shardSqueeze(in *op.Args, r *spmd.Rule) {
	x, shape, axes := firstAxes(in), in.Shape("x"), in.Ints("axis")
	if len(x) > 0 && len(axes) > 0 && !slices.ContainsFunc(axes, func(axis int) bool { return shape[wrap(axis, len(x))] != 1 }) {
		moving(in, r, x, x.Dropping(axes...))
	}
}

var unsqueeze = declare.Op{
	Signature: "unsqueeze(Tensor x, IntArray axis = {}) -> out",
	InPlace:   op.Names{"out": "x"},
	Legacy:    []declare.Legacy{{Type: "unsqueeze2", Names: unsqueezeNames}, {Type: "unsqueeze", Names: unsqueezeNames}},
	InferMeta: inferView(unsqueezed),
	Symbolic:  dimsUnsqueeze,
	Decompose: decomposeUnsqueeze,
	Kernels:   []op.Kernel{lowering.View},
	Gradient:  adjoint.Reshaping,
	Shard:     shardUnsqueeze,
}

// unsqueezed inserts the axes one after another: unlike in NumPy, each counts in the shape that those before it left.
func unsqueezed(m *op.Meta, x tensor.Shape) (tensor.Shape, error) {
	axes, counted := m.PartialInts("axis")
	switch {
	case !counted:
		return infermeta.UnknownShape(m.Declared("out").Rank()), nil
	case len(axes) > tensor.MaxRank || slices.Contains(axes, ir.UnknownInt):
		return infermeta.UnknownShape(len(x) + len(axes)), nil
	}
	out := slices.Clone(x)
	for _, axis := range axes {
		at, err := infermeta.Axis(axis, len(out)+1)
		if err != nil {
			return nil, err
		}
		out = slices.Insert(out, at, 1)
	}
	return out, nil
}

func dimsUnsqueeze(o *symbolic.Op) {
	out := o.Dims("x")
	for _, axis := range o.Ints("axis") {
		out = slices.Insert(out, wrap(axis, len(out)+1), dim.Of(1))
	}
	o.SetView("out", "x", out...)
}

var decomposeUnsqueeze = prim.One(func(in prim.Args) prim.Term {
	axes := prim.Span(0, in.Type("x").Rank())
	for _, axis := range in.Ints("axis") {
		axes = slices.Insert(axes, wrap(axis, len(axes)+1), prim.NewAxis)
	}
	return in.In("x").View(axes...)
})

func shardUnsqueeze(in *op.Args, r *spmd.Rule) {
	out := firstAxes(in)
	for _, axis := range in.Ints("axis") {
		out = slices.Insert(out, wrap(axis, len(out)+1), spmd.Whole)
	}
	moving(in, r, firstAxes(in), out)
}
