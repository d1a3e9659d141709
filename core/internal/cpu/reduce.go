package cpu

import (
	"fmt"
	"math"

	"github.com/pir/pir/core/internal/kernel"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// A reduction is cut into strips of columns, and a long strip into chunks whose results a further stage reduces.
// The cuts follow from the shape alone, so the bits are the same for any number of threads.
const (
	stripWidth   = 4096
	chunkSize    = 4 * partSize
	minChunkRows = 128
)

func (d *Backend) prepareReduce(step *driver.Reduce) (driver.Task, error) {
	if step.Reduction > driver.ArgMin {
		return nil, fmt.Errorf("%s: unknown reduction %d", step.Describe(), step.Reduction)
	}
	if step.Reduction == driver.ArgMax || step.Reduction == driver.ArgMin {
		return d.prepareArgReduce(step)
	}
	switch step.DType {
	case tensor.Float32:
		return reduceTask(d, step, &kernel.LoopsOf[float32](d.set).Reducers, divideFloats[float32])
	case tensor.Float64:
		return reduceTask(d, step, &kernel.LoopsOf[float64](d.set).Reducers, divideFloats[float64])
	case tensor.Int64:
		return reduceTask(d, step, &kernel.IntReducers, divideInts)
	case tensor.Complex128:
		if step.Reduction != driver.Maximum && step.Reduction != driver.Minimum {
			return reduceTask(d, step, &kernel.ComplexReducers, divideComplexes)
		}
	}
	return nil, unsupported(step, step.DType)
}

func reduceTask[T kernel.Number](d *Backend, step *driver.Reduce, reducers *kernel.Reducers[T], divide func([]T, int)) (driver.Task, error) {
	reduction := step.Reduction
	if reduction == driver.Mean {
		reduction = driver.Sum
	}
	var stages []stage
	shared, private := 0, 0
	for axis, from := step.Axis, (place{buffer: step.X}); ; reduction = kernel.OfPartials(reduction) {
		level := &reduceLevel[T]{strips: newStrips(axis, stripWidth), reducers: reducers, reduction: reduction, from: from}
		level.chunkRows = max(minChunkRows, chunkSize/level.width)
		level.chunks = max(1, ceilDiv(axis.Extent, level.chunkRows))
		rows := min(axis.Extent, level.chunkRows)
		private = max(private, level.scratch(rows)*sizeOf[T]())
		stages = append(stages, inParts(level.count()*level.chunks, max(1, rows)*level.width, level.run))
		if level.chunks == 1 {
			level.to = place{buffer: step.Out}
			if step.Reduction == driver.Mean {
				level.divide, level.divisor = divide, step.Extent
			}
			return d.newTask(shared, private, stages...), nil
		}
		level.to = place{scratch: shared}
		axis.Extent, from = level.chunks, level.to
		shared += axis.Outer * axis.Extent * axis.Inner * sizeOf[T]()
	}
}

// A place is a buffer or, if that is None, a position in the shared scratch.
type place struct {
	buffer  driver.Buffer
	scratch int
}

func (p place) memory(frame *driver.Frame) []byte {
	if p.buffer == driver.None {
		return frame.Scratch[p.scratch:]
	}
	return frame.Memory[p.buffer]
}

// strips cuts each [Extent, Inner] matrix of an Axis into bands of columns.
type strips struct {
	driver.Axis
	width, across int
}

func newStrips(axis driver.Axis, widest int) strips {
	width := max(1, min(axis.Inner, widest))
	return strips{Axis: axis, width: width, across: ceilDiv(axis.Inner, width)}
}

func (s strips) count() int { return s.Outer * s.across }

func (s strips) locate(strip int) (outer, column, width int) {
	column = strip % s.across * s.width
	return strip / s.across, column, min(s.width, s.Inner-column)
}

// scratch returns the number of values that it takes to reduce that many rows of a strip.
func (s strips) scratch(rows int) int {
	if s.Inner == 1 {
		return kernel.RowScratch(rows)
	}
	return kernel.ColumnScratch(rows, s.width)
}

// A reduceLevel reduces [Outer, Extent, Inner] to [Outer, chunks, Inner].
type reduceLevel[T kernel.Number] struct {
	strips
	chunkRows, chunks int
	reducers          *kernel.Reducers[T]
	reduction         driver.Reduction
	from, to          place
	// divide, if set, turns sums into means.
	divide  func(sums []T, count int)
	divisor int
}

func (l *reduceLevel[T]) run(frame *driver.Frame, scratch []byte, first, end int) {
	x, out := elements[T](l.from.memory(frame)), elements[T](l.to.memory(frame))
	if l.Inner == 1 && l.chunks == 1 {
		l.reducers.Rows(l.reduction, out[first:end], x[first*l.Extent:], l.Extent, elements[T](scratch))
		l.finish(out[first:end])
		return
	}
	for unit := first; unit < end; unit++ {
		outer, column, width := l.locate(unit / l.chunks)
		chunk := unit % l.chunks
		rows := min(l.chunkRows, l.Extent-chunk*l.chunkRows)
		source := x[min(len(x), (outer*l.Extent+chunk*l.chunkRows)*l.Inner+column):]
		dst := out[(outer*l.chunks+chunk)*l.Inner+column:][:width]
		if l.Inner == 1 {
			l.reducers.Rows(l.reduction, dst, source, rows, elements[T](scratch))
		} else {
			l.reducers.Columns(l.reduction, dst, source, rows, l.Inner, elements[T](scratch))
		}
		l.finish(dst)
	}
}

func (l *reduceLevel[T]) finish(results []T) {
	if l.divide != nil {
		l.divide(results, l.divisor)
	}
}

func divideFloats[T kernel.Float](sums []T, count int) {
	for i, sum := range sums {
		sums[i] = T(float64(sum) / float64(count))
	}
}

// divideInts truncates. The mean of nothing is what Paddle's NaN becomes as an integer.
func divideInts(sums []int64, count int) {
	for i := range sums {
		if count == 0 {
			sums[i] = math.MinInt64
		} else {
			sums[i] /= int64(count)
		}
	}
}

func divideComplexes(sums []complex128, count int) {
	for i, sum := range sums {
		sums[i] = complex(real(sum)/float64(count), imag(sum)/float64(count))
	}
}
