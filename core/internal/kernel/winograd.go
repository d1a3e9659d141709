package kernel

import (
	"math"

	"github.com/pir/pir/internal/driver"
)

// Winograd is the side, 2 or 4, of the output tiles in Winograd's 3×3 convolution. That evaluates each input patch
// and each filter at a grid of points, multiplies there, and interpolates the tile from the products.
// The grid is stored column by column.
type Winograd int

// The points of a side of 4 are 0, ±near, ±far and infinity. They lose less precision than the usual ±1 and ±2.
const near, far = 0.625, 1.5

// transform is the three matrices of one axis, row by row.
type transform struct{ input, filter, output [][]float32 }

const (
	near2, far2           = near * near, far * far
	nearScale, farScale   = 1 / (2 * near2 * (near2 - far2)), 1 / (2 * far2 * (far2 - near2))
	maxWinogradPatchWidth = 6
)

var transforms = [...]transform{
	2: {
		input:  [][]float32{{-1, 0, 1, 0}, {0, 1, 1, 0}, {0, -1, 1, 0}, {0, -1, 0, 1}},
		filter: [][]float32{{-1, 0, 0}, {0.5, 0.5, 0.5}, {0.5, -0.5, 0.5}, {0, 0, 1}},
		output: [][]float32{{1, 1, 1, 0}, {0, 1, -1, 1}},
	},
	4: {
		input: [][]float32{
			{near2 * far2, 0, -near2 - far2, 0, 1, 0},
			{0, -near * far2, -far2, near, 1, 0},
			{0, near * far2, -far2, -near, 1, 0},
			{0, -far * near2, -near2, far, 1, 0},
			{0, far * near2, -near2, -far, 1, 0},
			{0, near2 * far2, 0, -near2 - far2, 0, 1},
		},
		filter: [][]float32{
			{1 / (near2 * far2), 0, 0},
			{nearScale, near * nearScale, near2 * nearScale},
			{nearScale, -near * nearScale, near2 * nearScale},
			{farScale, far * farScale, far2 * farScale},
			{farScale, -far * farScale, far2 * farScale},
			{0, 0, 1},
		},
		output: [][]float32{
			{1, 1, 1, 1, 1, 0},
			{0, near, -near, far, -far, 0},
			{0, near2, near2, far2, far2, 0},
			{0, near * near2, -near * near2, far * far2, -far * far2, 1},
		},
	},
}

// Patch returns the side of the input that a tile needs.
func (w Winograd) Patch() int { return int(w) + 2 }

// Points returns the size of the grid.
func (w Winograd) Points() int { return w.Patch() * w.Patch() }

// FilterMatrix returns the matrix, of Points rows, that evaluates the nine taps of a filter at each point.
func (w Winograd) FilterMatrix() []float32 {
	var matrix []float32
	for _, across := range transforms[w].filter {
		for _, down := range transforms[w].filter {
			for tap := range 9 {
				matrix = append(matrix, down[tap/3]*across[tap%3])
			}
		}
	}
	return matrix
}

// WinogradWork is the number of elements of working memory that the transforms need.
const WinogradWork = maxWinogradPatchWidth * maxWinogradPatchWidth * maxLanes

// WinogradInput evaluates the patch that starts x, whose rows lie rowStride apart, at each point.
func (s Set) WinogradInput(w Winograd, points []float32, pointStride int, x []float32, rowStride, channels int, work []float32) {
	args := &winogradInputArgs{
		variant: w, channels: channels, work: work[:WinogradWork],
		points: points[:(w.Points()-1)*pointStride+channels], pointStride: pointStride,
		x: x[:(w.Patch()-1)*rowStride+w.Patch()*channels], rowStride: rowStride,
	}
	args.run(s)
}

type winogradInputArgs struct {
	variant                          Winograd
	points, x, work                  []float32
	pointStride, rowStride, channels int
}

func (args *winogradInputArgs) portable() {
	n, matrix := args.variant.Patch(), transforms[args.variant].input
	for c := range args.channels {
		for i := range n {
			for j, weights := range matrix {
				args.work[i*n+j] = dot(weights, args.x[i*args.rowStride+c:], args.channels)
			}
		}
		for j := range n {
			for i, weights := range matrix {
				args.points[(j*n+i)*args.pointStride+c] = dot(weights, args.work[j:], n)
			}
		}
	}
}

func dot(weights, x []float32, stride int) (sum float32) {
	for i, weight := range weights {
		sum += weight * x[i*stride]
	}
	return sum
}

// WinogradCenter is the 2×2 pixels in the middle of a patch, one of which lies in the window of each output.
type WinogradCenter struct {
	X                       []float32
	RowStride, ColumnStride int
}

// outlierRatio is how many times the norm of a center pixel that of a corner point may be. In noise it is about 9,
// and at the limit the rounding errors are about 1e-4 of the outputs.
const outlierRatio = 256

// WinogradSuits reports whether a patch, of which points holds the evaluation, may take Winograd's way. There each
// output gets rounding errors from the whole patch, so that a NaN, an infinity or an outlier would spoil outputs whose
// windows do not hold it. Each pixel has a share in one of the grid's four corners, so those show any such value,
// and the center shows the least that a window holds.
func (s Set) WinogradSuits(w Winograd, points []float32, pointStride int, center WinogradCenter, channels int, work []float32) bool {
	last, squares := w.Patch()-1, work[:8]
	for i := range 2 {
		s.reduceRows(driver.SumSquares, squares[2*i:], points[i*last*w.Patch()*pointStride:], 2, channels, 1, last*pointStride)
		s.reduceRows(driver.SumSquares, squares[4+2*i:], center.X[i*center.RowStride:], 2, channels, 1, center.ColumnStride)
	}
	corners := (squares[0] + squares[1] + squares[2] + squares[3]) / (4 * outlierRatio * outlierRatio)
	return corners <= math.MaxFloat32 && corners <= squares[4] && corners <= squares[5] && corners <= squares[6] && corners <= squares[7]
}

// WinogradTile is the part of an output tile that lies inside the image.
type WinogradTile struct {
	Output
	Rows, Columns, Channels, RowStride int
}

// WinogradOutput interpolates a tile from the products at each point.
func (s Set) WinogradOutput(w Winograd, tile *WinogradTile, points []float32, pointStride int, work []float32) {
	end := (tile.Rows-1)*tile.RowStride + tile.Columns*tile.Channels
	args := &winogradOutputArgs{
		variant: w, rows: tile.Rows, columns: tile.Columns, channels: tile.Channels, rowStride: tile.RowStride,
		points: points[:(w.Points()-1)*pointStride+tile.Channels], pointStride: pointStride, work: work[:WinogradWork],
		out: tile.Out[:end], addend: upTo(tile.Residual, end), bias: upTo(tile.Bias, tile.Channels), finish: tile.Finish,
	}
	args.run(s)
	s.finishLate(tile.Finish, tile.Out, tile.Rows, tile.Columns*tile.Channels, tile.RowStride)
}

type winogradOutputArgs struct {
	variant                                         Winograd
	points, work, out, addend, bias                 []float32
	pointStride, rows, columns, channels, rowStride int
	finish                                          *Finish
}

func (args *winogradOutputArgs) portable() {
	n, matrix := args.variant.Patch(), transforms[args.variant].output
	for c := range args.channels {
		for j := range n {
			for i, weights := range matrix {
				args.work[i*n+j] = dot(weights, args.points[j*n*args.pointStride+c:], args.pointStride)
			}
		}
		for i := range args.rows {
			for j, weights := range matrix[:args.columns] {
				at := i*args.rowStride + j*args.channels + c
				sum := dot(weights, args.work[i*n:], 1) + valueOrZero(args.bias, c)
				args.out[at] = args.finish.apply(sum + valueOrZero(args.addend, at))
			}
		}
	}
}
