package cpu

import (
	"github.com/pir/pir/core/internal/kernel"
	"github.com/pir/pir/internal/driver"
)

// A softmax along an outer axis works on strips that stay in cache over its passes.
// One whose rows are too narrow to repay a call each is transposed instead.
const (
	softmaxStripWidth = 512
	softmaxNarrowRow  = 32
)

func softmaxTask[T kernel.Float](d *Backend, step *driver.Softmax) (driver.Task, error) {
	s := &softmax[T]{Softmax: *step, strips: newStrips(step.Axis, softmaxStripWidth), loops: kernel.LoopsOf[T](d.set)}
	if step.Inner == 1 {
		return d.newTask(0, 0, inParts(step.Outer, step.Extent, s.rows)), nil
	}
	if size := step.Extent * step.Inner; step.Inner < min(step.Extent, softmaxNarrowRow) {
		return d.newTask(0, size*sizeOf[T](), inParts(step.Outer, size, s.transposed)), nil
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

func (s *softmax[T]) transposed(frame *driver.Frame, scratch []byte, first, end int) {
	x, out, size := buffer[T](frame, s.X), buffer[T](frame, s.Out), s.Extent*s.Inner
	transposed := elements[T](scratch)[:size]
	for at := first * size; at < end*size; at += size {
		s.loops.Transpose(transposed, x[at:], s.Extent, s.Inner, s.Extent, s.Inner)
		s.loops.Softmax(transposed, transposed, s.Extent, s.Log)
		s.loops.Transpose(out[at:], transposed, s.Inner, s.Extent, s.Inner, s.Extent)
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
