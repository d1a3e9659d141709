package linalg

import (
	"math"
	"math/cmplx"
	"slices"

	"github.com/pir/pir/core/internal/memory"
	"github.com/pir/pir/core/op"
)

// matrix is a dense row-major matrix. The factorizations work on complex128, which serves every dtype:
// the imaginary parts of a real problem stay zero.
type matrix struct {
	rows, columns int
	values        []complex128
}

func newMatrix(rows, columns int) matrix {
	return matrix{rows, columns, memory.Make[complex128](rows * columns)}
}

func identity(rows, columns int) matrix {
	m := newMatrix(rows, columns)
	for i := range min(rows, columns) {
		m.row(i)[i] = 1
	}
	return m
}

func (m matrix) row(i int) []complex128 { return m.values[i*m.columns:][:m.columns] }

func (m matrix) at(i, j int) complex128 { return m.values[i*m.columns+j] }

func (m matrix) clone() matrix { return matrix{m.rows, m.columns, slices.Clone(m.values)} }

func (m matrix) swapRows(i, j int) {
	a, b := m.row(i), m.row(j)
	for k := range a {
		a[k], b[k] = b[k], a[k]
	}
}

func (m matrix) transpose() matrix {
	t := newMatrix(m.columns, m.rows)
	for i, value := range m.values {
		t.row(i % m.columns)[i/m.columns] = value
	}
	return t
}

// adjoint returns the conjugate transpose.
func (m matrix) adjoint() matrix {
	t := m.transpose()
	for i, value := range t.values {
		t.values[i] = cmplx.Conj(value)
	}
	return t
}

// upper returns the given number of rows, with zeros below the diagonal.
func (m matrix) upper(rows int) matrix {
	u := newMatrix(rows, m.columns)
	for i := range min(rows, m.columns) {
		copy(u.row(i)[i:], m.row(i)[i:])
	}
	return u
}

func (m matrix) times(c *op.Call, other matrix) matrix {
	product := newMatrix(m.rows, other.columns)
	c.For(m.rows, len(other.values), func(start, end int) {
		for i := start; i < end; i++ {
			for k, factor := range m.row(i) {
				addScaled(product.row(i), factor, other.row(k))
			}
		}
	})
	return product
}

// addScaled adds factor times x to sums.
func addScaled(sums []complex128, factor complex128, x []complex128) {
	for i, value := range x {
		sums[i] += factor * value
	}
}

func scaleBy(x []complex128, factor complex128) {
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
