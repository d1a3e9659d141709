package cpu

import (
	"github.com/pir/pir/core/internal/kernel"
	"github.com/pir/pir/internal/driver"
)

// softmaxStripWidth keeps a strip in cache over the passes of a softmax along an outer axis.
const softmaxStripWidth = 512

func softmaxTask[T kernel.Float](d *Device, step *driver.Softmax) (driver.Task, error) {
	s := &softmax[T]{Softmax: *step, strips: newStrips(step.Axis, softmaxStripWidth), loops: kernel.LoopsOf[T]()}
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
	for at := first * s.Extent; at < end*s.Extent; at += s.Extent {
		if s.Log {
			s.loops.LogSoftmax(out[at:at+s.Extent], x[at:])
		} else {
			s.loops.Softmax(out[at:at+s.Extent], x[at:])
		}
	}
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
		l.Sub(row, x[at:], largest)
		l.Clip(row, row, kernel.SoftmaxFloor, 0)
		return row
	}
	l.Maximum.Columns(largest, x, s.Extent, s.Inner, &l.Maximum, scratch)
	for at := 0; at < end; at += s.Inner {
		row := shift(at)
		l.Exp(row, row, 0, 0)
	}
	l.Sum.Columns(sum, out, s.Extent, s.Inner, &l.Sum, scratch)
	if !s.Log {
		for at := 0; at < end; at += s.Inner {
			l.Div(out[at:at+width], out[at:], sum)
		}
		return
	}
	l.Log(sum, sum, 0, 0)
	for at := 0; at < end; at += s.Inner {
		row := shift(at)
		l.Sub(row, row, sum)
	}
}

func normTask[T kernel.Float](d *Device, step *driver.Norm) (driver.Task, error) {
	n := &norm[T]{Norm: *step, loops: kernel.LoopsOf[T]()}
	return d.newTask(0, 0, inParts(n.Rows, max(1, n.Width), n.run)), nil
}

type norm[T kernel.Float] struct {
	driver.Norm
	loops *kernel.Loops[T]
}

func (n *norm[T]) run(frame *driver.Frame, _ []byte, first, end int) {
	x, out := buffer[T](frame, n.X), buffer[T](frame, n.Out)
	gain, bias := buffer[T](frame, n.Gain), buffer[T](frame, n.Bias)
	means, variances := buffer[T](frame, n.Mean), buffer[T](frame, n.Variance)
	for r := first; r < end; r++ {
		row := out[r*n.Width:][:n.Width]
		mean, variance := n.loops.Standardize(row, x[r*n.Width:][:n.Width], n.Epsilon, !n.RMS)
		switch {
		case gain != nil && bias != nil:
			n.loops.MulAdd(row, row, gain, bias)
		case gain != nil:
			n.loops.Mul(row, row, gain)
		case bias != nil:
			n.loops.Add(row, row, bias)
		}
		if means != nil {
			means[r] = mean
		}
		if variances != nil {
			variances[r] = variance
		}
	}
}
