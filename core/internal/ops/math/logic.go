package math

import (
	"math"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/internal/symbolic/dim"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

var unaryLogic = []unary{
	{name: "logical_not", sizes: notSize, primitive: true, inPlace: true, dtype: toBool, kernels: []op.Kernel{complementing(tensor.AllDTypes)}},
	{name: "bitwise_not", primitive: true, inPlace: true, kernels: []op.Kernel{complementing(integers)}},
	classifier("isnan", math.IsNaN, either),
	classifier("isinf", func(x float64) bool { return math.IsInf(x, 0) }, either),
	classifier("isfinite", func(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }, both),
}

var binaryLogic = []binary{
	logical("logical_and", driver.IntAnd, dim.And),
	logical("logical_or", driver.IntOr, dim.Or),
	logical("logical_xor", driver.IntXor, func(c ...dim.Expr) dim.Expr { return dim.Not(dim.Eq(c[0], c[1])) }),
	{name: "bitwise_and", step: driver.IntAnd, primitive: true, inPlace: true},
	{name: "bitwise_or", step: driver.IntOr, primitive: true, inPlace: true},
	{name: "bitwise_xor", step: driver.IntXor, primitive: true, inPlace: true},
}

func both(x, y bool) bool   { return x && y }
func either(x, y bool) bool { return x || y }

func logical(name string, f driver.IntegerOp, connect func(...dim.Expr) dim.Expr) binary {
	kernels := []op.Kernel{integerPairs(tensor.Bools, f)}
	sizes := func(x, y symbolic.Number) symbolic.Number { return symbolic.Whole(connect(x.Truth(), y.Truth())) }
	return binary{name: name, commutative: true, primitive: true, inPlace: true, infer: broadcasting(toBool), kernels: kernels, sizes: sizes}
}

func notSize(x symbolic.Number) symbolic.Number { return symbolic.Whole(dim.Not(x.Truth())) }

// classifier returns the row of a test on a number. join makes one answer of those for a complex number's parts.
func classifier(name string, test func(float64) bool, join func(x, y bool) bool) unary {
	return unary{name: name, primitive: true, legacy: was(name + "_v2"), dtype: toBool, kernels: []op.Kernel{
		each(tensor.Reals|tensor.Bools, test),
		each(tensor.Complexes, func(z complex128) bool { return join(test(real(z)), test(imag(z))) }),
	}}
}

// A negative count is a huge one, and shifts every bit out.
var shifts = []declare.Op{
	shift("bitwise_left_shift", func(x int64, count uint64, _ bool, _ int) int64 { return x << count }),
	shift("bitwise_right_shift", func(x int64, count uint64, arithmetic bool, bits int) int64 {
		if arithmetic {
			return x >> count
		}
		return int64(uint64(x) & (1<<bits - 1) >> count)
	}),
}

func shift(name string, f func(x int64, count uint64, arithmetic bool, bits int) int64) declare.Op {
	def := rowDef(name, "Tensor x, Tensor y", "bool is_arithmetic = true", noLegacy, true)
	def.InferMeta = broadcasting(nil)
	def.Kernels = []op.Kernel{op.OnHost(tensor.Ints, func(c *op.Call) error {
		arithmetic, bits := c.Bool("is_arithmetic"), 8*c.DType("x").Size()
		return map2(c, func(x, y int64) int64 { return f(x, uint64(y), arithmetic, bits) })
	})}
	return def
}
