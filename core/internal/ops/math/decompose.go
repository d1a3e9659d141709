package math

import (
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// The ops that have no rule here, and are not primitive, decompose by their formulas.

var decomposeAddN = prim.One(func(in prim.Args) prim.Term {
	inputs := in.List("inputs")
	sum := inputs[0].Wide()
	for _, input := range inputs[1:] {
		sum = sum.Add(input.Wide())
	}
	return sum
})

// decomposeClip keeps x itself on the bounds, where Paddle passes the gradient.
var decomposeClip = prim.One(func(in prim.Args) prim.Term {
	x := in.In("x")
	for _, bound := range [][2]string{{"min", "less_than"}, {"max", "greater_than"}} {
		// The bound of an integer may lie outside its range, so the two meet as float64 unless both are integers.
		dtype := lowering.ComputeType(x.DType())
		if dtype == tensor.Int64 && !tensor.Ints.Has(in.Type(bound[0]).DType) {
			dtype = tensor.Float64
		}
		limit := in.Number(bound[0], dtype)
		x = x.As(dtype).Zip(bound[1], limit).Choose(limit.As(x.DType()), x)
	}
	return x
})

// The next rules differ from the formulas: no exponential that is not chosen may overflow, or its gradient would be NaN.

var decomposeElu = prim.One(func(in prim.Args) prim.Term { return exponentialUnit(in.Wide("x"), 1, in.Float("alpha")) })

var decomposeCelu = prim.One(func(in prim.Args) prim.Term {
	return exponentialUnit(in.Wide("x"), 1/in.Float("alpha"), in.Float("alpha"))
})

var decomposeSelu = prim.One(func(in prim.Args) prim.Term {
	return exponentialUnit(in.Wide("x"), 1, in.Float("alpha")).Times(in.Float("scale"))
})

func exponentialUnit(x prim.Term, rate, alpha float64) prim.Term {
	positive := x.Is("greater_than", 0)
	return positive.Choose(x, x.Unless(positive, 0).Times(rate).Map("exp").Plus(-1).Times(alpha))
}

var decomposeSoftplus = prim.One(func(in prim.Args) prim.Term {
	return softRamp(in.Wide("x"), in.Float("beta"), in.Float("threshold"))
})

var decomposeMish = prim.One(func(in prim.Args) prim.Term {
	x := in.Wide("x")
	return x.Mul(softRamp(x, 1, in.Float("lambda")).Map("tanh"))
})

func softRamp(x prim.Term, beta, threshold float64) prim.Term {
	scaled := x.Times(beta)
	linear := scaled.Is("greater_than", threshold)
	return linear.Choose(x, scaled.Unless(linear, 0).Map("exp").Plus(1).Map("log").Times(1/beta))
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

var decomposeSwiglu = prim.One(func(in prim.Args) prim.Term {
	x, y := in.In("x"), in.In("y")
	if !in.Has("y") {
		halves := x.Apply("split_with_num", 2, x.Rank()-1).Items()
		x, y = halves[0], halves[1]
	}
	return prim.Activate(x.Wide(), driver.Activation{Kind: driver.Swish}).Mul(y.Wide())
})
