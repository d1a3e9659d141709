package linalg

import (
	"slices"

	"github.com/pir/pir/core/internal/kernel"
	"github.com/pir/pir/core/internal/memory"
	"github.com/pir/pir/core/op"
)

// dense is a matrix whose rows lie a stride apart. That is the number of columns, except in a [dense.block].
type dense[T scalar] struct {
	values                []T
	rows, columns, stride int
}

func matrixOver[T scalar](values []T, rows, columns int) dense[T] {
	return dense[T]{values[:rows*columns], rows, columns, columns}
}

func newMatrix[T scalar](rows, columns int) dense[T] {
	return matrixOver(memory.Make[T](rows*columns), rows, columns)
}

func identity[T scalar](rows, columns int) dense[T] {
	return newMatrix[T](rows, columns).withUnitDiagonal()
}

func (m dense[T]) withUnitDiagonal() dense[T] {
	for i := range min(m.rows, m.columns) {
		m.values[i*m.stride+i] = 1
	}
	return m
}

func (m dense[T]) row(i int) []T { return m.values[i*m.stride:][:m.columns] }

func (m dense[T]) at(i, j int) T { return m.values[i*m.stride+j] }

// block returns the rows from top to bottom and the columns from left to right, without those ends, in the same memory.
func (m dense[T]) block(top, bottom, left, right int) dense[T] {
	return dense[T]{m.values[min(top*m.stride+left, len(m.values)):], bottom - top, right - left, m.stride}
}

// from returns the block that starts at a row and a column.
func (m dense[T]) from(top, left int) dense[T] { return m.block(top, m.rows, left, m.columns) }

func (m dense[T]) clone() dense[T] { return matrixOver(slices.Clone(m.values), m.rows, m.columns) }

func (m dense[T]) swapRows(i, j int) {
	if i == j {
		return
	}
	a, b := m.row(i), m.row(j)
	for k := range a {
		a[k], b[k] = b[k], a[k]
	}
}

func (m dense[T]) swapColumns(i, j int) {
	for k := range m.rows {
		row := m.row(k)
		row[i], row[j] = row[j], row[i]
	}
}

// readColumn fills x from a column, starting at a row.
func (m dense[T]) readColumn(x []T, top, column int) []T {
	for i := range x {
		x[i] = m.values[(top+i)*m.stride+column]
	}
	return x
}

func (m dense[T]) transposeInto(t dense[T]) dense[T] {
	if m.rows > 0 && m.columns > 0 {
		kernel.MoverOf[T](kernel.Chosen()).Transpose(t.values, m.values, m.rows, m.columns, t.stride, m.stride)
	}
	return t
}

func (m dense[T]) transpose() dense[T] { return m.transposeInto(newMatrix[T](m.columns, m.rows)) }

// adjoint returns the conjugate transpose.
func (m dense[T]) adjoint() dense[T] {
	t := m.transpose()
	conjugate(t.values)
	return t
}

func (m dense[T]) adjointIf(wanted bool) dense[T] {
	if wanted {
		return m.adjoint()
	}
	return m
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
	product, negated := newMatrix[T](m.rows, other.columns), m.clone()
	scaleBy(negated.values, -1)
	product.subtractProduct(c, negated, other)
	return product
}

// subtractProduct takes a·b from m. A large product is spread over the threads, in slabs of b that stay in the cache.
func (m dense[T]) subtractProduct(c *op.Call, a, b dense[T]) {
	const slab, band = 128, 32
	if m.rows*m.columns*b.rows <= slab*slab*band {
		m.subtractSmallProduct(a, b)
		return
	}
	bands := (m.rows + band - 1) / band
	c.For(bands*((m.columns+slab-1)/slab), slab*b.rows, func(start, end int) {
		for tile := start; tile < end; tile++ {
			top, left := tile%bands*band, tile/bands*slab
			bottom, right := min(top+band, m.rows), min(left+slab, m.columns)
			for k := 0; k < b.rows; k += slab {
				next := min(k+slab, b.rows)
				m.block(top, bottom, left, right).subtractSmallProduct(a.block(top, bottom, k, next), b.block(k, next, left, right))
			}
		}
	})
}

func (m dense[T]) subtractSmallProduct(a, b dense[T]) {
	kernel.SubtractProduct(kernel.Chosen(), m.values, a.values, b.values,
		&kernel.Blocks{Rows: m.rows, Depth: b.rows, Columns: m.columns, OutRow: m.stride, ARow: a.stride, BRow: b.stride})
}

// timesVector fills out with m·x.
func (m dense[T]) timesVector(out, x []T) {
	if singles, ok := any(out).([]float32); ok {
		factors, _ := any(x).([]float32)
		values, _ := any(m.values).([]float32)
		kernel.Chosen().MultiplyInPlace(singles, factors, kernel.Plane[float32]{Data: values, Row: 1, Column: m.stride}, nil)
		return
	}
	for i := range out {
		var sum T
		for k, value := range m.row(i)[:len(x)] {
			sum += value * x[k]
		}
		out[i] = sum
	}
}

// rowOf and columnOf make a matrix of a vector.
func rowOf[T scalar](x []T) dense[T] { return matrixOver(x, 1, len(x)) }

func columnOf[T scalar](x []T) dense[T] { return matrixOver(x, len(x), 1) }
