package linalg

import (
	"errors"
	"math"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/kernel"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

var lu = declare.Op{
	Signature: "lu(Tensor x, bool pivot = true) -> out, pivots, infos",
	InPlace:   op.Names{"out": "x"},
	Legacy:    []declare.Legacy{{Type: "lu", Names: op.Names{"pivot": "pivots", "pivots": "Pivots"}}},
	InferMeta: func(m *op.Meta) error {
		x, err := wantMatrices(m, "x")
		m.SetLike("out", "x")
		m.Set("pivots", tensor.Int32, x.of(x.shorterSide()))
		m.Set("infos", tensor.Int32, x.batch)
		if !m.Bool("pivot") {
			return errors.New("pivot is false, which Paddle takes only on a GPU")
		}
		return err
	},
	Kernels:  eliminating(runLU[float32], runLU[complex128]),
	Gradient: gradLU,
}

// runLU counts rows from 1, as LAPACK does; an info of 0 means that no pivot is zero.
func runLU[T scalar](c *op.Call) error {
	out, pivots, infos := op.Out[T](c, "out"), op.Out[int32](c, "pivots"), op.Out[int32](c, "infos")
	return eachMatrix(c, func(i int, x dense[T]) error {
		f := factorLU(c, x)
		put(out, i, f.values)
		for k, row := range f.swaps {
			pivots[i*len(f.swaps)+k] = int32(row + 1)
		}
		infos[i] = int32(f.firstZero() + 1)
		return nil
	})
}

// luFactors holds an upper triangle and, below it, a lower one whose diagonal is 1.
// Their product is the matrix with each row k in turn exchanged for the row swaps[k].
type luFactors[T scalar] struct {
	dense[T]
	swaps []int
}

// factorLU overwrites a. In Crout's order each column and each row is finished by one product of a vector and a matrix.
func factorLU[T scalar](c *op.Call, a dense[T]) luFactors[T] {
	swaps, scratch := make([]int, min(a.rows, a.columns)), make([]T, a.rows)
	for k := range swaps {
		c.Checkpoint()
		factors, column := scratch[:k], scratch[k:]
		for i := range factors {
			factors[i] = -a.at(i, k)
		}
		a.reduceColumn(column, k, factors)
		pivot := largest(column)
		swaps[k], column[0], column[pivot] = k+pivot, column[pivot], column[0]
		a.swapRows(k, swaps[k])
		a.storeColumn(k, column)
		addProduct(a.row(k)[k+1:], negated(scratch, a.row(k)[:k]), a.below(0, k+1))
	}
	return luFactors[T]{a, swaps}
}

// reduceColumn sets column to that of m from the diagonal down, plus the earlier columns times the factors.
func (m dense[T]) reduceColumn(column []T, k int, factors []T) {
	for i := range column {
		column[i] = m.at(k+i, k)
	}
	addProduct(column, factors, kernel.Plane[T]{Data: m.values, Offset: k * m.columns, Row: 1, Column: m.columns})
}

// storeColumn writes a column from the diagonal down, with the rest divided by its first element unless that is zero.
func (m dense[T]) storeColumn(k int, column []T) {
	for i, value := range column {
		if i > 0 && column[0] != 0 {
			value /= column[0]
		}
		m.values[(k+i)*m.columns+k] = value
	}
}

// largest returns the position of the first largest element, by LAPACK's measure.
func largest[T scalar](x []T) (position int) {
	switch x := any(x).(type) {
	case []float32:
		size := math.Abs(float64(x[0]))
		for i, value := range x {
			if other := math.Abs(float64(value)); other > size {
				position, size = i, other
			}
		}
	case []complex128:
		size := func(z complex128) float64 { return math.Abs(real(z)) + math.Abs(imag(z)) }
		for i, value := range x {
			if size(value) > size(x[position]) {
				position = i
			}
		}
	}
	return position
}

// firstZero returns the first row whose pivot is zero, or -1.
func (f luFactors[T]) firstZero() int {
	for k := range f.swaps {
		if f.at(k, k) == 0 {
			return k
		}
	}
	return -1
}

var errSingular = errors.New("is singular")

// solve overwrites b with the x for which the factored matrix times x is b.
func (f luFactors[T]) solve(c *op.Call, b dense[T]) error {
	if f.firstZero() >= 0 {
		return errSingular
	}
	for k, row := range f.swaps {
		b.swapRows(k, row)
	}
	triangle[T]{dense: f.dense, unitDiagonal: true}.solve(c, b)
	triangle[T]{dense: f.dense, isUpper: true}.solve(c, b)
	return nil
}

// triangle is one half of a square matrix, with the diagonal or with ones in its place.
type triangle[T scalar] struct {
	dense[T]
	isUpper, unitDiagonal bool
}

// solveWidth is the number of right-hand sides that are solved together: their solutions stay in the cache.
const solveWidth = 64

// solve overwrites b with the x for which the triangle times x is b.
func (t triangle[T]) solve(c *op.Call, b dense[T]) {
	if b.columns <= solveWidth {
		t.substitute(c, b)
		return
	}
	c.For((b.columns+solveWidth-1)/solveWidth, len(t.values), func(start, end int) {
		mover := kernel.MoverOf[T](kernel.Chosen())
		for first := start * solveWidth; first < end*solveWidth && t.rows > 0; first += solveWidth {
			band := newMatrix[T](b.rows, min(solveWidth, b.columns-first))
			mover.Move(band.below(0, 0), b.below(0, first), band.rows, band.columns)
			t.substitute(c, band)
			mover.Move(b.below(0, first), band.below(0, 0), band.rows, band.columns)
		}
	})
}

func (t triangle[T]) substitute(c *op.Call, b dense[T]) {
	scratch := make([]T, t.rows)
	for step := range t.rows {
		c.Checkpoint()
		i, solvedFrom := step, 0
		if t.isUpper {
			i, solvedFrom = t.rows-1-step, t.rows-step
		}
		addProduct(b.row(i), negated(scratch, t.row(i)[solvedFrom:][:step]), b.below(solvedFrom, 0))
		if !t.unitDiagonal {
			scaleBy(b.row(i), 1/t.at(i, i))
		}
	}
}
