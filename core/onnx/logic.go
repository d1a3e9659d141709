package onnx

import (
	"math"

	"github.com/pir/pir/core/tensor"
)

var logicRules = map[string]rule{
	"equal": comparison(value.equal), "not_equal": comparison(func(x value, y any) value { return x.equal(y).not() }),
	"less_than": comparison(value.less), "less_equal": comparison(value.atMost),
	"greater_than": comparison(value.greater), "greater_equal": comparison(value.atLeast),
	"equal_all": one(equalAll), "isclose": one(isClose),
	"allclose": one(func(c *call) value { return allSet(isClose(c)) }),

	"isnan":    predicate(value.isNaN),
	"isinf":    predicate(value.isInf),
	"isfinite": predicate(func(x value) value { return x.abs().less(math.Inf(1)) }),

	"logical_and": logical("And"), "logical_or": logical("Or"), "logical_xor": logical("Xor"), "logical_not": logical("Not"),
	"bitwise_and": bitwise("And"), "bitwise_or": bitwise("Or"), "bitwise_xor": bitwise("Xor"), "bitwise_not": bitwise("Not"),

	"where": one(func(c *call) value { return c.promoted("x").where(c.in("condition").as(tensor.Bool), c.promoted("y")) }),
}

// comparable returns x and y in one dtype.
func (c *call) comparable() (x, y value) {
	x, y = c.in("x"), c.in("y")
	dtype := max(x.dtype, y.dtype)
	return x.as(dtype).wide(), y.as(dtype).wide()
}

func comparison(compare func(x value, y any) value) rule {
	return one(func(c *call) value {
		x, y := c.comparable()
		return compare(x, y)
	})
}

func predicate(holds func(x value) value) rule {
	return one(func(c *call) value { return holds(c.x().float()) })
}

func logical(kind string) rule {
	return one(func(c *call) value {
		if c.Schema.Param("y") == nil {
			return c.x().as(tensor.Bool).op(kind)
		}
		return c.x().as(tensor.Bool).op(kind, c.in("y").as(tensor.Bool))
	})
}

func bitwise(kind string) rule {
	return func(c *call) []value {
		switch {
		case c.out().DType == tensor.Bool:
			return logical(kind)(c)
		case c.Schema.Param("y") == nil:
			return []value{c.promoted("x").from(-1)}
		}
		c.need(18)
		return []value{c.promoted("x").op("Bitwise"+kind, c.promoted("y"))}
	}
}

func allSet(flags value) value { return flags.not().as(tensor.Int64).flat().sum(0).equal(0) }

func equalAll(c *call) value {
	x, y := c.comparable()
	differ := func() []value { return []value{c.constant(tensor.Scalar(false))} }
	if !x.shape.Admits(y.shape) && !y.shape.Admits(x.shape) && (x.rank() != y.rank() || x.shape.Known() && y.shape.Known()) {
		return differ()[0]
	}
	return c.branch(allSet(x.sizes().equal(y.sizes())), func() []value { return []value{allSet(x.equal(y))} }, differ)[0]
}

func isClose(c *call) value {
	x, y := c.in("x").as(tensor.Float64), c.in("y").as(tensor.Float64)
	near := x.equal(y).or(x.sub(y).abs().atMost(y.abs().mul(c.number("rtol", x.dtype)).add(c.number("atol", x.dtype))))
	if c.Bool("equal_nan") {
		return near.or(x.isNaN().and(y.isNaN()))
	}
	return near
}
