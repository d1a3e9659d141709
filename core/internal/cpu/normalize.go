package cpu

import (
	"math"

	"github.com/pir/pir/core/internal/kernel"
	"github.com/pir/pir/internal/driver"
)

// softmaxStripWidth keeps a strip in cache over the passes of a softmax along an outer axis.
const softmaxStripWidth = 512

func softmaxTask[T kernel.Float](d *Device, step *driver.Softmax) (driver.Task, error) {
	s := &softmax[T]{Softmax: *step, strips: newStrips(step.Axis, softmaxStripWidth), loops: kernel.LoopsOf[T](d.set)}
	if step.Inner == 1 {
		return d.newTask(0, 0, inParts(step.Outer, step.Extent, s.rows)), nil
	}
	width := s.strips.width
	scratch := (2*width + kernel.ColumnScratch(step.Extent, width)) * sizeOf[T]()
	return d.newTask(0, scratch, inParts(s.strips.count(), step.Extent*width, s.columns)), nil
}

type softmax[T kernel.Float] struct {
	driver.Softmax
	strips strips
	loops  *kernel.Loops[T]
}

func (s *softmax[T]) rows(frame *driver.Frame, _ []byte, first, end int) {
	x, out := buffer[T](frame, s.X), buffer[T](frame, s.Out)
	s.loops.Softmax(out[first*s.Extent:end*s.Extent], x[first*s.Extent:], s.Extent, s.Log)
}

func (s *softmax[T]) columns(frame *driver.Frame, scratch []byte, first, end int) {
	x, out := buffer[T](frame, s.X), buffer[T](frame, s.Out)
	for strip := first; strip < end; strip++ {
		outer, column, width := s.strips.locate(strip)
		start := outer*s.Extent*s.Inner + column
		s.strip(out[start:], x[start:], width, elements[T](scratch))
	}
}

func (s *softmax[T]) strip(out, x []T, width int, scratch []T) {
	l, end := s.loops, s.Extent*s.Inner
	largest, sum, scratch := scratch[:width], scratch[width:2*width], scratch[2*width:]
	shift := func(at int) []T {
		row := out[at : at+width]
		l.Operate(driver.Sub, row, x[at:], largest, nil)
		l.Activate(driver.Activation{Kind: driver.Clip, Alpha: kernel.SoftmaxFloor}, row, row)
		return row
	}
	l.Columns(driver.Maximum, largest, x, s.Extent, s.Inner, scratch)
	for at := 0; at < end; at += s.Inner {
		row := shift(at)
		l.Operate(driver.Exp, row, row, nil, nil)
	}
	l.Columns(driver.Sum, sum, out, s.Extent, s.Inner, scratch)
	if !s.Log {
		for at := 0; at < end; at += s.Inner {
			l.Operate(driver.Div, out[at:at+width], out[at:], sum, nil)
		}
		return
	}
	l.Operate(driver.Log, sum, sum, nil, nil)
	for at := 0; at < end; at += s.Inner {
		row := shift(at)
		l.Operate(driver.Sub, row, row, sum, nil)
	}
}

func normTask[T kernel.Float](d *Device, step *driver.Norm) (driver.Task, error) {
	n := &norm[T]{Norm: *step, loops: kernel.LoopsOf[T](d.set)}
	return d.newTask(0, (1+kernel.RowScratch(n.Width))*sizeOf[T](), inParts(n.Rows, max(1, n.Width), n.run)), nil
}

type norm[T kernel.Float] struct {
	driver.Norm
	loops *kernel.Loops[T]
}

func (n *norm[T]) run(frame *driver.Frame, scratch []byte, first, end int) {
	x, out := buffer[T](frame, n.X), buffer[T](frame, n.Out)
	gain, bias := buffer[T](frame, n.Gain), buffer[T](frame, n.Bias)
	means, variances := buffer[T](frame, n.Mean), buffer[T](frame, n.Variance)
	for r := first; r < end; r++ {
		row := out[r*n.Width:][:n.Width]
		mean, variance := n.standardize(row, x[r*n.Width:], elements[T](scratch))
		switch {
		case gain != nil && bias != nil:
			n.loops.MulAdd(row, row, gain, bias)
		case gain != nil:
			n.loops.Operate(driver.Mul, row, row, gain, nil)
		case bias != nil:
			n.loops.Operate(driver.Add, row, row, bias, nil)
		}
		if means != nil {
			means[r] = mean
		}
		if variances != nil {
			variances[r] = variance
		}
	}
}

func (n *norm[T]) standardize(dst, x, scratch []T) (mean, variance T) {
	average := func(reduction driver.Reduction) T {
		n.loops.Rows(reduction, scratch[:1], x, n.Width, scratch[1:])
		return scratch[0] / T(n.Width)
	}
	if !n.RMS {
		// A second pass, over the differences, keeps the variance from cancelling.
		mean = average(driver.Sum)
		n.loops.Affine(dst, x, 1, -mean)
		x = dst
	}
	variance = average(driver.SumSquares)
	n.loops.Affine(dst, x, T(1/math.Sqrt(float64(variance)+n.Epsilon)), 0)
	return mean, variance
}
