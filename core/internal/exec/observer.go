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
	event := Event{Op: t.op, Step: t.step, Time: time.Since(started)}
	t.eachBuffer(func(id driver.Buffer) { event.Bytes += int64(p.buffers[id].size) })
	o(event)
}

func (o Observer) alone(started time.Time, source *ir.Op) {
	if o != nil {
		o(Event{Op: source, Time: time.Since(started)})
	}
}
