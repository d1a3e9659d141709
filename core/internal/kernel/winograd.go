package kernel

import (
	"math"
	"slices"

	"github.com/pir/pir/internal/driver"
)

// Winograd is a form of Winograd's convolution, which makes square tiles of Side outputs with a square filter of Taps.
// It evaluates each input patch and each filter at a grid of points, multiplies there, and interpolates the tile from
// the products. The grid is stored column by column.
type Winograd struct{ Side, Taps int }

// Winograds lists the forms that have kernels. A patch of 8 has four times the rounding error of one of 6,
// which three taps would gain too little to repay.
var Winograds = [...]Winograd{{2, 3}, {4, 3}, {5, 2}, {5, 4}, {4, 5}}

const widestPatch = 8

// nodes has, for each side of a patch, the positive points at which it is evaluated besides 0 and infinity.
// They lose less precision than the usual whole numbers.
var nodes = [widestPatch + 1][]float64{4: {1}, 6: {0.625, 1.5}, 8: {0.5, 1, 1.75}}

// Patch returns the side of the input that a tile needs.
func (w Winograd) Patch() int { return w.Side + w.Taps - 1 }

// Points returns the size of the grid.
func (w Winograd) Points() int { return w.Patch() * w.Patch() }

// A transform is the three matrices of one axis. Those of the input and the filter have a row for each point,
// and that of the output a column.
type transform struct {
	input, filter, output [widestPatch][widestPatch]float32
}

var transforms = func() map[Winograd]*transform {
	all := map[Winograd]*transform{}
	for _, w := range Winograds {
		all[w] = w.toomCook()
	}
	return all
}()

// toomCook derives the matrices from the points. A row of the input's is the polynomial that is zero at the other points.
func (w Winograd) toomCook() *transform {
	t, finite := new(transform), []float64{0}
	for _, node := range nodes[w.Patch()] {
		finite = append(finite, node, -node)
	}
	for i, point := range finite {
		others, value := slices.Concat(finite[:i], finite[i+1:]), 1.0
		for _, other := range others {
			value *= point - other
		}
		t.input[i] = polynomialOf(others)
		for k, power := 0, 1.0; k < w.Patch(); k, power = k+1, power*point {
			t.filter[i][k], t.output[k][i] = float32(power/value), float32(power)
		}
	}
	infinity := len(finite)
	t.input[infinity], t.filter[infinity][w.Taps-1], t.output[w.Side-1][infinity] = polynomialOf(finite), 1, 1
	return t
}

// polynomialOf returns the coefficients of 1, x, x²... in the product of x - root over the roots.
func polynomialOf(roots []float64) [widestPatch]float32 {
	product := [widestPatch]float32{1}
	for _, root := range roots {
		var lower float32
		for k, coefficient := range product {
			product[k], lower = lower-float32(root)*coefficient, coefficient
		}
	}
	return product
}

// FilterMatrix returns the matrix, of Points rows, that evaluates the Taps² weights of a filter at each point.
func (w Winograd) FilterMatrix() []float32 {
	var matrix []float32
	rows := transforms[w].filter[:w.Patch()]
	for _, across := range rows {
		for _, down := range rows {
			for tap := range w.Taps * w.Taps {
				matrix = append(matrix, down[tap/w.Taps]*across[tap%w.Taps])
			}
		}
	}
	return matrix
}

// WinogradWork is the number of elements of working memory that the transforms need.
const WinogradWork = widestPatch * widestPatch * maxLanes

// WinogradPatch is the input of a tile, which starts X.
type WinogradPatch struct {
	X                                []float32
	Channels, PixelStride, RowStride int
}

// WinogradInput evaluates a patch at each point, and returns the sum of its squares.
func (s Set) WinogradInput(w Winograd, points []float32, pointStride int, patch WinogradPatch, work []float32) (energy float32) {
	args := &winogradInputArgs{
		variant: w.Patch(), form: w, channels: patch.Channels, work: work[:WinogradWork],
		points: points[:(w.Points()-1)*pointStride+patch.Channels], pointStride: pointStride,
		x:         patch.X[:(w.Patch()-1)*(patch.RowStride+patch.PixelStride)+patch.Channels],
		rowStride: patch.RowStride, pixelStride: patch.PixelStride, ahead: w.Patch() * patch.PixelStride,
	}
	args.run(s)
	return args.energy
}

type winogradInputArgs struct {
	variant                                       int
	form                                          Winograd
	points, x, work                               []float32
	pointStride, rowStride, pixelStride, channels int
	// ahead is how far along each row the next tile's pixels start, which are prefetched.
	ahead  int
	energy float32
}

func (args *winogradInputArgs) portable() {
	n, matrix := args.variant, &transforms[args.form].input
	for c := range args.channels {
		for i := range n {
			row := args.x[i*args.rowStride+c:]
			for j := range n {
				args.work[i*n+j] = dot(matrix[j][:n], row, args.pixelStride)
				args.energy += row[j*args.pixelStride] * row[j*args.pixelStride]
			}
		}
		for j := range n {
			for i := range n {
				args.points[(j*n+i)*args.pointStride+c] = dot(matrix[i][:n], args.work[j:], n)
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

// Anchors returns positions along a patch, one of which lies in the window of each output.
// There are at least two, so that an outlier is never the only one.
func (w Winograd) Anchors() (positions []int) {
	if w.Side < w.Taps {
		return []int{w.Side - 1, w.Side}
	}
	for output := 0; output < w.Side; output += w.Taps {
		positions = append(positions, min(output+w.Taps, w.Side)-1)
	}
	return positions
}

// WinogradSuits reports whether a patch of some energy may take Winograd's way, as far as one of its pixels shows.
// There each output gets rounding errors from the whole patch, so that a NaN, an infinity or an outlier would spoil
// outputs whose windows do not hold it. A window holds no less than any pixel of it.
func (s Set) WinogradSuits(w Winograd, energy float32, pixel, work []float32) bool {
	// ratio is how many times the norm of the pixel that of the patch may be. In noise it is the side of the patch,
	// and at the limit the rounding errors are about 1e-4 of the outputs.
	ratio := float32(pick(w.Patch() < widestPatch, 384, 128))
	s.reduceRows(driver.SumSquares, work, pixel, 1, len(pixel), 1, 0)
	return energy <= math.MaxFloat32 && energy/(ratio*ratio) <= work[0]
}

// WinogradTile is the part of an output tile that lies inside the image.
type WinogradTile struct {
	Output
	Rows, Columns, Channels, PixelStride, RowStride int
}

// WinogradOutput interpolates a tile from the products at each point.
func (s Set) WinogradOutput(w Winograd, tile *WinogradTile, points []float32, pointStride int, work []float32) {
	end := (tile.Rows-1)*tile.RowStride + (tile.Columns-1)*tile.PixelStride + tile.Channels
	args := &winogradOutputArgs{
		variant: 10*w.Patch() + w.Side, form: w, rows: tile.Rows, columns: tile.Columns, channels: tile.Channels,
		rowStride: tile.RowStride, pixelStride: tile.PixelStride,
		points: points[:(w.Points()-1)*pointStride+tile.Channels], pointStride: pointStride, work: work[:WinogradWork],
		out: tile.Out[:end], addend: upTo(tile.Residual, end), bias: upTo(tile.Bias, tile.Channels), finish: tile.Finish,
	}
	args.run(s)
	for row := range tile.Rows {
		s.finishLate(tile.Finish, tile.Out[row*tile.RowStride:], tile.Columns, tile.Channels, tile.PixelStride)
	}
}

type winogradOutputArgs struct {
	variant                                                      int
	form                                                         Winograd
	points, work, out, addend, bias                              []float32
	pointStride, rows, columns, channels, rowStride, pixelStride int
	finish                                                       *Finish
}

func (args *winogradOutputArgs) portable() {
	n, matrix := args.form.Patch(), &transforms[args.form].output
	for c := range args.channels {
		for j := range n {
			for i := range args.rows {
				args.work[i*n+j] = dot(matrix[i][:n], args.points[j*n*args.pointStride+c:], args.pointStride)
			}
		}
		for i := range args.rows {
			for j := range args.columns {
				at := i*args.rowStride + j*args.pixelStride + c
				sum := dot(matrix[j][:n], args.work[i*n:], 1) + valueOrZero(args.bias, c)
				args.out[at] = args.finish.apply(sum + valueOrZero(args.addend, at))
			}
		}
	}
}
