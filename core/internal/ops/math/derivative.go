package math

import (
	"math"

	"github.com/pir/pir/core/internal/rules/adjoint"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/op"
)

// This file has the derivatives of the functions of one tensor. At a corner each takes the side that Paddle does.
// Those that Paddle works out from the result alone do so too, since its *_grad op is not given x.

// point is where a derivative is taken: y is the function of x.
type point struct {
	*op.Args
	x, y prim.Term
}

// slope makes a rule of a derivative.
func slope(derivative func(at point) prim.Term) func(*op.Backward) {
	return adjoint.Of(func(r adjoint.Rule) { r.Give("x", r.D("out").Mul(derivative(point{r.Args, r.In("x"), r.Out("out")}))) })
}

var (
	gradAbs        = slope(func(at point) prim.Term { return at.x.Map("sign").Conj() })
	gradSquare     = slope(func(at point) prim.Term { return at.x.Times(2) })
	gradSqrt       = slope(func(at point) prim.Term { return at.y.Reciprocal().Times(0.5) })
	gradRsqrt      = slope(func(at point) prim.Term { return at.y.Square().Mul(at.y).Times(-0.5) })
	gradReciprocal = slope(func(at point) prim.Term { return at.y.Square().Neg() })
	gradExp        = slope(func(at point) prim.Term { return at.y })
	gradExpm1      = slope(func(at point) prim.Term { return at.y.Plus(1) })
	gradLog        = slope(func(at point) prim.Term { return at.x.Reciprocal() })
	gradLog2       = slope(func(at point) prim.Term { return at.x.Times(math.Ln2).Reciprocal() })
	gradLog10      = slope(func(at point) prim.Term { return at.x.Times(math.Ln10).Reciprocal() })
	gradLog1p      = slope(func(at point) prim.Term { return at.x.Plus(1).Reciprocal() })

	gradSin   = slope(func(at point) prim.Term { return at.x.Map("cos") })
	gradCos   = slope(func(at point) prim.Term { return at.x.Map("sin").Neg() })
	gradTan   = slope(func(at point) prim.Term { return at.y.Square().Plus(1) })
	gradAsin  = slope(func(at point) prim.Term { return at.x.Square().From(1).Map("sqrt").Reciprocal() })
	gradAcos  = slope(func(at point) prim.Term { return at.x.Square().From(1).Map("sqrt").Reciprocal().Neg() })
	gradAtan  = slope(func(at point) prim.Term { return at.x.Square().Plus(1).Reciprocal() })
	gradSinh  = slope(func(at point) prim.Term { return at.x.Map("cosh") })
	gradCosh  = slope(func(at point) prim.Term { return at.x.Map("sinh") })
	gradTanh  = slope(func(at point) prim.Term { return at.y.Square().From(1) })
	gradAsinh = slope(func(at point) prim.Term { return at.x.Square().Plus(1).Map("sqrt").Reciprocal() })
	gradAcosh = slope(func(at point) prim.Term { return at.y.Map("sinh").Reciprocal() })
	gradAtanh = slope(func(at point) prim.Term { return at.x.Square().From(1).Reciprocal() })

	gradErf       = slope(func(at point) prim.Term { return at.x.Square().Neg().Map("exp").Times(2 / math.SqrtPi) })
	gradErfinv    = slope(func(at point) prim.Term { return at.y.Square().Map("exp").Times(math.SqrtPi / 2) })
	gradLgamma    = slope(func(at point) prim.Term { return at.x.Map("digamma") })
	gradDigamma   = slope(func(at point) prim.Term { return at.x.Map("polygamma", 1) })
	gradPolygamma = slope(func(at point) prim.Term { return at.x.Map("polygamma", at.Int("n")+1) })
	gradI0        = slope(func(at point) prim.Term { return at.x.Map("i1") })
	gradI0e       = slope(func(at point) prim.Term { return at.x.Map("i1e").Sub(at.y.Mul(at.x.Map("sign"))) })
	gradI1        = slope(func(at point) prim.Term { return besselSlope(at, "i0") })
	gradI1e       = slope(func(at point) prim.Term { return besselSlope(at, "i0e").Sub(at.y.Mul(at.x.Map("sign"))) })

	gradRelu       = slope(func(at point) prim.Term { return at.y.Above(0) })
	gradRelu6      = slope(func(at point) prim.Term { return between(at.y, 0, 6) })
	gradHardtanh   = slope(func(at point) prim.Term { return between(at.x, at.Float("t_min"), at.Float("t_max")) })
	gradSigmoid    = slope(func(at point) prim.Term { return at.y.Mul(at.y.From(1)) })
	gradLogsigmoid = slope(func(at point) prim.Term { return at.x.Neg().Map("sigmoid") })
	gradSoftsign   = slope(func(at point) prim.Term { return at.x.Map("abs").Plus(1).Square().Reciprocal() })
	gradTanhShrink = slope(func(at point) prim.Term { return at.x.Map("tanh").Square() })
	gradSoftshrink = slope(func(at point) prim.Term { return at.x.Map("abs").Above(at.Float("threshold")) })
	gradHardshrink = slope(func(at point) prim.Term { return at.x.Map("abs").Below(at.Float("threshold")).From(1) })

	gradThresholdedRelu = slope(func(at point) prim.Term { return at.x.Above(at.Float("threshold")) })
	gradHardsigmoid     = slope(func(at point) prim.Term { return between(at.y, 0, 1).Times(at.Float("slope")) })
	gradLeakyRelu       = slope(func(at point) prim.Term { return at.x.Below(0).Times(at.Float("negative_slope") - 1).Plus(1) })
	gradElu             = slope(func(at point) prim.Term { return unitSlope(at.x, 1, at.y.Plus(at.Float("alpha"))) })
	gradCelu            = slope(func(at point) prim.Term { return unitSlope(at.x, 1, at.y.Times(1/at.Float("alpha")).Plus(1)) })
)

// between is 1 where x lies strictly between the bounds, and 0 elsewhere.
func between(x prim.Term, low, high float64) prim.Term { return x.Above(low).Mul(x.Below(high)) }

// unitSlope is the derivative of an exponential linear unit.
func unitSlope(side prim.Term, right float64, left prim.Term) prim.Term {
	return left.Unless(side.Is("greater_than", 0), right)
}

// besselSlope is I₀(x) - I₁(x)/x, which is ½ at 0.
func besselSlope(at point, order0 string) prim.Term {
	return at.x.Map(order0).Sub(at.y.Div(at.x.Nonzero())).Unless(at.x.Is("equal", 0), 0.5)
}

// The functions of complex numbers below are not holomorphic, so they take the gradients as they come.
