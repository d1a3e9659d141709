package cpu

import (
	"math"

	"github.com/pir/pir/core/internal/kernel"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// normBatchSize is the number of values that go through the passes of a norm together. They stay in L1, and
// no pass over a short row has to wait for the sum of that same row.
const normBatchSize = 2048

func normTask[T kernel.Float](d *Backend, step *driver.Norm) (driver.Task, error) {
	if step.DType == tensor.Float32 && step.Width > 0 && step.Width <= kernel.WidestNormalized {
		return d.normInOneKernel(step), nil
	}
	n := &norm[T]{Norm: *step, loops: kernel.LoopsOf[T](d.set), batch: ceilDiv(normBatchSize, max(1, step.Width))}
	scratch := (2*n.batch + kernel.RowScratch(n.Width)) * sizeOf[T]()
	return d.newTask(0, scratch, inParts(n.Rows, max(1, n.Width), n.run)), nil
}

func (d *Backend) normInOneKernel(s *driver.Norm) driver.Task {
	return d.newTask(0, 0, inParts(s.Rows, s.Width, func(frame *driver.Frame, _ []byte, first, end int) {
		from := func(b driver.Buffer, offset int) []float32 {
			if b == driver.None {
				return nil
			}
			return buffer[float32](frame, b)[offset:]
		}
		d.set.Normalize(&kernel.Normalization{
			Out: from(s.Out, first*s.Width), X: from(s.X, first*s.Width), Scale: from(s.ChannelScale, 0), Bias: from(s.Bias, 0),
			Means: from(s.Mean, first), Variances: from(s.Variance, first), Rows: end - first, Width: s.Width, Epsilon: float32(s.Epsilon), RMS: s.RMS,
		})
	}))
}

// A norm of float64, or of long rows, goes by sums whose errors grow only with the logarithm of the width.
type norm[T kernel.Float] struct {
	driver.Norm
	loops *kernel.Loops[T]
	// batch counts rows.
	batch int
}

func (n *norm[T]) run(frame *driver.Frame, scratch []byte, first, end int) {
	x, out, work := buffer[T](frame, n.X), buffer[T](frame, n.Out), elements[T](scratch)
	channelScale, bias := buffer[T](frame, n.ChannelScale), buffer[T](frame, n.Bias)
	for ; first < end; first += n.batch {
		rows := min(n.batch, end-first)
		means, variances, dst := work[:rows], work[rows:2*rows], out[first*n.Width:]
		centered := n.center(dst, x[first*n.Width:], means, work[2*rows:])
		n.loops.Rows(driver.SumSquares, variances, centered, n.Width, work[2*rows:])
		divideFloats(variances, n.Width)
		for r, variance := range variances {
			row := dst[r*n.Width:][:n.Width]
			n.loops.Affine(row, centered[r*n.Width:], T(1/math.Sqrt(float64(variance)+n.Epsilon)), 0)
			n.adjust(row, channelScale, bias)
		}
		if n.Mean != driver.None {
			copy(buffer[T](frame, n.Mean)[first:], means)
		}
		if n.Variance != driver.None {
			copy(buffer[T](frame, n.Variance)[first:], variances)
		}
	}
}

// center returns the rows less their means. Squaring those differences keeps the variance from cancelling.
func (n *norm[T]) center(dst, x, means, scratch []T) []T {
	if n.RMS {
		clear(means)
		return x
	}
	n.loops.Rows(driver.Sum, means, x, n.Width, scratch)
	divideFloats(means, n.Width)
	for r, mean := range means {
		n.loops.Affine(dst[r*n.Width:][:n.Width], x[r*n.Width:], 1, -mean)
	}
	return dst
}

func (n *norm[T]) adjust(row, channelScale, bias []T) {
	switch {
	case channelScale != nil && bias != nil:
		n.loops.MulAdd(row, row, channelScale, bias)
	case channelScale != nil:
		n.loops.Operate(driver.Mul, row, row, channelScale, nil)
	case bias != nil:
		n.loops.Operate(driver.Add, row, row, bias, nil)
	}
}
