package math

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/internal/rules/mersenne"
	"github.com/pir/pir/core/internal/rules/strided"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// This file has the activations that read more than one element for each that they give.

var prelu = declare.Op{
	Signature: `prelu(Tensor x, Tensor alpha, str data_format = "NCHW", str mode = "all") -> out`,
	Legacy:    was("prelu"),
	InferMeta: func(m *op.Meta) error {
		want, err := slopeShape(m.Args)
		if err != nil {
			return err
		}
		if alpha := m.Shape("alpha"); !infermeta.Agree(alpha.Len(), want.Len()) {
			return fmt.Errorf("alpha has the shape %v, want as many elements as %v", alpha, want)
		}
		return infermeta.Unchanged(m)
	},
	Decompose: decomposePrelu,
	Kernels: []op.Kernel{lowering.Kernel(tensor.Floats, func(l *lowering.Call) error {
		shape, err := slopeShape(l.Args)
		if err != nil {
			return err
		}
		return l.Evaluate(l.DType("x"), of2(leak), l.In("x"), l.In("alpha").Reshaped(shape...))
	})},
	Gradient: gradPrelu,
	Shard:    shardPrelu,
}

func leak(x, slope term) term { return x.above(0).choose(x, x.mul(slope)) }

// slopeShape returns the shape under which prelu's alpha broadcasts to x.
func slopeShape(in *op.Args) (tensor.Shape, error) {
	x, mode := in.Shape("x"), in.Str("mode")
	switch {
	case mode == "all":
		return nil, nil
	case mode == "element" && len(x) >= 1:
		return x[1:], nil
	case mode == "channel" && len(x) >= 2 && in.Layout() == op.ChannelsLast:
		return x[len(x)-1:], nil
	case mode == "channel" && len(x) >= 2:
		return infermeta.With(slices.Repeat(tensor.Shape{1}, len(x)-1), 0, x[1]), nil
	}
	return nil, fmt.Errorf("mode is %q and x has the shape %v, want all, element with a batch, or channel with a batch and channels", mode, x)
}

var rrelu = declare.Op{
	Signature: "rrelu(Tensor x, float lower = 0.125, float upper = 0.3333333333333333, bool is_test = false) -> out, intermediate noise",
	Traits:    op.Random,
	Legacy:    was("rrelu"),
	InferMeta: func(m *op.Meta) error {
		if lower, upper := m.Float("lower"), m.Float("upper"); lower < 0 || upper < lower || upper > 1 {
			return fmt.Errorf("lower is %v and upper is %v, want 0 <= lower <= upper <= 1", lower, upper)
		}
		m.SetLike("noise", "x")
		return infermeta.Unchanged(m)
	},
	Kernels: []op.Kernel{op.OnHost(tensor.Floats, func(c *op.Call) error {
		lower, upper := c.Float("lower"), c.Float("upper")
		out, noise := op.Out[float64](c, "out"), op.Out[float64](c, "noise")
		slope := func() float64 { return (lower + upper) / 2 }
		if !c.Bool("is_test") {
			source := mersenne.New(0)
			slope = func() float64 { return mersenne.Uniform(source, lower, upper) }
		}
		for i, x := range op.In[float64](c, "x") {
			noise[i] = 1
			if x < 0 {
				noise[i] = slope()
			}
			out[i] = x * noise[i]
		}
		return nil
	})},
	Gradient: gradRrelu,
}

var maxout = declare.Op{
	Signature: "maxout(Tensor x, int groups, int axis = 1) -> out",
	Legacy:    was("maxout"),
	InferMeta: func(m *op.Meta) error {
		x, groups := m.Shape("x"), m.Int("groups")
		axis, err := infermeta.Axis(m.Int("axis"), len(x))
		if err := cmp.Or(infermeta.WantRank(m, "x", 4), err); err != nil {
			return err
		}
		return setPart(m, axis, groups)
	},
	Kernels: []op.Kernel{lowering.Kernel(tensor.Floats, func(l *lowering.Call) error {
		dtype := lowering.ComputeType(l.DType("x"))
		x, out := l.InAs("x", dtype), l.OutAs("out", dtype)
		end := (l.Int("axis")+len(x.Shape))%len(x.Shape) + 1
		axis := driver.Axis{Outer: out.Shape[:end].Len(), Extent: l.Int("groups"), Inner: out.Shape[end:].Len()}
		l.Emit(&driver.Reduce{DType: dtype, Reduction: driver.Maximum, Axis: axis, X: x.Buffer, Out: out.Buffer})
		return nil
	})},
	Gradient: gradMaxout,
}

// setPart makes out like x, with one axis divided.
func setPart(m *op.Meta, axis, parts int) error {
	x := m.Shape("x")
	size := x[axis]
	if parts < 1 || size > 0 && size%parts != 0 {
		return fmt.Errorf("x has the shape %v, want an axis %d that divides by %d", x, axis, parts)
	}
	if size > 0 {
		size /= parts
	}
	m.Set("out", m.DType("x"), infermeta.With(x, axis, size))
	return nil
}

// swiglu is swish(x)·y. Without y, the two are the halves of x's last axis.
var swiglu = declare.Op{
	Signature: "swiglu(Tensor x, Tensor? y) -> out",
	Legacy:    declare.WrittenAs(exportSwiglu),
	InferMeta: func(m *op.Meta) error {
		switch x := m.Shape("x"); {
		case m.Has("y"):
			return cmp.Or(infermeta.WantShape(m, "y", x...), infermeta.Unchanged(m))
		case len(x) == 0:
			return errors.New("x has the shape [], want an axis to halve")
		default:
			return setPart(m, len(x)-1, 2)
		}
	},
	Decompose: decomposeSwiglu,
	Kernels: []op.Kernel{lowering.Kernel(tensor.Floats, func(l *lowering.Call) error {
		gate := of2(func(x, y term) term { return x.swish().mul(y) })
		if l.Has("y") {
			return l.Evaluate(l.DType("x"), gate, l.In("x"), l.In("y"))
		}
		dtype := lowering.ComputeType(l.DType("x"))
		x, out := strided.Of(l.InAs("x", dtype)), l.OutAs("out", dtype)
		last := len(x.Shape) - 1
		half := out.Shape[last]
		halves := []driver.View{x.Narrow(last, 0, half).View, x.Narrow(last, half, half).View}
		expr, terms := lowering.NewFormula(len(halves))
		gate(l.Args, expr, terms)
		l.Emit(&driver.Map{DType: dtype, Shape: out.Shape, Expr: *expr, Inputs: halves, Out: out.Dense()})
		return nil
	})},
	Shard: shardSwiglu,
}
