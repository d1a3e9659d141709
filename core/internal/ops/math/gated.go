package math

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/declare/spmd"
	"github.com/pir/pir/core/internal/rules/adjoint"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/internal/rules/mersenne"
	"github.com/pir/pir/core/internal/rules/nhwc"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/internal/rules/strided"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/internal/symbolic/dim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// This file has the activations that read more than one element for each that they give.

var prelu = declare.Op{
	Signature: `prelu(Tensor x, Tensor alpha, str data_format = "NCHW", str mode = "all") -> out`,
	Legacy:    was("prelu"),
	Takes:     declare.Takes{"alpha": declare.LikeX},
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
	Symbolic:  dimsPrelu,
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
	NHWC: func(b *ir.Builder, in *op.Args) []*ir.Value {
		if in.Str("mode") == "element" { // the slopes have the layout of x
			return nil
		}
		return nhwc.ByFormat(b, in)
	},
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

var decomposePrelu = prim.One(func(in prim.Args) prim.Term {
	x, slope := in.Wide("x"), in.Wide("alpha")
	switch mode, rank := in.Str("mode"), x.Rank(); {
	case mode == "all":
		slope = slope.ReshapeTo()
	case mode == "element":
		slope = slope.Reshape(x.Dims(1, rank))
	case in.Layout() == op.ChannelsLast:
		slope = slope.Along(rank-1, rank)
	default:
		slope = slope.Along(1, rank)
	}
	return x.Is("greater_than", 0).Choose(x, x.Mul(slope.As(x.DType())))
})

var gradPrelu = adjoint.Of(func(r adjoint.Rule) {
	x, alpha, d := r.In("x"), r.In("alpha"), r.D("out")
	slopes, shared := alpha.ReshapeTo(-1), x.Axes()
	switch channels := x.Rank() - 1; r.Str("mode") {
	case "all":
		slopes = alpha.ReshapeTo()
	case "element":
		slopes, shared = alpha.Reshape(x.Dims(1, x.Rank())), shared[:1]
	default:
		if r.Layout() != op.ChannelsLast {
			channels = 1
		}
		slopes, shared = slopes.Along(channels, x.Rank()), slices.Delete(shared, channels, channels+1)
	}
	passes := x.Above(0)
	r.Give("x", d.Mul(passes.From(1).Mul(slopes).Add(passes)))
	r.Give("alpha", d.Mul(passes.From(1).Mul(x)).Sum(shared, false).Reshape(alpha.Shape()))
})

// shardPrelu keeps whole the axes along which the slope varies.
func shardPrelu(in *op.Args, r *spmd.Rule) {
	rank := in.Type("x").Rank()
	if in.Shape("alpha").Len() == 1 {
		spmd.Alike(in, r, spmd.Numbered(rank))
	} else if rank > 1 {
		spmd.ByBatch(in, r)
	}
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
	Symbolic: symbolic.Unchanged,
	Kernels: []op.Kernel{lowering.Kernel(tensor.Floats, lowerTestedRrelu), op.OnHost(tensor.Floats, func(c *op.Call) error {
		lower, upper, source := c.Float("lower"), c.Float("upper"), mersenne.New(0)
		out, noise := op.Out[float64](c, "out"), op.Out[float64](c, "noise")
		for i, x := range op.In[float64](c, "x") {
			noise[i] = 1
			if x < 0 {
				noise[i] = mersenne.Uniform(source, lower, upper)
			}
			out[i] = x * noise[i]
		}
		return nil
	})},
	Gradient: gradRrelu,
}

// lowerTestedRrelu is for inference, where the slope is the mean of its range.
func lowerTestedRrelu(l *lowering.Call) error {
	if !l.Bool("is_test") {
		return errors.ErrUnsupported
	}
	dtype, slope := lowering.ComputeType(l.DType("x")), (l.Float("lower")+l.Float("upper"))/2
	x := l.InAs("x", dtype)
	noise := l.Compute(l.OutAs("noise", dtype), func(e *driver.Expr, in []driver.Term) {
		x := term{e, in[0]}
		x.below(0).choose(x.number(slope), x.number(1))
	}, x)
	return l.Evaluate(dtype, of2(term.mul), x, noise)
}

var gradRrelu = adjoint.Of(func(r adjoint.Rule) { r.Give("x", r.D("out").Mul(r.Out("noise"))) })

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
	Symbolic: func(o *symbolic.Op) { setPartDims(o, o.Int("axis"), o.Int("groups")) },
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

// gradMaxout gives all to the first maximum of each group, as Paddle does.
var gradMaxout = adjoint.Of(func(r adjoint.Rule) {
	x, d := r.In("x"), r.D("out")
	within := x.Axis(r.Int("axis")) + 1
	groups := x.Reshape(d.Dims(0, within), x.Sizes(r.Int("groups")), d.Dims(within, d.Rank()))
	dx := groups.Zeros().Apply("put_along_axis", groups.Apply("argmax", within, true), d.Unsqueeze(within), within, "add")
	r.Give("x", dx.Reshape(x.Shape()))
})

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
	Symbolic: func(o *symbolic.Op) {
		if o.Has("y") {
			o.Set("out", o.Match("y", o.Dims("x")...)...)
		} else {
			setPartDims(o, -1, 2)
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

var decomposeSwiglu = prim.One(func(in prim.Args) prim.Term {
	x, y := in.In("x"), in.In("y")
	if !in.Has("y") {
		halves := x.Apply("split_with_num", 2, x.Rank()-1).Items()
		x, y = halves[0], halves[1]
	}
	return prim.Activate(x.Wide(), driver.Activation{Kind: driver.Swish}).Mul(y.Wide())
})

func exportSwiglu(b *ir.Builder, in *op.Args) *ir.Value {
	halves := []*ir.Value{in.Value("x"), in.Value("y")}
	if !in.Has("y") {
		halves = b.Split(b.Value("split_with_num", in.Value("x"), 2, -1))
	}
	return b.Value("multiply", b.Value("silu", halves[0]), halves[1])
}

func shardSwiglu(in *op.Args, r *spmd.Rule) {
	if in.Has("y") {
		spmd.Elementwise(in, r)
		return
	}
	spmd.Alike(in, r, spmd.Numbered(in.Type("x").Rank()).Keeping(-1))
}

func dimsPrelu(o *symbolic.Op) {
	x, slopes := o.Dims("x"), dim.Product(o.Dims("alpha")...)
	switch mode := o.Str("mode"); {
	case mode == "channel" && o.Layout() == op.ChannelsLast:
		x[len(x)-1] = o.Unify(x[len(x)-1], slopes)
	case mode == "channel":
		x[1] = o.Unify(x[1], slopes)
	case mode == "element":
		o.Unify(dim.Product(x[1:]...), slopes)
	}
	o.Set("out", x...)
}

func setPartDims(o *symbolic.Op, axis, parts int) {
	x := o.Dims("x")
	o.Set("out", symbolic.With(x, axis, o.Divide(x[symbolic.Wrap(axis, len(x))], parts))...)
}
