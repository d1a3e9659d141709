package cpu

import (
	"fmt"
	"sync"

	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// castLength is the number of elements that are converted at once, in L1.
const castLength = 1024

// A caster passes blocks through a pair of recycled tensors, since wrapping the frame's memory would allocate.
type caster struct {
	driver.Cast
	block int
	pairs sync.Pool
}

type castPair struct{ from, to *tensor.Tensor }

func (d *Backend) prepareCast(step *driver.Cast) (driver.Task, error) {
	if step.From.Size() == 0 || step.To.Size() == 0 {
		return nil, fmt.Errorf("the CPU cannot run the step %s", step.Describe())
	}
	if convert := halfConversions[[2]tensor.DType{step.From, step.To}]; convert != nil {
		from, to := step.From.Size(), step.To.Size()
		return d.newTask(0, 0, inParts(step.Len, 1, func(frame *driver.Frame, _ []byte, first, end int) {
			convert(frame.Memory[step.Out][first*to:end*to], frame.Memory[step.X][first*from:end*from])
		})), nil
	}
	c := &caster{Cast: *step, block: max(1, min(step.Len, castLength))}
	c.pairs.New = func() any {
		return &castPair{tensor.Must(tensor.Zeros(c.From, c.block)), tensor.Must(tensor.Zeros(c.To, c.block))}
	}
	return d.newTask(0, 0, inParts(ceilDiv(step.Len, c.block), c.block, c.run)), nil
}

func (c *caster) run(frame *driver.Frame, _ []byte, first, end int) {
	pair, _ := c.pairs.Get().(*castPair)
	defer c.pairs.Put(pair)
	x, out := frame.Memory[c.X], frame.Memory[c.Out][:c.Len*c.To.Size()]
	for at := first * c.block; at < end*c.block; at += c.block {
		copy(pair.from.Bytes(), x[at*c.From.Size():])
		_ = pair.to.CopyFrom(pair.from) // Their lengths are equal.
		copy(out[at*c.To.Size():], pair.to.Bytes())
	}
}
