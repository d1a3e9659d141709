package cpu

import (
	"cmp"
	"math"
	"slices"

	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// A loop is one dimension of a step, with its stride in each of the step's views.
type loop struct {
	extent  int
	strides []int
}

// A nest walks views of one shape in tiles: matrices cut from its two innermost loops.
type nest struct {
	outer                 []loop
	rows, columns         loop
	tileRows, tileColumns int
}

// newNest orders the dimensions as the first view lies in memory, and joins those that every view walks as one.
func newNest(shape tensor.Shape, views ...driver.View) *nest {
	loops := make([]loop, 0, len(shape)+2)
	for d, extent := range shape {
		if extent != 1 {
			strides := make([]int, len(views))
			for v, view := range views {
				strides[v] = view.Strides[d]
			}
			loops = append(loops, loop{extent, strides})
		}
	}
	slices.SortStableFunc(loops, func(a, b loop) int { return cmp.Compare(distance(b.strides[0]), distance(a.strides[0])) })
	for d := len(loops) - 1; d > 0; d-- {
		if outer, inner := loops[d-1], loops[d]; continues(outer, inner) {
			loops = slices.Replace(loops, d-1, d+1, loop{outer.extent * inner.extent, inner.strides})
		}
	}
	for len(loops) < 2 {
		loops = slices.Insert(loops, 0, loop{1, make([]int, len(views))})
	}
	last := len(loops) - 1
	n := &nest{outer: loops[:last-1], rows: loops[last-1], columns: loops[last]}
	n.avoidTinyTiles()
	return n
}

func distance(stride int) int { return max(stride, -stride) }

// continues reports whether a step of outer lands, in every view, just where inner ends.
func continues(outer, inner loop) bool {
	return slices.EqualFunc(outer.strides, inner.strides, func(o, i int) bool { return o == i*inner.extent })
}

// tiny is the fewest elements in a tile that repay finding it.
const tiny = 64

// avoidTinyTiles takes a longer loop for the rows, the innermost that is long enough, if tiles would otherwise be tiny.
func (n *nest) avoidTinyTiles() {
	for d, l := range slices.Backward(n.outer) {
		if n.rows.extent*n.columns.extent < tiny && l.extent > n.rows.extent {
			n.outer[d], n.rows = n.rows, l
		}
	}
}

// cut makes tiles of up to size elements. They have whole rows, unless a view is transposed and needs them square.
func (n *nest) cut(size int) {
	width := size
	for view := range n.columns.strides {
		if n.transposeAlong(view) {
			width = max(int(math.Sqrt(float64(size))), size/max(1, n.rows.extent))
			break
		}
	}
	n.tileColumns = max(1, min(n.columns.extent, width))
	n.tileRows = max(1, min(n.rows.extent, size/n.tileColumns))
}

// shortStride is one at which a view still uses its cache lines well, so that only a larger tile is worth transposing.
const shortStride = 4

// transposeAlong reports whether a view is adjacent along another loop than the columns, and makes that one the rows.
func (n *nest) transposeAlong(view int) bool {
	stride, least := distance(n.columns.strides[view]), tiny
	if stride <= 1 {
		return false
	}
	if stride <= shortStride {
		least *= shortStride
	}
	for d, l := range n.outer {
		if l.strides[view] == 1 && l.extent*n.columns.extent >= least {
			n.outer[d], n.rows = n.rows, l
		}
	}
	return n.rows.strides[view] == 1
}

func (n *nest) tileSize() int { return n.tileRows * n.tileColumns }

func (n *nest) tiles() int {
	count := ceilDiv(n.rows.extent, n.tileRows) * ceilDiv(n.columns.extent, n.tileColumns)
	for _, l := range n.outer {
		count *= l.extent
	}
	return count
}

// locate returns the size of a tile, and stores how far it lies from the start of each view.
func (n *nest) locate(tile int, offsets []int) (rows, columns int) {
	across, down := ceilDiv(n.columns.extent, n.tileColumns), ceilDiv(n.rows.extent, n.tileRows)
	column, row := tile%across*n.tileColumns, tile/across%down*n.tileRows
	for v := range offsets {
		offsets[v] = row*n.rows.strides[v] + column*n.columns.strides[v]
	}
	tile /= across * down
	for _, l := range slices.Backward(n.outer) {
		index := tile % l.extent
		tile /= l.extent
		for v, stride := range l.strides {
			offsets[v] += index * stride
		}
	}
	return min(n.tileRows, n.rows.extent-row), min(n.tileColumns, n.columns.extent-column)
}

// contiguous reports whether a view holds the elements of each tile one after another.
func (n *nest) contiguous(view int) bool {
	return (n.tileColumns == 1 || n.columns.strides[view] == 1) && (n.tileRows == 1 || n.rows.strides[view] == n.tileColumns)
}
