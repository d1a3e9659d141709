package cpu

import (
	"math"
	"slices"

	"github.com/pir/pir/core/internal/kernel"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

func (d *Device) prepareArgReduce(step *driver.Reduce) (driver.Task, error) {
	switch step.DType {
	case tensor.Float32:
		return argReduceTask(d, *step, &kernel.LoopsOf[float32]().Reducers), nil
	case tensor.Float64:
		return argReduceTask(d, *step, &kernel.LoopsOf[float64]().Reducers), nil
	case tensor.Int64:
		return argReduceTask(d, *step, &kernel.IntReducers), nil
	default:
		return nil, unsupported(step, step.DType)
	}
}

func argReduceTask[T kernel.Real](d *Device, step driver.Reduce, all *kernel.Reducers[T]) *task {
	extreme := &all.Minimum
	if step.Reduction == driver.ArgMax {
		extreme = &all.Maximum
	}
	s, worst := newStrips(step.Axis, stripWidth), extreme.Row(nil)
	run := func(frame *driver.Frame, scratch []byte, first, end int) {
		x, out := buffer[T](frame, step.X), buffer[int64](frame, step.Out)
		for strip := first; strip < end; strip++ {
			outer, column, width := s.locate(strip)
			source, dst := x[min(len(x), outer*s.Extent*s.Inner+column):], out[outer*s.Inner+column:][:width]
			if s.Inner == 1 {
				if position, ok := findInRow(extreme, source[:s.Extent]); ok {
					dst[0] = int64(position)
					continue
				}
			}
			best := elements[T](scratch)[:width]
			kernel.Fill(best, worst)
			kernel.ArgColumns(dst, best, source, s.Extent, s.Inner, step.Reduction == driver.ArgMax)
		}
	}
	return d.newTask(0, s.width*sizeOf[T](), inParts(s.count(), max(1, s.Extent)*s.width, run))
}

// findInRow finds the extreme value block by block, with vectors, and searches only the first block that has it.
// It gives up on a NaN, which hides the other values of its block.
func findInRow[T kernel.Real](extreme *kernel.Reducer[T], row []T) (position int, ok bool) {
	const blockLength = 256
	best, start := extreme.Row(nil), 0
	for at := 0; at < len(row); at += blockLength {
		value := extreme.Join(best, extreme.Row(row[at:min(len(row), at+blockLength)]))
		if math.IsNaN(float64(value)) {
			return 0, false
		}
		if value != best {
			best, start = value, at
		}
	}
	return start + slices.Index(row[start:], best), len(row) > 0
}
