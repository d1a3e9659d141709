package math

import (
	"math"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/internal/symbolic/dim"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

var unaryLogic = []unary{
	{name: "logical_not", sizes: notSize, primitive: true, inPlace: true, dtype: toBool, kernels: []op.Kernel{complementing(tensor.AllDTypes)}},
	{name: "bitwise_not", primitive: true, inPlace: true, kernels: []op.Kernel{complementing(integers)}},
	classifier("isnan", unordered, "logical_or"),
	classifier("isinf", same, "logical_or"),
	classifier("isfinite", less, "logical_and"),
}

var binaryLogic = []binary{
	logical("logical_and", driver.IntAnd, dim.And),
	logical("logical_or", driver.IntOr, dim.Or),
	logical("logical_xor", driver.IntXor, func(c ...dim.Expr) dim.Expr { return dim.Not(dim.Eq(c[0], c[1])) }),
	{name: "bitwise_and", step: driver.IntAnd, primitive: true, inPlace: true},
	{name: "bitwise_or", step: driver.IntOr, primitive: true, inPlace: true},
	{name: "bitwise_xor", step: driver.IntXor, primitive: true, inPlace: true},
}

func logical(name string, f driver.IntegerOp, connect func(...dim.Expr) dim.Expr) binary {
	kernels := []op.Kernel{integerPairs(tensor.Bools, f)}
	sizes := func(x, y symbolic.Number) symbolic.Number { return symbolic.Whole(connect(x.Truth(), y.Truth())) }
	return binary{name: name, commutative: true, primitive: true, inPlace: true, infer: broadcasting(toBool), kernels: kernels, sizes: sizes}
}

func notSize(x symbolic.Number) symbolic.Number { return symbolic.Whole(dim.Not(x.Truth())) }

// classifier returns the row of a test on how a number's size compares with infinity. The op join makes one answer of
// those for a complex number's parts.
func classifier(name string, wanted outcome, join string) unary {
	lower := func(l *lowering.Call) error {
		dtype := max(lowering.ComputeType(l.DType("x")), tensor.Float32)
		x, out := l.InAs("x", dtype), l.Out("out")
		y, results := x, [3]bool{true, false, true}
		if wanted != unordered {
			x = l.Compute(l.Temp(dtype, x.Shape), func(e *driver.Expr, x []driver.Term) { e.Apply(driver.Abs, x...) }, x)
			y, results = l.Constant(tensor.Scalar(math.Inf(1)).As(dtype)), wanted.results()
		}
		l.Compare(out, results, x, y)
		return nil
	}
	return unary{name: name, primitive: true, legacy: was(name + "_v2"), dtype: toBool, kernels: []op.Kernel{
		lowering.Kernel(tensor.Reals|tensor.Bools, lower),
		op.OnHost(tensor.Complexes, func(c *op.Call) error {
			c.Set("out", c.Eval(join, c.Eval(name, c.Eval("real", c.Tensor("x"))), c.Eval(name, c.Eval("imag", c.Tensor("x")))))
			return nil
		}),
	}}
}

var shifts = []declare.Op{shift("bitwise_left_shift", true), shift("bitwise_right_shift", false)}

func shift(name string, left bool) declare.Op {
	def := rowDef(name, "Tensor x, Tensor y", "bool is_arithmetic = true", noLegacy, true)
	def.InferMeta, def.KernelKey = broadcasting(nil), "out"
	def.Kernels = []op.Kernel{
		op.OnHost(tensor.Only(tensor.Int64), func(c *op.Call) error { return runShift[int64](c, left) }),
		op.OnHost(tensor.Ints, func(c *op.Call) error { return runShift[int32](c, left) }),
	}
	return def
}

// runShift takes a negative count for a huge one, which shifts every bit out.
func runShift[T int32 | int64](c *op.Call, left bool) error {
	shape, arithmetic, own := c.ResultType("out").Shape, c.Bool("is_arithmetic"), uint64(1)<<(8*c.DType("x").Size())-1
	x, y, out := spread[T](c, "x", shape), spread[T](c, "y", shape), op.Out[T](c, "out")
	c.For(len(out), 1, func(start, end int) {
		x, y, out, left, arithmetic := x[start:end], y[start:end], out[start:end], left, arithmetic
		for i, count := range y {
			switch {
			case left:
				out[i] = x[i] << uint64(count)
			case arithmetic:
				out[i] = x[i] >> uint64(count)
			default:
				out[i] = T(uint64(x[i]) & own >> uint64(count))
			}
		}
	})
	return nil
}
