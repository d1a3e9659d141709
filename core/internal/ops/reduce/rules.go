package reduce

import (
	"slices"

	"github.com/pir/pir/core/internal/declare/legacy"
	"github.com/pir/pir/core/internal/declare/spmd"
	"github.com/pir/pir/core/internal/rules/adjoint"
	"github.com/pir/pir/core/internal/rules/nhwc"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// This file has the parts of rules that several ops of the family share.

// A composer builds the reduction of x over axes, of which there are none only if x is 0-D.
type composer func(in prim.Args, x prim.Term, axes []int, keep bool) prim.Term

// rule returns the decomposition of an op that reduces x over the axes that it names.
func (f composer) rule() prim.Rule {
	return prim.One(func(in prim.Args) prim.Term {
		return f(in, in.Wide("x"), reducedAxes(in.Args), keepsAxes(in.Args))
	})
}

// exportReduction says with reduce_all that no axes means all, which readers other than Paddle need.
func exportReduction(in *op.Args, m *legacy.Export) {
	legacy.RefuseEmpty(in, m)
	if m.Constant(in.Value("axis")) && len(in.Ints("axis")) == 0 {
		m.Attrs["reduce_all"] = ir.Bool(true)
	}
}

// folding is a reduction of x, with its result and the gradient of that. Those two keep the axes, with a size of 1.
type folding struct {
	adjoint.Rule
	x, out, d prim.Term
}

// unfolding makes a rule of a function that gives the gradient of x.
func unfolding(gradient func(f folding) prim.Term) func(*op.Backward) {
	return adjoint.Of(func(r adjoint.Rule) {
		f := folding{r, r.In("x"), r.Out("out"), r.D("out")}
		switch {
		case f.d.Rank() == 0 || keepsAxes(r.Args):
		case f.axesKnown():
			f.out, f.d = f.out.Apply("unsqueeze", f.axes()), f.d.Apply("unsqueeze", f.axes())
		default:
			kept := f.sum(f.x).Shape()
			f.out, f.d = f.out.Reshape(kept), f.d.Reshape(kept)
		}
		r.Give("x", gradient(f))
	})
}

func (f folding) axesKnown() bool { return reducesAll(f.Args) || f.Known("axis") }

// axes ends the rule with an error unless they are known.
func (f folding) axes() []int { return reducedAxes(f.Args) }

// sum adds along the axes, known or not, and keeps them.
func (f folding) sum(x prim.Term) prim.Term {
	if f.axesKnown() {
		return x.Sum(f.axes(), true)
	}
	return x.Apply("sum", f.In("axis"), nil, true)
}

// count returns the number of elements that are combined into each one of the result.
func (f folding) count() prim.Term {
	if f.axesKnown() {
		return f.x.Wide().Count(f.axes())
	}
	return f.sum(f.x.Wide().Zeros().Plus(1))
}

// shared divides the gradient equally among the values that equal the result, as Paddle does.
func (f folding) shared(values prim.Term) prim.Term {
	ties := values.Holds("equal", f.out)
	return f.d.Div(f.sum(ties).Nonzero()).Mul(ties)
}

// shardOthers is the rule of a reduction whose parts cannot be combined: only the axes that it leaves are cut.
func shardOthers(in *op.Args, r *spmd.Rule) {
	reduced := reducedAxes(in)
	x := spmd.Numbered(in.Type("x").Rank()).Keeping(reduced...)
	r.In("x", x)
	if keepsAxes(in) {
		r.Out("out", x)
	} else {
		r.Out("out", x.Dropping(reduced...))
	}
}

// shardLines returns the rule of an op that keeps the shape of x, and works along the axis in the named attribute.
func shardLines(axis string) func(*op.Args, *spmd.Rule) {
	return func(in *op.Args, r *spmd.Rule) {
		if flag(in, "flatten") {
			return
		}
		axes := spmd.Numbered(in.Type("x").Rank()).Keeping(in.Int(axis))
		r.In("x", axes)
		for _, result := range in.Schema.Results {
			r.Out(result.Name, axes)
		}
	}
}

// reduceNHWC is the NHWC rule of a reduction whose axes are an operand.
func reduceNHWC(b *ir.Builder, in *op.Args) []*ir.Value {
	if in.Value("axis") == nil || reducesAll(in) {
		return nil
	}
	axes := in.Ints("axis")
	for i, axis := range axes {
		axes[i] = nhwc.Axis(axis)
	}
	// Without height and width, the axes that are left have one order in both layouts.
	dropsPixels := slices.Contains(axes, nhwc.Axis(2)) && slices.Contains(axes, nhwc.Axis(3))
	if !keepsAxes(in) && !dropsPixels {
		return nil
	}
	return prim.Rebuild(b, in, ir.Named{"x": nhwc.Of(b, in.Value("x")), "axis": b.Value("full_int_array", axes, tensor.Int64)})
}
