package reduce

import (
	"math"
	"slices"

	"github.com/pir/pir/core/internal/rules/adjoint"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
)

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

var (
	gradSum       = unfolding(func(f folding) prim.Term { return f.d.Expand(f.x) })
	gradMean      = unfolding(func(f folding) prim.Term { return f.d.Wide().Div(f.count()).Expand(f.x) })
	gradLogSumExp = unfolding(func(f folding) prim.Term { return f.d.Mul(f.x.Sub(f.out).Map("exp")) })
	gradEuclidean = unfolding(func(f folding) prim.Term { return f.d.Div(f.out.Nonzero()).Mul(f.x.Conj()) })
	gradExtreme   = unfolding(func(f folding) prim.Term { return f.shared(f.x) })
)

// shared divides the gradient equally among the values that equal the result, as Paddle does.
func (f folding) shared(values prim.Term) prim.Term {
	ties := values.Holds("equal", f.out)
	return f.d.Div(f.sum(ties).Nonzero()).Mul(ties)
}

// gradProd multiplies the elements before each by those after it. Dividing the product would fail at zeros.
var gradProd = unfolding(func(f folding) prim.Term {
	axes := f.axes()
	kept := slices.DeleteFunc(f.x.Axes(), func(axis int) bool { return slices.Contains(axes, axis) })
	perm := slices.Concat(kept, axes)
	moved := f.x.Transpose(perm)
	rows := moved.Reshape(moved.Dims(0, len(kept)), f.x.Volume(axes))
	others := rows.Map("cumprod", len(kept), true, false).Mul(rows.Map("cumprod", len(kept), true, true))
	return f.d.Mul(others.Reshape(moved.Shape()).Transpose(adjoint.Inverse(perm)))
})

var gradPNorm = unfolding(func(f folding) prim.Term {
	size, sign := f.x.Map("abs"), f.x.Map("sign").Conj()
	switch p := f.Float("porder"); {
	case p == 0:
		return f.x.Zeros()
	case math.IsInf(p, 0):
		return f.shared(size).Mul(sign)
	case p == 2:
		return f.d.Div(f.out.Nonzero()).Mul(f.x.Conj())
	default:
		return f.d.Mul(sign).Mul(size.Nonzero().Div(f.out.Nonzero()).Map("pow", p-1))
	}
})

var gradReduceAs = adjoint.Of(func(r adjoint.Rule) { r.Give("x", r.D("out").Expand(r.In("x"))) })

// gradSoftmax ignores the clamp at -64, as Paddle does.
func gradSoftmax(log bool) func(*op.Backward) {
	return adjoint.Of(func(r adjoint.Rule) {
		y, d, axis := r.Out("out"), r.D("out"), []int{r.Int("axis")}
		if log {
			r.Give("x", d.Sub(y.Map("exp").Mul(d.Sum(axis, true))))
		} else {
			r.Give("x", d.Sub(d.Mul(y).Sum(axis, true)).Mul(y))
		}
	})
}

// backwards runs a scan in the other direction.
func backwards(r adjoint.Rule, x prim.Term) prim.Term {
	return r.With(ir.Named{"x": x, "reverse": !r.Bool("reverse")})
}

var gradCumsum = adjoint.Of(func(r adjoint.Rule) { r.Give("x", backwards(r, r.D("out")).Reshape(r.In("x").Shape())) })

// gradLogCumSumExp sums d·exp(x - out) in logarithms, the positive and the negative parts apart, so that nothing overflows.
var gradLogCumSumExp = adjoint.Of(func(r adjoint.Rule) {
	x, d := r.In("x"), r.D("out")
	// The offset keeps the logarithms, and so the higher gradients, finite where d is 0.
	offset := d.Map("abs").Apply("max").Nonzero()
	part := func(weights prim.Term) prim.Term {
		terms := weights.Add(offset).Map("log").Sub(r.Out("out"))
		return backwards(r, terms).Reshape(x.Shape()).Add(x).Map("exp")
	}
	r.Give("x", part(d.Map("abs")).Sub(part(d.Map("abs").Sub(d))))
})

// gradCumprod divides by x where no zero has come yet, and leaves the first zero out of the products instead.
// Later elements change nothing.
var gradCumprod = adjoint.Of(func(r adjoint.Rule) {
	x, d, axis, reverse := r.In("x"), r.D("out"), r.Int("dim"), r.Bool("reverse")
	ahead := func(products prim.Term) prim.Term {
		return d.Mul(products).Map("cumsum", axis, false, r.Bool("exclusive"), !reverse)
	}
	zero := x.IsZero()
	first := zero.Map("cumsum", axis, false, true, reverse).IsZero().Mul(zero)
	plain := ahead(r.Out("out")).Div(x.Nonzero()).Mul(zero.From(1))
	r.Give("x", plain.Add(first.Mul(ahead(r.With(ir.Named{"x": x.Add(first)})).Div(x.Nonzero()))))
})

var gradRunningExtreme = adjoint.Of(func(r adjoint.Rule) {
	r.Give("x", adjoint.Scatter(r.In("x"), r.Out("indices"), r.D("out"), r.Int("axis")))
})

var gradNorm = adjoint.Through(prim.Many(func(in prim.Args) []prim.Term {
	x := in.Wide("x")
	length := x.Square().Sum([]int{in.Int("axis")}, true).Plus(in.Float("epsilon")).Map("sqrt")
	return []prim.Term{x.Div(length), length}
}))

// gradRenorm limits the sums before it takes their roots, which have no slope at 0.
var gradRenorm = adjoint.Through(prim.One(func(in prim.Args) prim.Term {
	x, p, limit := in.Wide("x"), in.Float("p"), in.Float("max_norm")
	others := slices.DeleteFunc(x.Axes(), func(axis int) bool { return axis == x.Axis(in.Int("axis")) })
	sums := x.Map("abs").Map("pow", p).Sum(others, true).Zip("maximum", x.Number(math.Pow(limit, p)))
	return x.Mul(sums.Map("pow", -1/p).Times(limit))
}))
