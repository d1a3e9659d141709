package shape

import (
	"fmt"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/declare/legacy"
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

var reshapeNames = op.Names{"shape": "ShapeTensor[]|Shape|shape"}

var reshape = declare.Op{
	Signature: "reshape(Tensor x, IntArray shape) -> out",
	Traits:    op.Primitive,
	InPlace:   op.Names{"out": "x"},
	Legacy:    []declare.Legacy{{Type: "reshape2", Names: reshapeNames, Export: legacy.RefuseEmpty}, {Type: "reshape", Names: reshapeNames}},
	InferMeta: inferView(reshaped),
	Symbolic:  dimsReshape,
	Kernels:   []op.Kernel{lowering.View},
	Gradient:  adjoint.Reshaping,
	Shard:     shardReshape,
}

// inferView is the infer-meta of an op that gives x the shape that a rule makes of its own.
func inferView(rule func(m *op.Meta, x tensor.Shape) (tensor.Shape, error)) func(*op.Meta) error {
	return func(m *op.Meta) error {
		shape, err := rule(m, m.Shape("x"))
		if err != nil {
			return err
		}
		m.Set("out", m.DType("x"), shape)
		infermeta.PassContents(m, "out", "x")
		return nil
	}
}

// reshaped reads a shape in which 0 copies a dimension of x, and -1 takes what is left.
func reshaped(m *op.Meta, x tensor.Shape) (tensor.Shape, error) {
	wanted := infermeta.Sizes(m, "shape")
	out, open := slices.Clone(wanted), slices.Index(wanted, -1)
	// For an empty tensor Paddle takes a 0 at its word, and so any tensor must be empty that has no dimension to copy.
	empty := x.Len() == 0 || !x.Known() && slices.Contains(wanted[min(len(x), len(wanted)):], 0)
	if empty && open < 0 && slices.Contains(wanted, 0) {
		return out, infermeta.WantSizes("shape", wanted...)
	}
	// Copied dimensions cancel, known or not.
	supply, demand := slices.Clone(x), tensor.Shape{}
	for i, d := range wanted {
		switch {
		case i == open:
		case d == 0 && i < len(x):
			out[i], supply[i] = x[i], 1
		case d < 0 && d != ir.UnknownInt:
			return nil, fmt.Errorf("the shape %v may have one -1, and no other negative size", tensor.Shape(wanted))
		default:
			demand = append(demand, d)
		}
	}
	have, want := supply.Len(), demand.Len()
	if have < 0 || !demand.Known() {
		return out, nil
	}
	if _, err := demand.Bytes(tensor.Bool); err != nil {
		return nil, err
	}
	switch {
	case open >= 0 && want > 0 && have%want == 0:
		out[open] = have / want
	case open >= 0 || have != want:
		return nil, fmt.Errorf("x has the shape %v, which cannot become %v", x, tensor.Shape(wanted))
	}
	return out, nil
}

func dimsReshape(o *symbolic.Op) {
	x, out := o.Dims("x"), o.Sizes("shape")
	open := slices.IndexFunc(out, func(size dim.Expr) bool { return size.Is(-1) })
	if open < 0 && dividesAxes(o, x, out) {
		o.SetView("out", "x", out...)
		return
	}
	supply, demand := slices.Clone(x), []dim.Expr{}
	for i, size := range out {
		switch {
		case i == open:
		case open >= 0 && i < len(x) && (size.Is(0) || size.Same(x[i])): // even if it is 0
			out[i], supply[i] = x[i], dim.Of(1)
		case size.AtLeast(1):
			demand = append(demand, size)
		default:
			out[i] = dimOrCopy(o, size, x, i, open >= 0)
			demand = append(demand, out[i])
		}
	}
	for i, size := range demand {
		if at := slices.IndexFunc(supply, size.Same); at >= 0 && size.AtLeast(1) {
			supply[at], demand[i] = dim.Of(1), dim.Of(1)
		}
	}
	have, want := dim.Product(supply...), dim.Product(demand...)
	if open >= 0 {
		o.Require(dim.Ge(want, dim.Of(1)))
		out[open] = have.Div(want)
		want = want.Mul(out[open])
	}
	o.Require(dim.Eq(have, want))
	o.SetView("out", "x", out...)
}

// dividesAxes serves a reshape such as [n, h, w] to [n, h // 2, 2, w // 2, 2], and reports whether it is one.
// No part can make up for what another has lost in rounding, so the volumes agree only if each axis divides evenly.
func dividesAxes(o *symbolic.Op, x, out []dim.Expr) bool {
	unmatched, scale, even := slices.Clone(x), dim.Of(1), dim.True
	var numbers []dim.Expr
	for _, size := range out {
		if _, isNumber := size.Int(); isNumber {
			numbers = append(numbers, size)
			continue
		}
		at := slices.IndexFunc(unmatched, func(whole dim.Expr) bool { return whole.AtLeast(1) && whole.Parts(size) > 0 })
		if at < 0 {
			return false
		}
		parts := unmatched[at].Parts(size)
		even, scale = dim.And(even, dim.Eq(unmatched[at], size.Times(parts))), scale.Times(parts)
		unmatched = slices.Delete(unmatched, at, at+1)
	}
	if rest := dim.Product(numbers...); !rest.AtLeast(1) || !even.Known() || !dim.Product(unmatched...).Mul(scale).Same(rest) {
		return false
	}
	o.Require(even)
	for i, size := range out {
		out[i] = dim.Max(size, dim.Of(1))
	}
	return true
}

// dimOrCopy returns the dimension that an entry of a shape asks for, if that may be 0 or less.
func dimOrCopy(o *symbolic.Op, size dim.Expr, x []dim.Expr, axis int, hasOpen bool) dim.Expr {
	if !size.AtLeast(0) {
		if !hasOpen {
			return dim.Expr{} // it may be the -1
		}
		o.Require(dim.Ge(size, dim.Of(0)))
		size = dim.Max(size, dim.Of(0))
	}
	if axis >= len(x) {
		return size
	}
	_, emptiesX := dim.Product(x...).Exactly(size)
	if emptiesX && !hasOpen {
		return size
	}
	copied := x[axis]
	if others := dim.Product(slices.Concat(x[:axis], x[axis+1:])...); !hasOpen {
		copied = dim.Select(dim.Not(others), dim.Of(0), copied)
	}
	if size.Same(copied) {
		return size
	}
	return dim.Select(dim.Not(size), copied, size)
}

var flatten = declare.Op{
	Signature: "flatten(Tensor x, int start_axis = 1, int stop_axis = 1) -> out",
	InPlace:   op.Names{"out": "x"},
	Legacy: []declare.Legacy{
		{Type: "flatten_contiguous_range"},
		{Type: "flatten2", Defaults: ir.Attrs{"axis": ir.Int32(1)}, Import: importFlattenToMatrix},
		{Type: "flatten", Defaults: ir.Attrs{"axis": ir.Int32(1)}, Import: importFlattenToMatrix},
	},
	InferMeta: inferView(flattened),
	Symbolic:  dimsFlatten,
	Decompose: decomposeFlatten,
	Kernels:   []op.Kernel{lowering.View},
	Gradient:  adjoint.Reshaping,
	Shard:     shardFlatten,
}

func flattened(m *op.Meta, x tensor.Shape) (tensor.Shape, error) {
	if len(x) == 0 {
		return tensor.Shape{1}, nil
	}
	axes, err := infermeta.Axes([]int{m.Int("start_axis"), m.Int("stop_axis")}, len(x))
	if err != nil {
		return nil, err
	}
	first, end := axes[0], axes[1]+1
	if first >= end {
		return nil, fmt.Errorf("start_axis %d lies after stop_axis %d", axes[0], axes[1])
	}
	return slices.Replace(slices.Clone(x), first, end, x[first:end].Len()), nil
}

func dimsFlatten(o *symbolic.Op) {
	x := o.Dims("x")
	first, end := o.Axis("start_axis", len(x)), min(o.Axis("stop_axis", len(x))+1, len(x))
	o.SetView("out", "x", slices.Replace(x, first, end, dim.Product(x[first:end]...))...)
}

// importFlattenToMatrix joins the dimensions in front of axis into rows, and the others into columns.
func importFlattenToMatrix(m *legacy.Import) {
	x, axis := m.Input("X"), m.Int("axis")
	if x != nil && axis == x.Type.Rank() {
		x = m.B.Value("unsqueeze", x, []int{axis})
	}
	x = m.B.Value("flatten", x, axis, -1)
	if axis == 0 {
		m.SetOutput("Out", m.B.Value("unsqueeze", x, []int{0}))
		return
	}
	m.SetOutput("Out", m.B.Value("flatten", x, 0, axis-1))
}

var decomposeFlatten = prim.One(func(in prim.Args) prim.Term {
	x := in.In("x")
	if x.Rank() == 0 {
		return x.ReshapeTo(1)
	}
	first, end := wrap(in.Int("start_axis"), x.Rank()), wrap(in.Int("stop_axis"), x.Rank())+1
	return x.Reshape(x.Dims(0, first), x.Volume(prim.Span(first, end)), x.Dims(end, x.Rank()))
})

// shardFlatten cuts only the outermost of the axes that it joins.
func shardFlatten(in *op.Args, r *spmd.Rule) {
	x, shape := firstAxes(in), in.Shape("x")
	if len(x) == 0 {
		return
	}
	first, last := wrap(in.Int("start_axis"), len(x)), wrap(in.Int("stop_axis"), len(x))
	outer := first
	for outer < last && shape[outer] == 1 {
		outer++
	}
	moving(in, r, x.Keeping(x[outer+1:last+1]...), slices.Concat(x[:first], x[outer:outer+1], x[last+1:]))
}
