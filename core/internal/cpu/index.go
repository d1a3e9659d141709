package cpu

import (
	"cmp"

	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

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

func (d *Backend) prepareCompare(step driver.Compare) driver.Task {
	return pairsTask(d, step.Shape, step.Out, step.X, step.Y, func(x, y int64) bool { return step.Results[1+cmp.Compare(x, y)] })
}

// pairsTask applies a function to the int64 of two views.
func pairsTask[R any](d *Backend, shape tensor.Shape, outView, xView, yView driver.View, f func(x, y int64) R) driver.Task {
	n := newNest(shape, outView, xView, yView)
	n.cut(copyTileSize)
	return d.newTask(0, 0, inParts(n.tiles(), n.tileSize(), func(frame *driver.Frame, _ []byte, first, end int) {
		out, x, y := buffer[R](frame, outView.Buffer), buffer[int64](frame, xView.Buffer), buffer[int64](frame, yView.Buffer)
		down, across := n.rows.strides, n.columns.strides
		var offsets [3]int
		for tile := first; tile < end; tile++ {
			rows, columns := n.locate(tile, offsets[:])
			for row := range rows {
				to, left, right := outView.Offset+offsets[0]+row*down[0], xView.Offset+offsets[1]+row*down[1], yView.Offset+offsets[2]+row*down[2]
				for i := range columns {
					out[to+i*across[0]] = f(x[left+i*across[1]], y[right+i*across[2]])
				}
			}
		}
	}))
}
