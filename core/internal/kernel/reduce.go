package kernel

import (
	"math/bits"

	"github.com/pir/pir/internal/driver"
)

// Number is a type that can be reduced.
type Number interface{ Float | int64 | complex128 }

// Real is a Number that has an order.
type Real interface{ Float | int64 }

// A leaf is the most that a reduction folds in one sweep. The results of leaves are reduced in turn,
// so that rounding errors grow with the logarithm of the length.
const (
	leafLength = 1024
	leafRows   = 8
)

// streams is the number of rows that are best read side by side: one alone gets half the memory's bandwidth.
const streams = 4

// Reducers folds values of one type by Sum, Prod, Maximum, Minimum, SumAbs or SumSquares.
// A Maximum or Minimum is NaN if any value is. No values give the reduction's identity.
type Reducers[T Number] struct {
	// rows folds leaves of the given width: that at x[r·xStride] into dst[r·dstStride], for r below rows.
	rows func(reduction driver.Reduction, dst, x []T, rows, width, dstStride, xStride int)
	// columns folds one or more rows of len(dst) values, which start stride apart. dst may be the first.
	columns func(reduction driver.Reduction, dst, x []T, rows, stride int)
}

// OfPartials returns the reduction that joins partial results of the given one.
func OfPartials(reduction driver.Reduction) driver.Reduction {
	if reduction == driver.SumAbs || reduction == driver.SumSquares {
		return driver.Sum
	}
	return reduction
}

// Rows folds each of len(dst) adjacent rows of the given width. scratch holds [RowScratch] values.
func (r *Reducers[T]) Rows(reduction driver.Reduction, dst, x []T, width int, scratch []T) {
	if width <= leafLength {
		r.rows(reduction, dst, x, len(dst), width, 1, width)
		return
	}
	whole, leaves := width/leafLength, (width-1)/leafLength+1
	for first := 0; first < len(dst); {
		group, rows := x[first*width:], 1
		if first+streams <= len(dst) {
			rows = streams
			for leaf := range whole {
				r.rows(reduction, scratch[leaf:], group[leaf*leafLength:], rows, leafLength, leaves, width)
			}
		} else {
			r.rows(reduction, scratch, group, whole, leafLength, 1, leafLength)
		}
		if whole < leaves {
			r.rows(reduction, scratch[whole:], group[whole*leafLength:], rows, width%leafLength, leaves, width)
		}
		r.Rows(OfPartials(reduction), dst[first:first+rows], scratch, leaves, scratch[rows*leaves:])
		first += rows
	}
}

// RowScratch returns the number of values that [Reducers.Rows] needs for its work.
func RowScratch(width int) int {
	if width <= leafLength {
		return 0
	}
	leaves := (width-1)/leafLength + 1
	return streams*leaves + RowScratch(leaves)
}

// Columns folds rows of len(dst) values, which start stride apart. scratch holds [ColumnScratch] values.
func (r *Reducers[T]) Columns(reduction driver.Reduction, dst, x []T, rows, stride int, scratch []T) {
	width, joined := len(dst), rowsToJoin(rows, len(dst))
	if joined == 1 || stride != width {
		r.inPairs(reduction, dst, x, rows, stride, scratch)
		return
	}
	wide, whole := joined*width, rows/joined
	partials, scratch := scratch[:wide+width], scratch[wide+width:]
	r.inPairs(reduction, partials[:wide], x, whole, wide, scratch)
	r.inPairs(reduction, partials[wide:], x[whole*wide:], rows%joined, width, scratch)
	r.inPairs(OfPartials(reduction), dst, partials, joined+1, width, scratch)
}

// rowsToJoin returns how many narrow rows are best read as one, which fills whole vectors and repays a call.
func rowsToJoin(rows, width int) int {
	const narrow, joined = 128, 16
	if width > narrow || rows < joined*leafRows {
		return 1
	}
	return joined
}

func (r *Reducers[T]) inPairs(reduction driver.Reduction, dst, x []T, rows, stride int, scratch []T) {
	width := len(dst)
	switch {
	case rows == 0:
		r.Rows(reduction, dst, nil, 0, nil)
	case rows <= leafRows:
		r.columns(reduction, dst, x, rows, stride)
	default:
		half := ((rows-1)/leafRows + 1) / 2 * leafRows
		r.inPairs(reduction, scratch[:width], x, half, stride, scratch[2*width:])
		r.inPairs(reduction, scratch[width:2*width], x[half*stride:], rows-half, stride, scratch[2*width:])
		r.columns(OfPartials(reduction), dst, scratch, 2, width)
	}
}

// ColumnScratch returns the number of values that [Reducers.Columns] needs for its work.
func ColumnScratch(rows, width int) int {
	depth := bits.Len(uint(max(rows-1, 0) / leafRows))
	return 2 * (depth + 1) * width * rowsToJoin(rows, width)
}

type reduceRowsArgs struct {
	variant                         driver.Reduction
	dst, x                          []float32
	rows, width, dstStride, xStride int
	// perStream is rows/streams.
	perStream int
}

func (args *reduceRowsArgs) portable() {
	reduceRows(args.variant, args.dst, args.x, args.rows, args.width, args.dstStride, args.xStride)
}

func (s Set) reduceRows(reduction driver.Reduction, dst, x []float32, rows, width, dstStride, xStride int) {
	if rows > 0 {
		dst, x = dst[:(rows-1)*dstStride+1], x[:(rows-1)*xStride+width]
		args := &reduceRowsArgs{reduction, dst, x, rows, width, dstStride, xStride, rows / streams}
		args.run(s)
	}
}

type reduceColumnsArgs struct {
	variant      driver.Reduction
	dst, x       []float32
	rows, stride int
}

func (args *reduceColumnsArgs) portable() {
	reduceColumns(args.variant, args.dst, args.x, args.rows, args.stride)
}

func (s Set) reduceColumns(reduction driver.Reduction, dst, x []float32, rows, stride int) {
	args := &reduceColumnsArgs{reduction, dst, x[:(rows-1)*stride+len(dst)], rows, stride}
	args.run(s)
}

// ArgColumns stores, for each column of rows that start stride apart, the first row that holds its Maximum or
// Minimum. As in Paddle, NaN is never chosen. best holds len(dst) values.
func ArgColumns[T Real](reduction driver.Reduction, dst []int64, x []T, rows, stride int, best []T) {
	clear(dst)
	fill(best[:len(dst)], identityOf[T](reduction))
	greatest := reduction == driver.Maximum
	for r := range rows {
		for i, v := range x[r*stride:][:len(dst)] {
			if greatest && v > best[i] || !greatest && v < best[i] {
				best[i], dst[i] = v, int64(r)
			}
		}
	}
}
