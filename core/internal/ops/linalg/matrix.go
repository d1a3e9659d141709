package linalg

import (
	"math"
	"math/cmplx"
	"slices"

	"github.com/pir/pir/core/internal/kernel"
	"github.com/pir/pir/core/internal/memory"
	"github.com/pir/pir/core/op"
)

// scalar is what matrices hold. The eliminations have float32, for its vectors. Complex128 serves every other dtype and
// factorization: the imaginary parts of a real problem stay zero.
type scalar interface{ float32 | complex128 }

// dense is a row-major matrix.
type dense[T scalar] struct {
	rows, columns int
	values        []T
}

type matrix = dense[complex128]

func newMatrix[T scalar](rows, columns int) dense[T] {
	return dense[T]{rows, columns, memory.Make[T](rows * columns)}
}

func identity[T scalar](rows, columns int) dense[T] {
	m := newMatrix[T](rows, columns)
	for i := range min(rows, columns) {
		m.row(i)[i] = 1
	}
	return m
}

func (m dense[T]) row(i int) []T { return m.values[i*m.columns:][:m.columns] }

func (m dense[T]) at(i, j int) T { return m.values[i*m.columns+j] }

func (m dense[T]) clone() dense[T] { return dense[T]{m.rows, m.columns, slices.Clone(m.values)} }

func (m dense[T]) swapRows(i, j int) {
	if i == j {
		return
	}
	a, b := m.row(i), m.row(j)
	for k := range a {
		a[k], b[k] = b[k], a[k]
	}
}

func (m dense[T]) transpose() dense[T] {
	t := newMatrix[T](m.columns, m.rows)
	if len(m.values) > 0 {
		kernel.MoverOf[T](kernel.Chosen()).Transpose(t.values, m.values, m.rows, m.columns, m.rows, m.columns)
	}
	return t
}

// adjoint returns the conjugate transpose.
func (m dense[T]) adjoint() dense[T] {
	t := m.transpose()
	conjugate(t.values)
	return t
}

// upper returns the given number of rows, with zeros below the diagonal.
func (m dense[T]) upper(rows int) dense[T] {
	u := newMatrix[T](rows, m.columns)
	for i := range min(rows, m.columns) {
		copy(u.row(i)[i:], m.row(i)[i:])
	}
	return u
}

func (m dense[T]) times(c *op.Call, other dense[T]) dense[T] {
	product := newMatrix[T](m.rows, other.columns)
	c.For(m.rows, len(other.values), func(start, end int) {
		for i := start; i < end; i++ {
			addProduct(product.row(i), m.row(i), other.below(0, 0))
		}
	})
	return product
}

// below returns the part of a matrix that starts at a row and a column.
func (m dense[T]) below(row, column int) kernel.Plane[T] {
	return kernel.Plane[T]{Data: m.values, Offset: row*m.columns + column, Row: m.columns, Column: 1}
}

// addProduct adds x times a matrix to sums. Its rows or else its columns lie in runs.
func addProduct[T scalar](sums, x []T, m kernel.Plane[T]) {
	const worthACall = 32
	if singles, ok := any(sums).([]float32); ok && len(sums)*len(x) >= worthACall {
		factors, _ := any(x).([]float32)
		values, _ := any(m.Data).([]float32)
		kernel.Chosen().MultiplyInPlace(singles, factors, kernel.Plane[float32]{Data: values, Offset: m.Offset, Row: m.Row, Column: m.Column}, singles)
		return
	}
	if m.Column == 1 && len(sums) > 0 {
		for k, factor := range x {
			addScaled(sums, factor, m.Data[m.Offset+k*m.Row:][:len(sums)])
		}
		return
	}
	for i, sum := range sums {
		for k, factor := range x {
			sum += factor * m.Data[m.Offset+i*m.Column+k]
		}
		sums[i] = sum
	}
}

// negated returns -x, in the memory of scratch.
func negated[T scalar](scratch, x []T) []T {
	for i, value := range x {
		scratch[i] = -value
	}
	return scratch[:len(x)]
}

func conjugate[T scalar](x []T) {
	values, _ := any(x).([]complex128)
	for i, value := range values {
		values[i] = cmplx.Conj(value)
	}
}

func toComplex[T scalar](x T) complex128 {
	if single, ok := any(x).(float32); ok {
		return complex(float64(single), 0)
	}
	z, _ := any(x).(complex128)
	return z
}

func fromReal[T scalar](x float64) T {
	if single, ok := any(float32(x)).(T); ok {
		return single
	}
	z, _ := any(complex(x, 0)).(T)
	return z
}

// addScaled adds factor times x to sums.
func addScaled[T scalar](sums []T, factor T, x []T) {
	sums = sums[:len(x)]
	for i, value := range x {
		sums[i] += factor * value
	}
}

func scaleBy[T scalar](x []T, factor T) {
	for i := range x {
		x[i] *= factor
	}
}

// innerProduct conjugates y.
func innerProduct(x, y []complex128) complex128 {
	var sum complex128
	for i, value := range x {
		sum += value * cmplx.Conj(y[i])
	}
	return sum
}

// euclidean returns the length of a vector, even where its square would overflow or vanish.
func euclidean(x []complex128) float64 {
	if square := real(innerProduct(x, x)); square > 1e-200 && square < 1e200 {
		return math.Sqrt(square)
	}
	length := 0.0
	for _, value := range x {
		length = math.Hypot(length, cmplx.Abs(value))
	}
	return length
}

// phase returns z scaled to the length 1, or 1 for zero.
func phase(z complex128) complex128 {
	length := cmplx.Abs(z)
	if length == 0 {
		return 1
	}
	return complex(real(z)/length, imag(z)/length)
}
