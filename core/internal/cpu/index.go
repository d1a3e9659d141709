package cpu

import (
	"github.com/pir/pir/core/internal/kernel"
	"github.com/pir/pir/internal/driver"
)

// gatherRuns is the most rows that are located before they are moved.
const gatherRuns = 256

// gatherTask checks every index before it moves anything.
type gatherTask struct {
	*task
	step driver.Gather
}

func (d *Backend) prepareGather(step driver.Gather) driver.Task {
	size := step.Inner * step.DType.Size()
	moves := inParts(step.Outer*step.Count, step.Inner, func(frame *driver.Frame, _ []byte, first, end int) {
		x, indices, out := frame.Memory[step.X], buffer[int64](frame, step.Indices), frame.Memory[step.Out]
		var starts [gatherRuns]int
		for row := first; row < end; {
			outer, i := row/step.Count, row%step.Count
			picked := indices[i:min(step.Count, i+end-row, i+gatherRuns)]
			if step.Padded {
				if picked[0] == step.Padding {
					clear(out[row*size:][:size])
					row++
					continue
				}
				picked = picked[:1]
			}
			for j, index := range picked {
				starts[j] = outer*step.Extent + int(index) + step.Extent&int(index>>63)
			}
			kernel.Pick(out[row*size:], x, starts[:len(picked)], size, 1)
			row += len(picked)
		}
	})
	return &gatherTask{d.newTask(0, 0, moves), step}
}

// Run implements [driver.Task].
func (t *gatherTask) Run(frame *driver.Frame) error {
	for _, index := range buffer[int64](frame, t.step.Indices)[:t.step.Count] {
		if uint64(index) < uint64(t.step.Extent) {
			continue
		}
		if _, err := t.step.Position(index); err != nil {
			return err
		}
	}
	return t.task.Run(frame)
}
