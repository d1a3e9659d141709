package cpu

import (
	"github.com/pir/pir/core/internal/kernel"
	"github.com/pir/pir/internal/driver"
)

// takeTileSize is the most runs whose starts are found before any is moved.
const takeTileSize = 1024

// A taker runs a [driver.Take]. The views of its nest are the place of a run in the result, and X.
type taker struct {
	driver.Take
	nest *nest
}

func (d *Backend) prepareTake(step *driver.Take) driver.Task {
	t := &taker{*step, newNest(step.Shape, driver.Dense(step.Out, step.Shape), step.X)}
	t.nest.tileColumns = max(1, min(t.nest.columns.extent, takeTileSize, partSize/max(step.Inner, 1)))
	t.nest.tileRows = max(1, min(t.nest.rows.extent, takeTileSize/t.nest.tileColumns/max(step.Inner, 1)))
	work := inParts(t.nest.tiles(), t.nest.tileSize()*max(step.Inner, 1), t.run)
	return d.newCheckedTask(t.nest.tileColumns*sizeOf[int](), work, t.explain)
}

func (t *taker) run(frame *driver.Frame, scratch []byte, first, end int) {
	x, indices, out := frame.Memory[t.X.Buffer], buffer[int64](frame, t.Indices), frame.Memory[t.Out]
	size, down := t.DType.Size(), t.nest.rows.strides
	var offsets [2]int
	for tile := first; tile < end; tile++ {
		rows, columns := t.nest.locate(tile, offsets[:])
		starts := elements[int](scratch)[:columns]
		for row := range rows {
			place := offsets[0] + row*down[0]
			if !t.locate(starts, t.X.Offset+offsets[1]+row*down[1], indices[place*len(t.Axes):]) {
				failed(frame).Store(true)
				return
			}
			kernel.Pick(out[place*t.Inner*size:], x, starts, size, t.Inner)
		}
	}
}

// locate finds where some adjacent runs start in X, and reports whether all their coordinates are in range.
func (t *taker) locate(starts []int, first int, indices []int64) bool {
	across, depth := t.nest.columns.strides[1], len(t.Axes)
	for i := range starts {
		starts[i] = first + i*across
	}
	for k, axis := range t.Axes {
		var wrap int64
		if t.Wraps {
			wrap = int64(axis.Extent)
		}
		for i := range starts {
			position := indices[i*depth+k]
			if position += wrap & (position >> 63); uint64(position) >= uint64(axis.Extent) {
				return false
			}
			starts[i] += int(position) * axis.Stride
		}
	}
	return true
}

func (t *taker) explain(frame *driver.Frame) error {
	for i, index := range buffer[int64](frame, t.Indices)[:t.Shape.Len()*len(t.Axes)] {
		if _, err := t.Position(i%len(t.Axes), index); err != nil {
			return err
		}
	}
	return nil
}
