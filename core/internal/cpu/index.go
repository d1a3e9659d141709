package cpu

import "github.com/pir/pir/internal/driver"

// gatherTask checks every index before it moves anything.
type gatherTask struct {
	*task
	step driver.Gather
}

func (d *Backend) prepareGather(step driver.Gather) driver.Task {
	size := step.Inner * step.DType.Size()
	moves := inParts(step.Outer*step.Count, step.Inner, func(frame *driver.Frame, _ []byte, first, end int) {
		x, indices, out := frame.Memory[step.X], buffer[int64](frame, step.Indices), frame.Memory[step.Out]
		outer, i := first/step.Count, first%step.Count
		for row := first; row < end; row++ {
			if position, _ := step.Position(indices[i]); position < 0 {
				clear(out[row*size:][:size])
			} else {
				copy(out[row*size:][:size], x[(outer*step.Extent+position)*size:])
			}
			if i++; i == step.Count {
				outer, i = outer+1, 0
			}
		}
	})
	return &gatherTask{d.newTask(0, 0, moves), step}
}

// Run implements [driver.Task].
func (t *gatherTask) Run(frame *driver.Frame) error {
	for _, index := range buffer[int64](frame, t.step.Indices)[:t.step.Count] {
		if _, err := t.step.Position(index); err != nil {
			return err
		}
	}
	return t.task.Run(frame)
}
