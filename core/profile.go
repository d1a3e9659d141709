package core

import (
	"context"
	"fmt"
	"time"

	"github.com/pir/pir/core/internal/exec"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// Timing is one piece of the work of a run.
type Timing struct {
	// Op is the op, after the session's passes, that the work belongs to.
	Op string
	// Line is that op's [ir.Op.Line]. Fused work has the line of the last op that it replaces.
	Line int
	// Step describes the work, and says if it ran in int8. It is empty for an op that ran as plain Go.
	Step string
	// Device is "vulkan" for work on a GPU, and empty for work on the CPU.
	Device string
	Time   time.Duration
	FLOPs  int64
	// Bytes is the size of the tensors that it read and wrote.
	Bytes int64
}

// Profile runs the model once, and returns the pieces of work in the order in which they ran.
func (s *Session) Profile(ctx context.Context, inputs map[string]*tensor.Tensor) ([]Timing, error) {
	var events []exec.Event
	if _, err := s.run(ctx, inputs, func(event exec.Event) { events = append(events, event) }); err != nil {
		return nil, err
	}
	timings := make([]Timing, len(events))
	for i, event := range events {
		timings[i] = Timing{Op: event.Op.Name, Line: event.Op.Line, Device: event.Device, Time: event.Time, Bytes: event.Bytes}
		if event.Step != nil {
			timings[i].Step, timings[i].FLOPs = describe(event), event.Step.FLOPs()
		}
	}
	return timings, nil
}

func describe(event exec.Event) string {
	switch _, chained := event.Step.(*driver.Chain); {
	case event.Int8Layers == 0:
		return event.Step.Describe()
	case chained:
		return fmt.Sprintf("%s, %d in int8", event.Step.Describe(), event.Int8Layers)
	}
	return event.Step.Describe() + ", in int8"
}
