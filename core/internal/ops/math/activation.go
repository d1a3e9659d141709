package math

import (
	"math"
	"math/cmplx"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/declare/legacy"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/internal/driver"
)

var activations = []unary{
	{name: "relu", inPlace: true, formula: activation(driver.Relu, 0, 0), gradient: gradRelu},
	{name: "relu6", gradient: gradRelu6, formula: activation(driver.Clip, 0, 6), legacy: []declare.Legacy{
		{Type: "relu6", Import: importRelu6, Defaults: ir.Attrs{"threshold": ir.Float32(6)}},
		{Type: "soft_relu", Import: importSoftRelu, Defaults: ir.Attrs{"threshold": ir.Float32(40)}},
	}},
	{
		name: "hardtanh", attrs: "float t_min = 0, float t_max = 24", inPlace: true, legacy: was("brelu"),
		formula:  withAttrs(func(in *op.Args, x term) term { return x.activate(driver.Clip, in.Float("t_min"), in.Float("t_max")) }),
		gradient: gradHardtanh,
	},
	{
		name: "leaky_relu", attrs: "float negative_slope = 0.02", inPlace: true,
		legacy:   []declare.Legacy{{Type: "leaky_relu", Names: op.Names{"negative_slope": "alpha"}}},
		formula:  withAttrs(func(in *op.Args, x term) term { return x.activate(driver.LeakyRelu, in.Float("negative_slope"), 0) }),
		gradient: gradLeakyRelu,
	},
	{
		name: "hardsigmoid", attrs: "float slope = 0.2, float offset = 0.5", legacy: was("hard_sigmoid"),
		formula: withAttrs(func(in *op.Args, x term) term {
			return x.activate(driver.HardSigmoid, in.Float("slope"), in.Float("offset"))
		}),
		gradient: gradHardsigmoid,
	},
	// Paddle 2.6.2 ignores the threshold, scale and offset of older files.
	{name: "hardswish", legacy: was("hard_swish"), formula: activation(driver.HardSwish, 1.0/6, 0.5), gradient: gradHardswish},
	{name: "sigmoid", primitive: true, gradient: gradSigmoid, inPlace: true, dtype: toFloat, formula: activation(driver.Sigmoid, 0, 0), complex: logistic},
	{name: "silu", gradient: gradSilu, inPlace: true, formula: of1(term.swish), complex: func(z complex128) complex128 { return z * logistic(z) }},
	{name: "swish", gradient: gradSilu, formula: of1(term.swish), legacy: []declare.Legacy{
		{Type: "swish", Import: importSwish, Defaults: ir.Attrs{"beta": ir.Float32(1)}},
	}},
	{name: "gelu", gradient: gradGelu, attrs: "bool approximate = false", formula: withAttrs(func(in *op.Args, x term) term {
		if in.Bool("approximate") {
			return x.activate(driver.GeluTanh, 0, 0)
		}
		return x.activate(driver.Gelu, 0, 0)
	})},
	{name: "elu", gradient: gradElu, decompose: decomposeElu, attrs: "float alpha = 1", inPlace: true, formula: withAttrs(func(in *op.Args, x term) term {
		return exponentialBelowZero(x, x, in.Float("alpha"))
	})},
	{name: "celu", gradient: gradCelu, decompose: decomposeCelu, attrs: "float alpha = 1", formula: withAttrs(func(in *op.Args, x term) term {
		return exponentialBelowZero(x, x.times(1/in.Float("alpha")), in.Float("alpha"))
	})},
	{
		name: "selu", decompose: decomposeSelu, attrs: "float scale = 1.0507009873554805, float alpha = 1.6732632423543772",
		formula: withAttrs(func(in *op.Args, x term) term {
			return exponentialBelowZero(x, x, in.Float("alpha")).times(in.Float("scale"))
		}),
		gradient: gradSelu,
	},
	{name: "softplus", gradient: gradSoftplus, decompose: decomposeSoftplus, attrs: "float beta = 1, float threshold = 20", formula: withAttrs(func(in *op.Args, x term) term {
		beta := in.Float("beta")
		scaled := x.times(beta)
		return scaled.above(in.Float("threshold")).choose(x, softplus(scaled).times(1/beta))
	})},
	{
		name: "mish", decompose: decomposeMish, attrs: "float lambda = 20", legacy: []declare.Legacy{{Type: "mish", Names: op.Names{"lambda": "threshold"}}},
		formula: withAttrs(func(in *op.Args, x term) term {
			const saturated = 20 // from where tanh is 1 in any precision, with softplus or without
			if in.Float("lambda") < saturated {
				return x.mul(x.above(in.Float("lambda")).choose(x, softplus(x)).tanh())
			}
			e := x.min(x.number(saturated)).exp()
			n := e.mul(e.plus(2))
			return x.mul(n.div(n.plus(2)))
		}),
		gradient: gradMish,
	},
	{name: "logsigmoid", gradient: gradLogsigmoid, formula: of1(func(x term) term {
		shift := x.neg().max(x.number(0))
		return shift.neg().exp().add(x.neg().sub(shift).exp()).log().add(shift).neg()
	})},
	{name: "softsign", formula: of1(func(x term) term { return x.div(x.abs().plus(1)) }), gradient: gradSoftsign},
	{name: "tanh_shrink", formula: of1(func(x term) term { return x.sub(x.tanh()) }), gradient: gradTanhShrink},
	{name: "stanh", gradient: gradStanh, attrs: "float scale_a = 0.67, float scale_b = 1.7159", formula: withAttrs(func(in *op.Args, x term) term {
		return x.times(in.Float("scale_a")).tanh().times(in.Float("scale_b"))
	})},
	{name: "hardshrink", gradient: gradHardshrink, attrs: "float threshold = 0.5", legacy: hardShrinkLegacy, formula: withAttrs(func(in *op.Args, x term) term {
		return x.abs().below(in.Float("threshold")).choose(x.number(0), x)
	})},
	// Paddle multiplies by masks in the next two, so an infinity on the masked side gives NaN.
	{
		name: "softshrink", attrs: "float threshold = 0.5",
		legacy: []declare.Legacy{{Type: "softshrink", Names: op.Names{"threshold": "lambda"}}},
		formula: withAttrs(func(in *op.Args, x term) term {
			t := in.Float("threshold")
			return x.above(t).mul(x.plus(-t)).add(x.below(-t).mul(x.plus(t)))
		}),
		gradient: gradSoftshrink,
	},
	{
		name: "thresholded_relu", attrs: "float threshold = 1, float value = 0", inPlace: true,
		formula: withAttrs(func(in *op.Args, x term) term {
			passes := x.above(in.Float("threshold"))
			return passes.mul(x).add(passes.not().times(in.Float("value")))
		}),
		gradient: gradThresholdedRelu,
	},
	{name: "logit", primitive: true, gradient: gradLogit, attrs: "float eps = 1e-6", inPlace: true, formula: withAttrs(func(in *op.Args, x term) term {
		if eps := in.Float("eps"); eps != 0 {
			x = x.activate(driver.Clip, eps, 1-eps)
		}
		return x.div(x.number(1).sub(x)).log()
	})},
}

func activation(kind driver.ActivationKind, alpha, beta float64) formula {
	return of1(func(x term) term { return x.activate(kind, alpha, beta) })
}

func logistic(z complex128) complex128 { return 1 / (1 + cmplx.Exp(-z)) }

func softplus(x term) term { return x.exp().plus(1).log() }

func exponentialBelowZero(x, exponent term, alpha float64) term {
	return x.above(0).choose(x, exponent.exp().plus(-1).times(alpha))
}

// The older files have attributes for what are now constants.

func importRelu6(m *legacy.Import) {
	if limit := m.Float("threshold"); limit != 6 {
		m.SetOutput("Out", m.B.Value("hardtanh", m.Input("X"), 0, limit))
	}
}

func importSwish(m *legacy.Import) {
	if x, beta := m.Input("X"), m.Float("beta"); beta != 1 {
		m.SetOutput("Out", m.B.Value("multiply", x, m.B.Value("sigmoid", m.B.Value("scale", x, beta))))
	}
}

func importSoftRelu(m *legacy.Import) {
	limit := m.Float("threshold")
	m.SetOutput("Out", m.B.Value("log1p", m.B.Value("exp", m.B.Value("hardtanh", m.Input("X"), -limit, limit))))
}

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

var gradHardswish = slope(func(at point) prim.Term {
	return at.x.Map("abs").Below(3).Mul(at.x).Add(at.x.Plus(3).Map("hardtanh", 0, 6)).Times(1.0 / 6)
})

var gradSilu = slope(func(at point) prim.Term {
	gate := at.x.Map("sigmoid")
	return gate.Mul(at.x.Mul(gate.From(1)).Plus(1))
})

var gradGelu = slope(func(at point) prim.Term {
	const root2OverPi, cubic = math.Sqrt2 / math.SqrtPi, 0.044715
	x := at.x
	if !at.Bool("approximate") {
		density := x.Square().Times(-0.5).Map("exp").Times(root2OverPi)
		return x.Times(1 / math.Sqrt2).Map("erf").Plus(1).Add(x.Mul(density)).Times(0.5)
	}
	t := x.Square().Times(cubic).Plus(1).Mul(x).Times(root2OverPi).Map("tanh")
	inner := x.Square().Times(3 * cubic).Plus(1).Times(root2OverPi)
	return t.Square().From(1).Mul(inner).Mul(x).Add(t).Plus(1).Times(0.5)
})

var gradSelu = slope(func(at point) prim.Term {
	return unitSlope(at.y, at.Float("scale"), at.y.Plus(at.Float("scale")*at.Float("alpha")))
})

var gradSoftplus = slope(func(at point) prim.Term {
	scaled := at.x.Times(at.Float("beta"))
	return scaled.Map("sigmoid").Unless(scaled.Is("greater_than", at.Float("threshold")), 1)
})

var gradMish = slope(func(at point) prim.Term {
	t := at.x.Map("softplus", 1, at.Float("lambda")).Map("tanh")
	return t.Square().From(1).Mul(at.x).Mul(at.x.Map("sigmoid")).Add(t)
})

var gradStanh = slope(func(at point) prim.Term {
	a := at.Float("scale_a")
	return at.x.Times(a).Map("tanh").Square().From(1).Times(a * at.Float("scale_b"))
})

var gradLogit = slope(func(at point) prim.Term {
	eps := at.Float("eps")
	outside := at.x.Is("less_than", eps).Zip("logical_or", at.x.Is("greater_than", 1-eps))
	return at.x.Mul(at.x.From(1)).Reciprocal().Unless(outside, 0)
})

// hardShrinkLegacy moves the threshold to the next float: Paddle 3 keeps an x that equals it, and Paddle 2 does not.
var hardShrinkLegacy = []declare.Legacy{{
	Type: "hard_shrink", Defaults: ir.Attrs{"threshold": ir.Float32(0.5)},
	Import: func(m *legacy.Import) {
		m.Args["threshold"] = ir.Float32(math.Nextafter32(float32(m.Float("threshold")), math.MaxFloat32))
	},
	Export: func(in *op.Args, m *legacy.Export) {
		m.Attrs["threshold"] = ir.Float32(math.Nextafter32(float32(in.Float("threshold")), 0))
	},
}}
