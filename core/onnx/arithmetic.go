package onnx

import (
	"math"

	"github.com/pir/pir/core/tensor"
)

var arithmeticRules = map[string]rule{
	"add": binary(func(x, y value) value { return x.add(y) }), "subtract": binary(func(x, y value) value { return x.sub(y) }),
	"multiply": binary(func(x, y value) value { return x.mul(y) }), "divide": binary(func(x, y value) value { return x.div(y) }),
	"maximum": binary(func(x, y value) value { return x.max(y) }), "minimum": binary(func(x, y value) value { return x.min(y) }),
	"fmax": binary(skippingNaN("Max")), "fmin": binary(skippingNaN("Min")),
	"floor_divide": binary(floorDivide), "remainder": binary(remainder), "elementwise_pow": binary(power),
	"atan2": binary(atan2), "copysign": binary(func(x, y value) value { return x.abs().unless(signBit(y), x.abs().neg()) }),
	"pow":   one(func(c *call) value { return power(c.promoted("x"), c.number("y", c.promoted("x").dtype)) }),
	"scale": one(scale),
	"clip":  one(clip),
	"cast":  one(func(c *call) value { return c.x() }), "legacy.cast": one(truncatingCast),

	"abs": unary(value.abs), "sign": unary(sign), "exp": twin("Exp"), "log": twin("Log"), "sqrt": twin("Sqrt"), "erf": twin("Erf"),
	"sin": twin("Sin"), "cos": twin("Cos"), "tan": twin("Tan"), "asin": twin("Asin"), "acos": twin("Acos"), "atan": twin("Atan"),
	"sinh": twin("Sinh"), "cosh": twin("Cosh"), "tanh": twin("Tanh"), "asinh": twin("Asinh"), "acosh": twin("Acosh"), "atanh": twin("Atanh"),
	"rsqrt": unary(func(x value) value { return x.op("Sqrt").op("Reciprocal") }),
	"log2":  unary(func(x value) value { return x.op("Log").div(math.Ln2) }),
	"log10": unary(func(x value) value { return x.op("Log").div(math.Ln10) }),
	"log1p": unary(log1p), "expm1": unary(expm1),
	"real": unary(func(x value) value { return x }), "conj": unary(func(x value) value { return x }),
	"angle": unary(func(x value) value { return x.operand(math.Pi).where(x.less(0), 0).unless(x.isNaN(), x) }),

	"floor": rounding(func(x value) value { return x.op("Floor") }), "ceil": rounding(func(x value) value { return x.op("Ceil") }),
	"rint": rounding(func(x value) value { return x.op("Round") }), "trunc": rounding(trunc), "round": one(round),
}

// promoted returns an operand in the dtype in which the op computes its result.
func (c *call) promoted(name string) value {
	dtype := c.out().DType
	if dtype == tensor.BFloat16 {
		dtype = tensor.Float32
	}
	return c.in(name).as(dtype).wide()
}

func unary(f func(x value) value) rule {
	return one(func(c *call) value { return f(c.promoted("x")) })
}

func binary(f func(x, y value) value) rule {
	return one(func(c *call) value { return f(c.promoted("x"), c.promoted("y")) })
}

// twin is the rule of a function of floats that ONNX has too.
func twin(kind string) rule { return unary(func(x value) value { return x.float().op(kind) }) }

func rounding(f func(x value) value) rule {
	return unary(func(x value) value {
		if !x.isFloat() {
			return x
		}
		return f(x)
	})
}

func trunc(x value) value { return x.op("Ceil").where(x.less(0), x.op("Floor")) }

func round(c *call) value {
	x, decimals := c.x(), c.Int("decimals")
	switch factor := math.Pow10(max(decimals, -decimals)); {
	case !x.isFloat():
		return x
	case decimals > 0:
		return x.mul(factor).op("Round").div(factor)
	case decimals < 0:
		return x.div(factor).op("Round").mul(factor)
	}
	return x.op("Round")
}

func sign(x value) value {
	if x.isFloat() {
		return x.op("Sign").unless(x.isNaN(), x)
	}
	return x.op("Sign")
}

// signBit is also true for a negative zero.
func signBit(x value) value { return x.less(0).or(x.operand(1).div(x).less(0)) }

// log1p corrects for the rounding of 1 + x, by Kahan's method.
func log1p(x value) value {
	sum := x.add(1)
	return sum.op("Log").mul(x.div(sum.sub(1))).unless(sum.equal(1).or(sum.equal(math.Inf(1))), x)
}

// expm1 uses the first terms of the series where the difference would cancel.
func expm1(x value) value {
	series := x.div(5).add(1).mul(x).div(4).add(1).mul(x).div(3).add(1).mul(x).div(2).add(1).mul(x)
	return series.where(x.abs().less(0.01), x.op("Exp").sub(1))
}

func skippingNaN(kind string) func(x, y value) value {
	return func(x, y value) value {
		if !x.isFloat() {
			return x.op(kind, y)
		}
		return x.op(kind, y).unless(x.isNaN(), y).unless(y.isNaN(), x)
	}
}

// remainder has the sign of y.
func remainder(x, y value) value {
	if !x.isFloat() {
		return x.mod(y)
	}
	left := x.op("Mod", y, attrs{"fmod": true})
	return left.add(y).where(opposed(left, y), left)
}

// opposed reports where a remainder is not zero, and has another sign than the divisor.
func opposed(left, y value) value { return left.equal(0).not().and(left.less(0).op("Xor", y.less(0))) }

func floorDivide(x, y value) value {
	if !x.isFloat() {
		quotient := x.div(y)
		return quotient.sub(opposed(x.sub(quotient.mul(y)), y).as(x.dtype))
	}
	left := x.op("Mod", y, attrs{"fmod": true})
	return x.sub(left).div(y).op("Round").sub(opposed(left, y).as(x.dtype)).unless(y.equal(0), x.div(y))
}

func power(x, y value) value { return x.op("Pow", y) }

// atan2 is the angle of the point whose ordinate is x, and whose abscissa is y.
func atan2(x, y value) value {
	ratio := x.div(y).abs().unless(x.equal(0).and(y.equal(0)), 0).unless(x.isInf().and(y.isInf()), 1)
	angle := ratio.op("Atan")
	angle = angle.unless(signBit(y), angle.from(math.Pi))
	return angle.unless(signBit(x), angle.neg())
}

func scale(c *call) value {
	x := c.x().wide()
	times := func(x value) value {
		if c.Known("scale") && c.Float("scale") == 1 {
			return x
		}
		return x.mul(c.number("scale", x.dtype))
	}
	switch bias := c.number("bias", x.dtype); {
	case c.Float("bias") == 0:
		return times(x)
	case c.Bool("bias_after_scale"):
		return times(x).add(bias)
	default:
		return times(x.add(bias))
	}
}

// clip leaves integers to the decomposition, since their bounds may lie outside their range.
func clip(c *call) value {
	x := c.x()
	if !x.isFloat() {
		decompose()
	}
	return x.op("Clip", c.number("min", x.dtype), c.number("max", x.dtype))
}

func truncatingCast(c *call) value {
	if tensor.Halves.Has(c.out().DType) {
		refuse("it truncates to %v, where ONNX rounds", c.out().DType)
	}
	return c.x()
}
