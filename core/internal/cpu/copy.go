package cpu

import (
	"github.com/pir/pir/core/internal/kernel"
	"github.com/pir/pir/internal/driver"
)

// copyTileSize is small enough that a transposed tile's cache lines stay in L1 until they are used up.
const copyTileSize = 4096

func (d *Backend) prepareCopy(step *driver.Copy) (driver.Task, error) {
	// Only the size matters: moving a float changes none of its bits.
	switch step.DType.Size() {
	case 1:
		return copyTask[uint8](d, *step), nil
	case 2:
		return copyTask[uint16](d, *step), nil
	case 4:
		return copyTask[float32](d, *step), nil
	case 8:
		return copyTask[float64](d, *step), nil
	case 16:
		return copyTask[complex128](d, *step), nil
	}
	return nil, unsupported(step, step.DType)
}

func copyTask[T any](d *Backend, step driver.Copy) *task {
	const to, from = 0, 1
	n, mover := newNest(step.Shape, step.To, step.From), kernel.MoverOf[T](d.set)
	n.cut(copyTileSize)
	return d.newTask(0, 0, inParts(n.tiles(), n.tileSize(), func(frame *driver.Frame, _ []byte, first, end int) {
		var offsets [2]int
		for tile := first; tile < end; tile++ {
			rows, columns := n.locate(tile, offsets[:])
			mover.Move(plane[T](frame, n, step.To, to, offsets[to]), plane[T](frame, n, step.From, from, offsets[from]), rows, columns)
		}
	}))
}

// plane returns the tile that lies at offset in view, which has the given number in the nest.
func plane[T any](frame *driver.Frame, n *nest, view driver.View, number, offset int) kernel.Plane[T] {
	return kernel.Plane[T]{
		Data:   buffer[T](frame, view.Buffer),
		Offset: view.Offset + offset,
		Row:    n.rows.strides[number],
		Column: n.columns.strides[number],
	}
}
