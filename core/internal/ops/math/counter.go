package math

import (
	"errors"

	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// maxCounters is the most elements for which calling a host kernel costs more than its work.
const maxCounters = 256

// counting returns the kernel that lowers an op on a few integers or truth values, such as a loop's counter and
// condition. Build gets a function that adds a step, and returns its result.
func counting(dtypes tensor.DTypes, build func(l *lowering.Call, apply integerStep) driver.Tensor) op.Kernel {
	return lowering.Kernel(dtypes, func(l *lowering.Call) error {
		shape := l.ResultType("out").Shape
		for _, name := range lowering.TensorOperands(l.Args) {
			if !dtypes.Has(l.DType(name)) || shape.Len() > maxCounters {
				return errors.ErrUnsupported
			}
		}
		l.Forward("out", build(l, func(f driver.IntegerOp, x, y driver.Tensor) driver.Tensor {
			x, y = l.Cast(x, tensor.Int64), l.Cast(y, tensor.Int64)
			out := l.Temp(tensor.Int64, shape)
			l.Emit(&driver.Integer{Op: f, Shape: shape, X: x.Broadcast(len(shape)), Y: y.Broadcast(len(shape)), Out: out.Dense()})
			return out
		}))
		return nil
	})
}

type integerStep func(f driver.IntegerOp, x, y driver.Tensor) driver.Tensor

func countingPairs(dtypes tensor.DTypes, f driver.IntegerOp) op.Kernel {
	return counting(dtypes, func(l *lowering.Call, apply integerStep) driver.Tensor { return apply(f, l.In("x"), l.In("y")) })
}

var countingNot = counting(tensor.Bools, func(l *lowering.Call, apply integerStep) driver.Tensor {
	return apply(driver.IntXor, l.In("x"), l.Constant(tensor.Scalar[int64](1)))
})

var countingScale = counting(tensor.Ints, func(l *lowering.Call, apply integerStep) driver.Tensor {
	f, x := affine[int64](l.Args), l.In("x")
	if factor := f(1) - f(0); factor != 1 {
		x = apply(driver.IntMul, x, l.Constant(tensor.Scalar(factor)))
	}
	return apply(driver.IntAdd, x, l.Constant(tensor.Scalar(f(0))))
})
