package lowering

import (
	"slices"

	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// Where writes x where the condition holds, and y elsewhere. All three are broadcast to out.
func (l *Call) Where(out, condition, x, y driver.Tensor) {
	if out.DType == tensor.Complex128 {
		parts := func(t driver.Tensor, count int) driver.Tensor {
			return driver.Tensor{Buffer: t.Buffer, DType: tensor.Float64, Shape: slices.Concat(t.Shape, []int{count})}
		}
		out, condition, x, y = parts(out, 2), parts(condition, 1), parts(x, 2), parts(y, 2)
	}
	rank := len(out.Shape)
	l.Emit(&driver.Where{
		DType: out.DType, Shape: out.Shape, Condition: condition.Broadcast(rank), X: x.Broadcast(rank), Y: y.Broadcast(rank), Out: out.Dense(),
	})
}

// Integer writes a function of x and y, which are converted and broadcast to out. It returns out.
func (l *Call) Integer(out driver.Tensor, f driver.IntegerOp, x, y driver.Tensor) driver.Tensor {
	x, y = l.Cast(x, out.DType), l.Cast(y, out.DType)
	rank := len(out.Shape)
	l.Emit(&driver.Integer{DType: out.DType, Op: f, Shape: out.Shape, X: x.Broadcast(rank), Y: y.Broadcast(rank), Out: out.Dense()})
	return out
}

// Compare writes how x compares with y, which have one dtype and are broadcast to out.
func (l *Call) Compare(out driver.Tensor, results [3]bool, x, y driver.Tensor) {
	rank := len(out.Shape)
	l.Emit(&driver.Compare{DType: x.DType, Shape: out.Shape, Results: results, X: x.Broadcast(rank), Y: y.Broadcast(rank), Out: out.Dense()})
}
