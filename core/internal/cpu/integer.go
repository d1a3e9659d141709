package cpu

import (
	"slices"

	"github.com/pir/pir/core/internal/kernel"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

func (d *Backend) prepareInteger(step *driver.Integer) (driver.Task, error) {
	var loop func(frame *driver.Frame, runs zipRuns)
	switch f, size := step.Op, step.DType.Size(); {
	case (f == driver.IntAnd || f == driver.IntOr || f == driver.IntXor) && size > 0:
		loop = func(_ *driver.Frame, runs zipRuns) { bitwise(d.set, f, runs[0], runs[1], runs[2]) }
	case step.DType == tensor.Int32:
		loop = integerLoop(f, d.set.Words)
	case step.DType == tensor.Int64:
		loop = integerLoop(f, kernel.Integers[int64])
	default:
		return nil, unsupported(step, step.DType)
	}
	size := step.DType.Size()
	private, work := d.zip(step.Shape, loop, zipOperand{step.Out, size}, zipOperand{step.X, size}, zipOperand{step.Y, size})
	if step.Op.Divides() {
		return d.newCheckedTask(private, work, func(*driver.Frame) error { return driver.ErrDivisionByZero }), nil
	}
	return d.newTask(0, private, work), nil
}

func integerLoop[T int32 | int64](f driver.IntegerOp, apply func(f driver.IntegerOp, dst, x, y []T)) func(*driver.Frame, zipRuns) {
	return func(frame *driver.Frame, runs zipRuns) {
		y := elements[T](runs[2])
		if f.Divides() && slices.Contains(y, 0) {
			failed(frame).Store(true)
			return
		}
		apply(f, elements[T](runs[0]), elements[T](runs[1]), y)
	}
}

// bitwise works on words, whatever the elements are.
func bitwise(set kernel.Set, f driver.IntegerOp, dst, x, y []byte) {
	set.Words(f, elements[int32](dst), elements[int32](x), elements[int32](y))
	for i := len(dst) &^ 3; i < len(dst); i++ {
		dst[i] = byte(f.Of(int64(x[i]), int64(y[i])))
	}
}

func (d *Backend) prepareCompare(step *driver.Compare) (driver.Task, error) {
	var loop func(*driver.Frame, zipRuns)
	switch step.DType {
	case tensor.Float32:
		loop = compareLoop[float32](d.set, step.Results)
	case tensor.Float64:
		loop = compareLoop[float64](d.set, step.Results)
	case tensor.Int32:
		loop = compareLoop[int32](d.set, step.Results)
	case tensor.Int64:
		loop = compareLoop[int64](d.set, step.Results)
	default:
		return nil, unsupported(step, step.DType)
	}
	size := step.DType.Size()
	private, work := d.zip(step.Shape, loop, zipOperand{step.Out, 1}, zipOperand{step.X, size}, zipOperand{step.Y, size})
	return d.newTask(0, private, work), nil
}

func compareLoop[T kernel.Float | int32 | int64](set kernel.Set, results [3]bool) func(*driver.Frame, zipRuns) {
	return func(_ *driver.Frame, runs zipRuns) {
		kernel.Compare[T](set, results, elements[bool](runs[0]), runs[1], runs[2])
	}
}

func (d *Backend) prepareWhere(step *driver.Where) (driver.Task, error) {
	size := step.DType.Size()
	if size == 0 || size > sizeOf[uint64]() {
		return nil, unsupported(step, step.DType)
	}
	loop := func(_ *driver.Frame, runs zipRuns) { d.set.Where(size, runs[0], runs[1], runs[2], runs[3]) }
	private, work := d.zip(step.Shape, loop, zipOperand{step.Out, size}, zipOperand{step.Condition, 1}, zipOperand{step.X, size}, zipOperand{step.Y, size})
	return d.newTask(0, private, work), nil
}
