package cpu

import (
	"sync/atomic"

	"github.com/pir/pir/internal/driver"
)

// A checkedTask can meet an operand that fails the run. A part that does only raises a flag, and explain then finds
// the first such operand, so that the error does not depend on the threads.
type checkedTask struct {
	*task
	explain func(frame *driver.Frame) error
}

// newCheckedTask keeps the flag in the shared scratch.
func (d *Backend) newCheckedTask(private int, work stage, explain func(frame *driver.Frame) error) *checkedTask {
	return &checkedTask{d.newTask(sizeOf[atomic.Bool](), private, work), explain}
}

func failed(frame *driver.Frame) *atomic.Bool { return &elements[atomic.Bool](frame.Scratch)[0] }

// Run implements [driver.Task].
func (t *checkedTask) Run(frame *driver.Frame) error {
	failed(frame).Store(false)
	if err := t.task.Run(frame); err != nil || !failed(frame).Load() {
		return err
	}
	return t.explain(frame)
}
