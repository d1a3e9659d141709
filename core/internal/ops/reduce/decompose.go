package reduce

import (
	"math"

	"github.com/pir/pir/core/internal/kernel"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/tensor"
)

// A composer builds the reduction of x over axes, of which there are none only if x is 0-D.
type composer func(in prim.Args, x prim.Term, axes []int, keep bool) prim.Term

// rule returns the decomposition of an op that reduces x over the axes that it names.
func (f composer) rule() prim.Rule {
	return prim.One(func(in prim.Args) prim.Term {
		return f(in, in.Wide("x"), reducedAxes(in.Args), keepsAxes(in.Args))
	})
}

var decomposeMean = composer(func(_ prim.Args, x prim.Term, axes []int, keep bool) prim.Term {
	switch {
	case x.DType() == tensor.Bool:
		return x.Sum(axes, keep)
	case tensor.Ints.Has(x.DType()):
		x = x.As(tensor.Int64)
		sum, count := x.Sum(axes, keep), x.Count(axes)
		mean := sum.Map("abs").Zip("floor_divide", count.Nonzero()).Mul(sum.Map("sign"))
		return mean.Unless(count.Is("equal", 0), math.MinInt64) // what Paddle makes of NaN
	}
	return x.Mean(axes, keep)
}).rule()

var decomposeNansum = composer(func(in prim.Args, x prim.Term, axes []int, keep bool) prim.Term {
	if tensor.Floats.Has(x.DType()) {
		x = x.Unless(x.Map("isnan"), 0)
	}
	return x.As(in.Out().DType).Wide().Sum(axes, keep)
}).rule()

var decomposeAny = composer(func(_ prim.Args, x prim.Term, axes []int, keep bool) prim.Term {
	return x.As(tensor.Bool).Sum(axes, keep)
}).rule()

var decomposeAll = composer(func(_ prim.Args, x prim.Term, axes []int, keep bool) prim.Term {
	return x.As(tensor.Bool).Map("logical_not").Sum(axes, keep).Is("equal", 0)
}).rule()

var (
	decomposeVariance = composer(composeVariance).rule()
	decomposeStd      = composer(func(in prim.Args, x prim.Term, axes []int, keep bool) prim.Term {
		return composeVariance(in, x, axes, keep).Map("sqrt")
	}).rule()
)

func composeVariance(in prim.Args, x prim.Term, axes []int, keep bool) prim.Term {
	freedom := x.Count(axes)
	if in.Schema.Param("correction") != nil {
		freedom = freedom.Plus(-in.Float("correction")).Zip("maximum", x.Number(0))
	}
	return x.Sub(x.Mean(axes, true)).Square().Sum(axes, keep).Div(freedom)
}

var decomposeSquaredNorm = composer(func(_ prim.Args, x prim.Term, axes []int, _ bool) prim.Term {
	return x.Square().Sum(axes, false).ReshapeTo(1)
}).rule()

var decomposePNorm = composer(func(in prim.Args, x prim.Term, axes []int, keep bool) prim.Term {
	return composeNorm(x, in.Float("porder"), axes, keep)
}).rule()

var decomposeDist = prim.One(func(in prim.Args) prim.Term {
	difference := in.Wide("x").Sub(in.Wide("y"))
	return composeNorm(difference, in.Float("p"), difference.Axes(), false)
})

func decomposeNormOfOrder(p float64) prim.Rule {
	return composer(func(_ prim.Args, x prim.Term, axes []int, keep bool) prim.Term {
		return composeNorm(x, p, axes, keep)
	}).rule()
}

// composeNorm follows normOfOrder. Paddle's own rule forgets the magnitudes in the infinite orders.
func composeNorm(x prim.Term, p float64, axes []int, keep bool) prim.Term {
	switch {
	case p == 1, x.Value.Type.Shape.Len() == 0:
		return x.Map("abs").Sum(axes, keep)
	case p == 2:
		return x.Square().Sum(axes, keep).Map("sqrt")
	case p == 0:
		return x.Is("not_equal", 0).As(x.DType()).Sum(axes, keep)
	case math.IsInf(p, 1):
		return x.Map("abs").Unless(x.Map("isnan"), 0).Apply("max", axes, keep)
	case math.IsInf(p, -1):
		return x.Map("abs").Unless(x.Map("isnan"), math.Inf(1)).Apply("min", axes, keep)
	}
	return x.Map("abs").Map("pow", p).Sum(axes, keep).Map("pow", 1/p)
}

func decomposeSoftmax(log bool) prim.Rule {
	return composer(func(_ prim.Args, x prim.Term, axes []int, _ bool) prim.Term {
		if x.Value.Type.Shape.Len() == 0 {
			return x // which has no maximum
		}
		shifted := x.Sub(x.Apply("max", axes, true)).Zip("maximum", x.Number(kernel.SoftmaxFloor))
		powers := shifted.Map("exp")
		if log {
			return shifted.Sub(powers.Sum(axes, true).Map("log"))
		}
		return powers.Div(powers.Sum(axes, true))
	}).rule()
}
