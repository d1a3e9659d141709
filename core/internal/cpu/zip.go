package cpu

import (
	"github.com/pir/pir/core/internal/kernel"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// zipTileSize is the number of elements in a tile: those of four operands fit in L1.
const zipTileSize = 1024

// A zipOperand is a view of elements of some bytes each.
type zipOperand struct {
	driver.View
	size int
}

// zipRuns holds a tile of the result and then of each operand, as adjacent elements.
type zipRuns [4][]byte

// A zipper walks the views of an element-wise step whose operands differ in dtype. It knows only their sizes: a tile
// that is not contiguous passes through scratch, so that each function needs just one loop.
type zipper struct {
	set      kernel.Set
	nest     *nest
	operands []zipOperand
	loop     func(frame *driver.Frame, runs zipRuns)
}

// zip returns a stage that calls loop for each tile, and the private scratch that it needs. The result comes first.
func (d *Backend) zip(shape tensor.Shape, loop func(frame *driver.Frame, runs zipRuns), operands ...zipOperand) (private int, work stage) {
	views := make([]driver.View, len(operands))
	for i, operand := range operands {
		views[i] = operand.View
	}
	z := &zipper{d.set, newNest(shape, views...), operands, loop}
	z.nest.cut(zipTileSize)
	return len(operands) * z.pitch(), inParts(z.nest.tiles(), z.nest.tileSize(), z.run)
}

// pitch is the bytes of scratch for each operand.
func (z *zipper) pitch() int { return roundUp(z.nest.tileSize()*sizeOf[uint64](), cacheLine) }

func (z *zipper) run(frame *driver.Frame, scratch []byte, first, end int) {
	var (
		runs    zipRuns
		offsets [len(runs)]int
		held    [len(runs)]footprint
	)
	for tile := first; tile < end; tile++ {
		rows, columns := z.nest.locate(tile, offsets[:len(z.operands)])
		inView := func(i int) kernel.Plane[byte] { return plane[byte](frame, z.nest, z.operands[i].View, i, offsets[i]) }
		inRun := func(i int) kernel.Plane[byte] { return kernel.Plane[byte]{Data: runs[i], Row: columns, Column: 1} }
		for i := range z.operands {
			operand := &z.operands[i]
			if z.nest.contiguous(i) {
				runs[i] = frame.Memory[operand.Buffer][(operand.Offset+offsets[i])*operand.size:][:rows*columns*operand.size]
				continue
			}
			runs[i] = scratch[i*z.pitch():][:rows*columns*operand.size]
			if wanted := (footprint{offsets[i], rows, columns}); i > 0 && held[i] != wanted {
				z.set.MoveBytes(operand.size, inRun(i), inView(i), rows, columns)
				held[i] = wanted
			}
		}
		z.loop(frame, runs)
		if !z.nest.contiguous(0) {
			z.set.MoveBytes(z.operands[0].size, inView(0), inRun(0), rows, columns)
		}
	}
}
