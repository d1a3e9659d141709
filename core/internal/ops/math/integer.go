package math

import (
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// integerPairs returns the kernel that lowers a function of x and y to an integer step.
func integerPairs(dtypes tensor.DTypes, f driver.IntegerOp) op.Kernel {
	return lowering.Kernel(dtypes, func(l *lowering.Call) error {
		l.Integer(integerOut(l, f), f, l.In("x"), l.In("y"))
		return nil
	})
}

// integerOut returns the result, in a dtype for which a step has the function.
func integerOut(l *lowering.Call, f driver.IntegerOp) driver.Tensor {
	dtype := l.ResultType("out").DType
	if bitwise := f == driver.IntAnd || f == driver.IntOr || f == driver.IntXor; dtype != tensor.Bool || !bitwise {
		dtype = lowering.NumberType(dtype)
	}
	return l.OutAs("out", dtype)
}

// integerConstant returns a number in the dtype of a tensor.
func integerConstant(l *lowering.Call, like driver.Tensor, value int64) driver.Tensor {
	return l.Constant(tensor.Scalar(value).As(like.DType))
}

// complementing returns the kernel that flips every bit of x, once that has the result's dtype.
func complementing(dtypes tensor.DTypes) op.Kernel {
	return lowering.Kernel(dtypes, func(l *lowering.Call) error {
		out := integerOut(l, driver.IntXor)
		l.Integer(out, driver.IntXor, l.In("x"), integerConstant(l, out, -1))
		return nil
	})
}

var integerScale = lowering.Kernel(integers, func(l *lowering.Call) error {
	f, x, out := affine[int64](l.Args), l.In("x"), integerOut(l, driver.IntAdd)
	factor, bias := f(1)-f(0), f(0)
	if bias == 0 {
		l.Integer(out, driver.IntMul, x, integerConstant(l, out, factor))
		return nil
	}
	if factor != 1 {
		x = l.Integer(l.Temp(out.DType, out.Shape), driver.IntMul, x, integerConstant(l, out, factor))
	}
	l.Integer(out, driver.IntAdd, x, integerConstant(l, out, bias))
	return nil
})
