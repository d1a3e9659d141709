package shape

import (
	"errors"
	"fmt"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/declare/spmd"
	"github.com/pir/pir/core/internal/rules/adjoint"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/internal/rules/strided"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/internal/symbolic/dim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

var concat = declare.Op{
	Signature: "concat(Tensor[] x, Scalar(int) axis = 0) -> out",
	Traits:    op.Primitive,
	Legacy:    []declare.Legacy{{Type: "concat", Names: op.Names{"axis": "AxisTensor|axis"}}},
	InferMeta: inferConcat,
	Symbolic:  dimsConcat,
	Kernels: lowered(func(l *lowering.Call) error {
		axis, err := infermeta.Axis(l.Int("axis"), l.ResultType("out").Rank())
		if err == nil {
			lowerJoin(l, axis, l.Ins("x"))
		}
		return err
	}),
	Gradient: gradConcat,
	Shard:    shardConcat,
}

func inferConcat(m *op.Meta) error {
	items := m.Types("x")
	if err := wantAlike("x", items); err != nil {
		return err
	}
	rank := items[0].Rank()
	if rank == 0 {
		return errors.New("x[0] has the shape [], want a rank of 1 or more")
	}
	if !m.Known("axis") {
		m.Set("out", items[0].DType, infermeta.UnknownShape(rank))
		return nil
	}
	axis, err := infermeta.Axis(m.Int("axis"), rank)
	if err != nil {
		return err
	}
	shape, err := commonShape(items, axis)
	if err != nil {
		return err
	}
	shape[axis] = 0
	for _, item := range items {
		shape[axis] = infermeta.Sum(shape[axis], item.Shape[axis])
	}
	setJoined(m, shape, axis)
	return nil
}

func dimsConcat(o *symbolic.Op) {
	items := o.Operands("x")
	out := slices.Clone(items[0].Dims)
	axis := o.Axis("axis", len(out))
	for _, item := range items[1:] {
		for i, size := range item.Dims {
			if i == axis {
				out[i] = out[i].Add(size)
			} else {
				out[i] = o.Unify(out[i], size)
			}
		}
	}
	setJoinedDims(o, out, axis)
}

func setJoinedDims(o *symbolic.Op, out []dim.Expr, axis int) {
	if o.Set("out", out...); o.Inferred("out").Shape[:axis].Len() == 1 {
		o.SetView("out", "x", out...)
	}
}

var gradConcat = adjoint.Of(func(r adjoint.Rule) {
	d, items := r.D("out"), r.In("x").Items()
	if !r.Known("axis") {
		for i, item := range items {
			items[i] = item.Shape().Apply("gather", r.In("axis").ReshapeTo(1))
		}
		r.Give("x", d.Apply("split", items, r.In("axis")).Items()...)
		return
	}
	axis, start := d.Axis(r.Int("axis")), d.Sizes(0)
	for i, item := range items {
		end := start.Add(item.Dim(axis))
		items[i], start = d.Slice(axis, start, end), end
	}
	r.Give("x", items...)
})

func shardConcat(in *op.Args, r *spmd.Rule) {
	axes := spmd.Numbered(in.Types("x")[0].Rank()).Keeping(in.Int("axis"))
	moving(in, r, axes, axes)
}

var stack = declare.Op{
	Signature: "stack(Tensor[] x, int axis = 0) -> out",
	Legacy:    []declare.Legacy{{Type: "stack", Names: op.Names{"out": "Y"}}},
	InferMeta: inferStack,
	Symbolic:  dimsStack,
	Decompose: decomposeStack,
	Kernels: lowered(func(l *lowering.Call) error {
		shape, items := l.ResultType("out").Shape, l.Ins("x")
		axis := wrap(l.Int("axis"), len(shape))
		for i := range items {
			items[i].Shape = infermeta.With(shape, axis, 1)
		}
		lowerJoin(l, axis, items)
		return nil
	}),
	Gradient: gradStack,
	Shard:    shardStack,
}

func inferStack(m *op.Meta) error {
	items := m.Types("x")
	if err := wantAlike("x", items); err != nil {
		return err
	}
	axis, err := infermeta.Axis(m.Int("axis"), items[0].Rank()+1)
	if err != nil {
		return err
	}
	shape, err := commonShape(items, -1)
	if err != nil {
		return err
	}
	setJoined(m, slices.Insert(shape, axis, len(items)), axis)
	return nil
}

func dimsStack(o *symbolic.Op) {
	items := o.Operands("x")
	shared := o.UnifyItems(items)
	axis := o.Axis("axis", len(shared)+1)
	setJoinedDims(o, slices.Insert(shared, axis, dim.Of(len(items))), axis)
}

// wantAlike checks that a list has tensors, and all of one dtype.
func wantAlike(name string, items []ir.Type) error {
	if len(items) == 0 {
		return fmt.Errorf("%s is empty, want at least one tensor", name)
	}
	for i, item := range items {
		if item.DType != items[0].DType {
			return fmt.Errorf("%s[%d] is %v, want %v", name, i, item.DType, items[0].DType)
		}
	}
	return nil
}

// commonShape returns the shape that the items share. They may differ along the axis free, which it leaves unknown.
func commonShape(items []ir.Type, free int) (tensor.Shape, error) {
	shape := infermeta.UnknownShape(items[0].Rank())
	for i, item := range items {
		if !item.Shape.Admits(shape) {
			return nil, fmt.Errorf("x[%d] has the shape %v, want %v", i, item.Shape, shape)
		}
		for axis, d := range item.Shape {
			if axis != free {
				shape[axis] = max(shape[axis], d)
			}
		}
	}
	return shape, nil
}

// setJoined sets the result's type, and its contents if it is a list of sizes.
func setJoined(m *op.Meta, shape tensor.Shape, axis int) {
	dtype := m.Types("x")[0].DType
	m.Set("out", dtype, shape)
	if !infermeta.Indices.Has(dtype) || shape[:axis].Len() != 1 {
		return
	}
	if contents, ok := m.Type("x").Ints(); ok {
		m.SetInts("out", contents)
	}
}

func lowerJoin(l *lowering.Call, axis int, items []driver.Tensor) {
	if len(items) == 1 {
		l.Forward("out", items[0])
		return
	}
	out, start := strided.Of(l.Out("out")), 0
	for _, item := range items {
		strided.Copy(l, out.Narrow(axis, start, item.Shape[axis]), strided.Of(item))
		start += item.Shape[axis]
	}
}

var decomposeStack = prim.One(func(in prim.Args) prim.Term {
	items, axis := in.List("x"), wrap(in.Int("axis"), in.Out().Rank())
	for i, item := range items {
		items[i] = item.Unsqueeze(axis)
	}
	return prim.Concat(axis, items...)
})

var gradStack = adjoint.Of(func(r adjoint.Rule) { r.Give("x", unstacked(r.D("out"), r.Int("axis"), len(r.Types("x")))...) })

func unstacked(x prim.Term, axis, count int) []prim.Term {
	items := x.Apply("split_with_num", count, x.Axis(axis)).Items()
	for i, item := range items {
		items[i] = item.View(slices.Delete(x.Axes(), x.Axis(axis), x.Axis(axis)+1)...)
	}
	return items
}

func shardStack(in *op.Args, r *spmd.Rule) {
	rank := in.Types("x")[0].Rank()
	moving(in, r, spmd.Numbered(rank), slices.Insert(spmd.Numbered(rank), wrap(in.Int("axis"), rank+1), spmd.Whole))
}
