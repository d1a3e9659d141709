package exec

import (
	"time"

	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/internal/driver"
)

// Event is one piece of work of a run.
type Event struct {
	Op *ir.Op
	// Step is nil for a host kernel.
	Step driver.Step
	// Device names the one that did the work, if any.
	Device string
	// Int8Layers counts the step's GEMMs and convolutions that summed in integers.
	Int8Layers int
	// Bytes is the size of the buffers that it read and wrote.
	Bytes int64
	Time  time.Duration
}

// Observer is told of each piece of work when it is done. A nil one costs nothing.
type Observer func(Event)

func (o Observer) start() time.Time {
	if o == nil {
		return time.Time{}
	}
	return time.Now()
}

func (o Observer) task(started time.Time, p *plan, t *task) {
	if o == nil {
		return
	}
	event := Event{Op: t.op, Step: t.step, Time: time.Since(started), Bytes: p.traffic(t)}
	if task, ok := t.device.(driver.Int8Task); ok {
		event.Int8Layers = task.Int8Layers()
	}
	o(event)
}

func (p *plan) traffic(t *task) (bytes int64) {
	t.eachBuffer(func(id driver.Buffer) { bytes += int64(p.buffers[id].size) })
	return bytes
}

func (o Observer) alone(started time.Time, source *ir.Op) {
	if o != nil {
		o(Event{Op: source, Time: time.Since(started)})
	}
}
