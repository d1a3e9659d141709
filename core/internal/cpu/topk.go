package cpu

import (
	"github.com/pir/pir/core/internal/abort"
	"github.com/pir/pir/core/internal/kernel"
	"github.com/pir/pir/core/internal/kernel/order"
	"github.com/pir/pir/core/internal/parallel"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

func (d *Backend) prepareTopK(step *driver.TopK) (driver.Task, error) {
	switch step.DType {
	case tensor.Float32:
		return topKTask[float32](d, *step), nil
	case tensor.Float64:
		return topKTask[float64](d, *step), nil
	case tensor.Int32:
		return topKTask[int32](d, *step), nil
	case tensor.Int64:
		return topKTask[int64](d, *step), nil
	default:
		return nil, unsupported(step, step.DType)
	}
}

func topKTask[T kernel.Float | int32 | int64](d *Backend, step driver.TopK) driver.Task {
	if step.K == 0 {
		return d.newTask(0, 0)
	}
	return d.newTask(0, step.Extent*sizeOf[order.Entry](), inParts(step.Outer*step.Inner, step.Extent, func(frame *driver.Frame, scratch []byte, first, end int) {
		x, values, indices := buffer[T](frame, step.X), buffer[T](frame, step.Values), buffer[int64](frame, step.Indices)
		lane, meter := elements[order.Entry](scratch)[:step.Extent], parallel.Meter{Context: frame.Context}
		// The meter ends a long lane once the run is cancelled, which the task then sees for itself.
		defer abort.Absorb()
		for i := first; i < end; i++ {
			outer, inner := i/step.Inner, i%step.Inner
			source, at := x[outer*step.Extent*step.Inner+inner:], outer*step.K*step.Inner+inner
			order.Load(&meter, lane, source, step.Inner, !step.Smallest)
			for _, e := range order.Smallest(&meter, lane, step.K, step.Sorted) {
				values[at], indices[at] = source[e.Position*step.Inner], int64(e.Position)
				at += step.Inner
			}
		}
	}))
}
