package kernel

import (
	"math"
	"math/bits"
	"math/cmplx"
)

// Number is a type that can be reduced.
type Number interface{ Float | int64 | complex128 }

// Real is a Number that has an order.
type Real interface{ Float | int64 }

// A leaf is the most that a reduction folds in one sweep. Leaves are then joined in pairs,
// so that rounding errors grow with the logarithm of the length.
const (
	leafLength = 1024
	leafRows   = 16
)

// Reducer is one way to fold many values into one.
type Reducer[T Number] struct {
	// row folds a leaf; an empty one gives the reduction's identity.
	row func(x []T) T
	// columns folds rows of len(dst) values, which start stride apart. There is at least one.
	columns func(dst, x []T, rows, stride int)
	// Join folds two results.
	Join func(a, b T) T
}

// Reducers holds the reductions of one type. Complex numbers have no Maximum or Minimum,
// and their SumAbs and SumSquares are those of their magnitudes.
type Reducers[T Number] struct {
	// Maximum and Minimum are NaN if any value is.
	Sum, Prod, Maximum, Minimum, SumAbs, SumSquares Reducer[T]
}

// Row folds x.
func (r *Reducer[T]) Row(x []T) T {
	if len(x) <= leafLength {
		return r.row(x)
	}
	half := firstHalf(len(x), leafLength)
	return r.Join(r.Row(x[:half]), r.Row(x[half:]))
}

// Columns folds rows of len(dst) values, which start stride apart, into dst. partials is the reducer that joins
// this one's results: Sum for the sums, and otherwise r itself. scratch holds [ColumnScratch] values.
func (r *Reducer[T]) Columns(dst, x []T, rows, stride int, partials *Reducer[T], scratch []T) {
	width := len(dst)
	switch {
	case rows == 0:
		fill(dst, r.row(nil))
	case rows <= leafRows:
		r.columns(dst, x[:(rows-1)*stride+width], rows, stride)
	default:
		half := firstHalf(rows, leafRows)
		r.Columns(scratch[:width], x, half, stride, partials, scratch[2*width:])
		r.Columns(scratch[width:2*width], x[half*stride:], rows-half, stride, partials, scratch[2*width:])
		partials.columns(dst, scratch, 2, width)
	}
}

// ColumnScratch returns the number of values that [Reducer.Columns] needs for its work.
func ColumnScratch(rows, width int) int {
	return 2 * width * bits.Len(uint(max(rows-1, 0)/leafRows))
}

// firstHalf splits n into two parts, of which the first is a whole number of leaves.
func firstHalf(n, leaf int) int { return ((n-1)/leaf + 1) / 2 * leaf }

// IntReducers are the reductions of integers, which wrap around.
var IntReducers = Reducers[int64]{
	Sum:        plainReducer(0, same[int64], plus[int64]),
	Prod:       plainReducer(1, same[int64], times[int64]),
	Maximum:    plainReducer(math.MinInt64, same[int64], greatest[int64]),
	Minimum:    plainReducer(math.MaxInt64, same[int64], least[int64]),
	SumAbs:     plainReducer(0, magnitude[int64], plus[int64]),
	SumSquares: plainReducer(0, square[int64], plus[int64]),
}

// ComplexReducers are the reductions of complex numbers.
var ComplexReducers = Reducers[complex128]{
	Sum:        plainReducer(0, same[complex128], plus[complex128]),
	Prod:       plainReducer(1, same[complex128], times[complex128]),
	SumAbs:     plainReducer(0, func(v complex128) complex128 { return complex(cmplx.Abs(v), 0) }, plus[complex128]),
	SumSquares: plainReducer(0, func(v complex128) complex128 { return complex(real(v*cmplx.Conj(v)), 0) }, plus[complex128]),
}

func floatReducers[T Float]() Reducers[T] {
	r := Reducers[T]{
		Sum:        Reducer[T]{row: rowSum[T], columns: columnSum[T], Join: plus[T]},
		Prod:       plainReducer(1, same[T], times[T]),
		Maximum:    plainReducer(T(math.Inf(-1)), same[T], greatest[T]),
		Minimum:    plainReducer(T(math.Inf(1)), same[T], least[T]),
		SumAbs:     plainReducer(0, magnitude[T], plus[T]),
		SumSquares: plainReducer(0, square[T], plus[T]),
	}
	r.SumAbs.row, r.SumSquares.row = rowSumAbs[T], rowSumSquares[T]
	return r
}

// plainReducer joins term(v) of each value v.
func plainReducer[T Number](identity T, term func(T) T, join func(a, b T) T) Reducer[T] {
	row := func(x []T) T {
		if len(x) == 0 {
			return identity
		}
		result := term(x[0])
		for _, v := range x[1:] {
			result = join(result, term(v))
		}
		return result
	}
	columns := func(dst, x []T, rows, stride int) {
		for i := range dst {
			dst[i] = term(x[i])
		}
		for r := 1; r < rows; r++ {
			for i, v := range x[r*stride:][:len(dst)] {
				dst[i] = join(dst[i], term(v))
			}
		}
	}
	return Reducer[T]{row: row, columns: columns, Join: join}
}

// The portable row sums have one accumulator where vectors have dozens, and make up for it in precision.

func rowSum[T Float](x []T) T {
	sum := 0.0
	for _, v := range x {
		sum += float64(v)
	}
	return T(sum)
}

func rowSumAbs[T Float](x []T) T {
	sum := 0.0
	for _, v := range x {
		sum += math.Abs(float64(v))
	}
	return T(sum)
}

func rowSumSquares[T Float](x []T) T {
	sum := 0.0
	for _, v := range x {
		sum += float64(v) * float64(v)
	}
	return T(sum)
}

func columnSum[T Float](dst, x []T, rows, stride int) {
	copy(dst, x)
	for r := 1; r < rows; r++ {
		add(dst, dst, x[r*stride:])
	}
}

func same[T Number](v T) T      { return v }
func square[T Real](v T) T      { return v * v }
func magnitude[T Real](v T) T   { return max(v, -v) }
func plus[T Number](a, b T) T   { return a + b }
func times[T Number](a, b T) T  { return a * b }
func greatest[T Real](a, b T) T { return max(a, b) }
func least[T Real](a, b T) T    { return min(a, b) }

// ArgColumns stores, for each column of rows that start stride apart, the first row that holds its greatest value,
// or else its least. As in Paddle, NaN is never chosen. best starts as the worst value, and ends as the chosen ones.
func ArgColumns[T Real](dst []int64, best, x []T, rows, stride int, findGreatest bool) {
	clear(dst)
	for r := range rows {
		for i, v := range x[r*stride:][:len(dst)] {
			if findGreatest && v > best[i] || !findGreatest && v < best[i] {
				best[i], dst[i] = v, int64(r)
			}
		}
	}
}
