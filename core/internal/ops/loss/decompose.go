package loss

import (
	"github.com/pir/pir/core/internal/rules/prim"
)

// operands returns the prediction and the label, in one dtype.
func operands(in prim.Args) (prediction, label prim.Term) {
	prediction = in.Wide(in.Schema.Params[0].Name)
	return prediction, in.In(in.Schema.Params[1].Name).As(prediction.DType())
}

var decomposeBCE = prim.One(func(in prim.Args) prim.Term {
	p, label := operands(in)
	// The logarithm never sees its pole, where even a gradient of 0 would become NaN.
	floored := func(log string, x prim.Term, pole float64) prim.Term {
		atPole := x.Is("equal", pole)
		return x.Unless(atPole, 1).Map(log).Unless(atPole, lowestLog).Zip("maximum", x.Number(lowestLog))
	}
	return label.Plus(-1).Mul(floored("log1p", p.Times(-1), -1)).Sub(label.Mul(floored("log", p, 0)))
})

var decomposeHuber = prim.Many(func(in prim.Args) []prim.Term {
	x, label := operands(in)
	delta, residual := in.Float("delta"), label.Sub(x)
	distance := residual.Map("abs")
	return []prim.Term{distance.Is("less_equal", delta).Choose(residual.Square().Times(0.5), distance.Plus(-delta/2).Times(delta)), residual}
})

var decomposeLogLoss = prim.One(func(in prim.Args) prim.Term {
	p, label := operands(in)
	epsilon := in.Float("epsilon")
	return label.Plus(-1).Mul(p.From(1).Plus(epsilon).Map("log")).Sub(label.Mul(p.Plus(epsilon).Map("log")))
})

var decomposeKLDiv = prim.One(func(in prim.Args) prim.Term {
	x, target := operands(in)
	losses := target.Map("exp").Mul(target.Sub(x))
	if !in.Bool("log_target") {
		absent := target.Is("less_equal", 0)
		losses = target.Mul(target.Unless(absent, 1).Map("log").Sub(x)).Unless(absent, 0)
	}
	all := prim.Span(0, x.Rank())
	counted := all
	switch in.Str("reduction") {
	case reduceNone:
		return losses
	case reduceSum:
		return losses.Sum(all, false)
	case reduceBatchMean:
		counted = all[:min(len(all), 1)]
	}
	return losses.Sum(all, false).Div(x.Count(counted).Zip("maximum", x.Number(1)))
})

// decomposeLogistic is the rule of sigmoid_cross_entropy_with_logits. In Paddle 2.6, pos_weight misses the ramp.
func decomposeLogistic(weighsRamp bool) prim.Rule {
	return prim.One(func(in prim.Args) prim.Term {
		x, label := operands(in)
		// Choosing one side for both terms leaves every derivative right at 0, as abs and maximum would not.
		negative, opposite := x.Is("less_than", 0), x.Times(-1)
		ramp, rest := negative.Choose(opposite, x.Number(0)), negative.Choose(x, opposite).Map("exp").Map("log1p")
		if in.Has("pos_weight") {
			weight := in.In("pos_weight").As(x.DType())
			if rest = rest.Mul(weight); weighsRamp {
				ramp = ramp.Mul(weight)
			}
		}
		ignored := in.Float("ignore_index")
		losses := label.From(1).Mul(x).Add(ramp.Add(rest)).Unless(label.Map("trunc").Is("equal", ignored), 0)
		if !in.Bool("normalize") {
			return losses
		}
		count := label.Is("not_equal", ignored).As(x.DType()).Sum(prim.Span(0, x.Rank()), false)
		return losses.Div(count.Zip("maximum", x.Number(leastCount)))
	})
}
