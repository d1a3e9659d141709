package cpu

import (
	"github.com/pir/pir/core/internal/kernel"
	"github.com/pir/pir/internal/driver"
)

// A target is where a step's sums go, and what happens to them on the way.
type target struct {
	out, bias, residual driver.Buffer
	finish              kernel.Finish
}

func newTarget(out driver.Buffer, e *driver.Epilogue) *target {
	return &target{out: out, bias: e.Bias, residual: e.Residual, finish: kernel.NewFinish(e)}
}

// aim points an output at an offset in the target, which lies in some column.
func (t *target) aim(o *kernel.Output, frame *driver.Frame, offset, column int) {
	t.divert(o, frame, offset, column, buffer[float32](frame, t.out)[offset:])
}

// divert is like aim, but the sums go to other memory.
func (t *target) divert(o *kernel.Output, frame *driver.Frame, offset, column int, out []float32) {
	o.Out, o.Residual, o.Bias, o.Finish = out, nil, nil, &t.finish
	if t.residual != driver.None {
		o.Residual = buffer[float32](frame, t.residual)[offset:]
	}
	if t.bias != driver.None {
		o.Bias = buffer[float32](frame, t.bias)[column:]
	}
}

// unfinished returns the output that takes sums as they are.
func unfinished(out []float32) kernel.Output { return kernel.Output{Out: out, Finish: &noFinish} }

var noFinish kernel.Finish
