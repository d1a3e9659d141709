package linalg

import (
	"math"
	"math/cmplx"

	"github.com/pir/pir/core/internal/kernel"
)

// scalar is what matrices hold. Only float32 has vector kernels. It also serves the narrower floats.
type scalar interface {
	float32 | float64 | complex128
}

// epsilon is the distance from 1 to the next float64, and singleEpsilon to the next float32.
const epsilon, singleEpsilon = 0x1p-52, 0x1p-23

func isComplex[T scalar]() bool {
	_, is := any(T(0)).(complex128)
	return is
}

func toComplex[T scalar](x T) complex128 {
	switch x := any(x).(type) {
	case float32:
		return complex(float64(x), 0)
	case float64:
		return complex(x, 0)
	}
	z, _ := any(x).(complex128)
	return z
}

// fromComplex drops the imaginary part if T has none.
func fromComplex[T scalar](z complex128) (x T) {
	switch x := any(&x).(type) {
	case *float32:
		*x = float32(real(z))
	case *float64:
		*x = real(z)
	case *complex128:
		*x = z
	}
	return x
}

func fromReal[T scalar](x float64) T { return fromComplex[T](complex(x, 0)) }

func realPart[T scalar](x T) float64 { return real(toComplex(x)) }

func conj[T scalar](x T) T {
	if z, ok := any(&x).(*complex128); ok {
		*z = cmplx.Conj(*z)
	}
	return x
}

// taxicab is LAPACK's cheap measure of size.
func taxicab(z complex128) float64 { return math.Abs(real(z)) + math.Abs(imag(z)) }

// phase returns z scaled to the length 1, or 1 for zero.
func phase(z complex128) complex128 {
	length := cmplx.Abs(z)
	if length == 0 {
		return 1
	}
	return complex(real(z)/length, imag(z)/length)
}

func conjugate[T scalar](x []T) {
	values, _ := any(x).([]complex128)
	for i, value := range values {
		values[i] = cmplx.Conj(value)
	}
}

// worthACall is the fewest elements for which a vector kernel beats a loop.
const worthACall = 12

func scaleBy[T scalar](x []T, factor T) {
	if singles, ok := any(x).([]float32); ok && len(x) >= worthACall {
		kernel.LoopsOf[float32](kernel.Chosen()).Affine(singles, singles, float32(realPart(factor)), float32(kernel.NegativeZero))
		return
	}
	for i := range x {
		x[i] *= factor
	}
}

// divideBy is slower than a multiple of the inverse, but leaves equal rows to cancel exactly.
func divideBy[T scalar](x []T, divisor T) {
	for i := range x {
		x[i] /= divisor
	}
}

// euclidean returns the length of a vector, even where its square would overflow or vanish.
func euclidean[T scalar](x []T) float64 {
	var square float64
	switch x := any(x).(type) {
	case []float32:
		square = sumOfSquares(x)
	case []float64:
		square = sumOfSquares(x)
	case []complex128:
		for _, z := range x {
			square += real(z)*real(z) + imag(z)*imag(z)
		}
	}
	if isSafeSquare(square) {
		return math.Sqrt(square)
	}
	length := 0.0
	for _, value := range x {
		length = math.Hypot(length, cmplx.Abs(toComplex(value)))
	}
	return length
}

func isSafeSquare(square float64) bool { return square > 1e-200 && square < 1e200 }

func sumOfSquares[T float32 | float64](x []T) (sum float64) {
	for _, value := range x {
		sum += float64(value) * float64(value)
	}
	return sum
}

// largest returns the position of the first largest element.
func largest[T scalar](x []T) (position int) {
	if singles, ok := any(x).([]float32); ok {
		size := math.Float32bits(singles[0]) << 1 // without their signs, floats compare as their bits do
		for i, value := range singles {
			if other := math.Float32bits(value) << 1; other > size {
				position, size = i, other
			}
		}
		return position
	}
	size := taxicab(toComplex(x[0]))
	for i, value := range x {
		if other := taxicab(toComplex(value)); other > size {
			position, size = i, other
		}
	}
	return position
}
