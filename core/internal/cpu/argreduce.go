package cpu

import (
	"math"
	"slices"

	"github.com/pir/pir/core/internal/kernel"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

func (d *Backend) prepareArgReduce(step *driver.Reduce) (driver.Task, error) {
	switch step.DType {
	case tensor.Float32:
		if step.Extent > 0 && (step.Inner > 1 && step.Extent <= kernel.MostLeaderRows || step.Inner == 1 && step.Extent < 2*searchBlock) {
			return d.leadersTask(step), nil
		}
		return argReduceTask(d, *step, &kernel.LoopsOf[float32](d.set).Reducers), nil
	case tensor.Float64:
		return argReduceTask(d, *step, &kernel.LoopsOf[float64](d.set).Reducers), nil
	case tensor.Int64:
		return argReduceTask(d, *step, &kernel.IntReducers), nil
	default:
		return nil, unsupported(step, step.DType)
	}
}

func extremeOf(step *driver.Reduce) driver.Reduction {
	if step.Reduction == driver.ArgMax {
		return driver.Maximum
	}
	return driver.Minimum
}

// leadersTask searches many lines at once, one in each lane. Lines that lie along rows are first turned into columns.
func (d *Backend) leadersTask(s *driver.Reduce) *task {
	const lines = 64
	extreme, strips := extremeOf(s), newStrips(s.Axis, lines)
	if s.Inner > 1 {
		return d.newTask(0, lines*floatSize, inParts(strips.count(), s.Extent*strips.width, func(frame *driver.Frame, work []byte, first, end int) {
			for strip := first; strip < end; strip++ {
				outer, column, width := strips.locate(strip)
				x, out := buffer[float32](frame, s.X)[outer*s.Extent*s.Inner+column:], buffer[int64](frame, s.Out)[outer*s.Inner+column:]
				d.set.Leaders(extreme, out[:width], x, s.Extent, s.Inner, elements[float32](work))
			}
		}))
	}
	scratch, transpose := (1+s.Extent)*lines*floatSize, kernel.LoopsOf[float32](d.set).Transpose
	return d.newTask(0, scratch, inParts(ceilDiv(s.Outer, lines), s.Extent*lines, func(frame *driver.Frame, scratch []byte, first, end int) {
		work, columns := elements[float32](scratch), elements[float32](scratch)[lines:]
		for line := first * lines; line < min(end*lines, s.Outer); line += lines {
			count := min(lines, s.Outer-line)
			transpose(columns, buffer[float32](frame, s.X)[line*s.Extent:], count, s.Extent, lines, s.Extent)
			d.set.Leaders(extreme, buffer[int64](frame, s.Out)[line:][:count], columns, s.Extent, lines, work)
		}
	}))
}

// searchBlock is the length of the blocks of a row whose extremes are found with vectors.
const searchBlock = 256

type argReducer[T kernel.Real] struct {
	strips
	reducers *kernel.Reducers[T]
	// extreme is Maximum or Minimum.
	extreme driver.Reduction
	x, out  driver.Buffer
}

func argReduceTask[T kernel.Real](d *Backend, step driver.Reduce, reducers *kernel.Reducers[T]) *task {
	a := &argReducer[T]{strips: newStrips(step.Axis, stripWidth), reducers: reducers, extreme: extremeOf(&step), x: step.X, out: step.Out}
	scratch := (a.width + a.Extent/searchBlock) * sizeOf[T]()
	return d.newTask(0, scratch, inParts(a.count(), max(1, a.Extent)*a.width, a.run))
}

func (a *argReducer[T]) run(frame *driver.Frame, scratch []byte, first, end int) {
	x, out := buffer[T](frame, a.x), buffer[int64](frame, a.out)
	for strip := first; strip < end; strip++ {
		outer, column, width := a.locate(strip)
		source, dst := x[min(len(x), outer*a.Extent*a.Inner+column):], out[outer*a.Inner+column:][:width]
		if a.Inner > 1 || a.Extent < 2*searchBlock || !a.searchRow(dst, source[:a.Extent], elements[T](scratch)) {
			kernel.ArgColumns(a.extreme, dst, source, a.Extent, a.Inner, elements[T](scratch))
		}
	}
}

// searchRow finds the first block that has the extreme, and looks through that alone.
// It gives up on a NaN, which hides the other values of its block.
func (a *argReducer[T]) searchRow(dst []int64, row, scratch []T) bool {
	whole := len(row) / searchBlock
	extremes := scratch[:whole+1]
	a.reducers.Rows(a.extreme, extremes[:whole], row, searchBlock, nil)
	a.reducers.Rows(a.extreme, extremes[whole:], row[whole*searchBlock:], len(row)%searchBlock, nil)
	best := slices.Max(extremes)
	if a.extreme == driver.Minimum {
		best = slices.Min(extremes)
	}
	if math.IsNaN(float64(best)) {
		return false
	}
	start := slices.Index(extremes, best) * searchBlock
	dst[0] = int64(start + slices.Index(row[start:], best))
	return true
}
