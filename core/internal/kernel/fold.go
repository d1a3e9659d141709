package kernel

import (
	"math"
	"math/cmplx"

	"github.com/pir/pir/internal/driver"
)

// IntReducers reduces integers, which wrap around.
var IntReducers = Reducers[int64]{
	rows: func(reduction driver.Reduction, dst, x []int64, rows, width, dstStride, xStride int) {
		for i := range rows {
			dst[i*dstStride] = fold[int64](reduction, x, i*xStride, width, 1)
		}
	},
	columns: func(reduction driver.Reduction, dst, x []int64, rows, stride int) {
		for i := range dst {
			dst[i] = fold[int64](reduction, x, i, rows, stride)
		}
	},
}

// ComplexReducers has no Maximum or Minimum. Its SumAbs and SumSquares are those of the magnitudes.
var ComplexReducers = Reducers[complex128]{
	rows: func(reduction driver.Reduction, dst, x []complex128, rows, width, dstStride, xStride int) {
		for i := range rows {
			dst[i*dstStride] = foldComplex(reduction, x, i*xStride, width, 1)
		}
	},
	columns: func(reduction driver.Reduction, dst, x []complex128, rows, stride int) {
		for i := range dst {
			dst[i] = foldComplex(reduction, x, i, rows, stride)
		}
	},
}

// The portable twins have one accumulator where vectors have many, and make up for it in precision.

func reduceRows[T Float](reduction driver.Reduction, dst, x []T, rows, width, dstStride, xStride int) {
	for i := range rows {
		dst[i*dstStride] = T(fold[float64](reduction, x, i*xStride, width, 1))
	}
}

func reduceColumns[T Float](reduction driver.Reduction, dst, x []T, rows, stride int) {
	for i := range dst {
		dst[i] = T(fold[float64](reduction, x, i, rows, stride))
	}
}

// fold reduces count values of x, from start and stride apart, in the type Wide.
func fold[Wide, T Real](reduction driver.Reduction, x []T, start, count, stride int) Wide {
	result := identityOf[Wide](reduction)
	for i := range count {
		switch v := Wide(x[start+i*stride]); reduction {
		case driver.Prod:
			result *= v
		case driver.Maximum:
			result = max(result, v)
		case driver.Minimum:
			result = min(result, v)
		case driver.SumAbs:
			result += max(v, -v)
		case driver.SumSquares:
			result += v * v
		default:
			result += v
		}
	}
	return result
}

func identityOf[T Real](reduction driver.Reduction) T {
	lowest, highest := T(math.Inf(-1)), T(math.Inf(1))
	if _, integer := any(lowest).(int64); integer {
		lowest, highest = math.MinInt64, math.MaxInt64
	}
	switch reduction {
	case driver.Prod:
		return 1
	case driver.Maximum:
		return lowest
	case driver.Minimum:
		return highest
	default:
		return 0
	}
}

func foldComplex(reduction driver.Reduction, x []complex128, start, count, stride int) complex128 {
	result := complex(identityOf[float64](reduction), 0)
	for i := range count {
		switch v := x[start+i*stride]; reduction {
		case driver.Prod:
			result *= v
		case driver.SumAbs:
			result += complex(cmplx.Abs(v), 0)
		case driver.SumSquares:
			result += complex(real(v)*real(v)+imag(v)*imag(v), 0)
		default:
			result += v
		}
	}
	return result
}
