package shader

import (
	"fmt"
	"slices"
)

// Tile is the part of a GEMM's or a convolution's result that one workgroup sums, as tile.glsl describes.
type Tile struct {
	// Across of the Threads stand in a row. Each sums Height rows by Width quads, Depth terms at a time.
	Threads, Across, Height, Width, Depth int32
}

// RatedTile is a tile with its speed on a large GEMM, in any unit.
type RatedTile struct {
	Tile
	Speed float64
}

// Candidates lists the tiles worth timing on a device, in classes of 32, 64 and 128 columns.
// The first class also serves small matrices, so none of its tiles is tall.
var Candidates = [][]Tile{
	{
		{Threads: 128, Across: 8, Height: 4, Width: 1, Depth: 16},
		{Threads: 64, Across: 8, Height: 4, Width: 1, Depth: 16},
		{Threads: 64, Across: 8, Height: 8, Width: 1, Depth: 16},
	},
	{
		{Threads: 128, Across: 8, Height: 8, Width: 2, Depth: 16},
		{Threads: 128, Across: 8, Height: 4, Width: 2, Depth: 16}, // fewer registers, for integrated and mobile GPUs
		{Threads: 256, Across: 8, Height: 4, Width: 2, Depth: 16},
		{Threads: 64, Across: 8, Height: 8, Width: 2, Depth: 8}, // one wave on AMD's GCN, where its barriers are free
	},
	{
		{Threads: 256, Across: 16, Height: 8, Width: 2, Depth: 8},
		{Threads: 256, Across: 16, Height: 8, Width: 2, Depth: 16},
	},
}

// DefaultTiles fit every device. The wider does the work of four narrow ones with half their loads.
var DefaultTiles = []RatedTile{{Candidates[0][0], 3}, {Candidates[1][0], 4}}

// A build is what compile.sh makes of tile.glsl: a shader with room for so many quads of sums and of shared memory.
type build struct {
	name         string
	sums, shared int32
}

var builds = []build{{"small", 4, 392}, {"medium", 16, 776}, {"large", 16, 1032}}

// firstTileConstant is the constant_id at which those of a tile start. The shader's own come before.
const firstTileConstant = 8

func (t Tile) rows() int32 { return t.Threads / t.Across * t.Height }

func (t Tile) columns() int32 { return 4 * t.Across * t.Width }

func (t Tile) String() string {
	return fmt.Sprintf("%dx%dx%d by %d threads", t.rows(), t.columns(), t.Depth, t.Threads)
}

// build returns the least that has room for a candidate.
func (t Tile) build() build {
	shared := t.Depth / 4 * (t.rows() + 2 + t.columns())
	return builds[slices.IndexFunc(builds, func(b build) bool { return t.Height*t.Width <= b.sums && shared <= b.shared })]
}

// Fits reports whether a candidate keeps to a device's limits on the threads and the shared bytes of a workgroup.
func (t Tile) Fits(threads, sharedBytes int) bool {
	return int(t.Threads) <= threads && Quad*int(t.build().shared) <= sharedBytes
}

// count returns how many tiles cover a matrix.
func (t Tile) count(rows, columns int) int {
	return ceilDiv(rows, int(t.rows())) * ceilDiv(columns, int(t.columns()))
}

func (t Tile) kernel(shader string, constants ...int) Kernel {
	own := make([]int32, firstTileConstant)
	copy(own, words(constants...))
	return Kernel{shader + "." + t.build().name, append(own, t.Threads, t.Threads, t.Across, t.Height, t.Width, t.Depth)}
}

// tiled covers some matrices with the tile that takes the least time, counting what lies past their edges.
// A wider tile is not taken if it would leave the device partly idle.
func (p *Program) tiled(matrices, rows, columns int, shader string, constants ...int) (kernel Kernel, groups int) {
	cost := func(t RatedTile) float64 {
		return float64(t.count(rows, columns)) * float64(t.rows()*t.columns()) / t.Speed
	}
	chosen := p.target.Tiles[0]
	for _, t := range p.target.Tiles {
		p.Spare = append(p.Spare, t.kernel(shader, constants...))
		if cost(t) <= cost(chosen) && matrices*t.count(rows, columns) >= p.target.Breadth {
			chosen = t
		}
	}
	return chosen.kernel(shader, constants...), matrices * chosen.count(rows, columns)
}
