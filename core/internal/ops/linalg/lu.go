package linalg

import (
	"errors"
	"math"

	"github.com/pir/pir/core/internal/declare"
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
	Kernels:  onMatrices(runLU),
	Gradient: gradLU,
}

// runLU counts rows from 1, as LAPACK does; an info of 0 means that no pivot is zero.
func runLU(c *op.Call) error {
	out, pivots, infos := op.Out[complex128](c, "out"), op.Out[int32](c, "pivots"), op.Out[int32](c, "infos")
	return eachMatrix(c, func(i int, x matrix) error {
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
type luFactors struct {
	matrix
	swaps []int
}

// factorLU overwrites a.
func factorLU(c *op.Call, a matrix) luFactors {
	size := func(z complex128) float64 { return math.Abs(real(z)) + math.Abs(imag(z)) } // LAPACK's measure
	swaps := make([]int, min(a.rows, a.columns))
	for k := range swaps {
		c.Checkpoint()
		swaps[k] = k
		for i := k + 1; i < a.rows; i++ {
			if size(a.at(i, k)) > size(a.at(swaps[k], k)) {
				swaps[k] = i
			}
		}
		a.swapRows(k, swaps[k])
		for i := k + 1; i < a.rows && a.at(k, k) != 0; i++ {
			row := a.row(i)
			row[k] /= a.at(k, k)
			addScaled(row[k+1:], -row[k], a.row(k)[k+1:])
		}
	}
	return luFactors{a, swaps}
}

// firstZero returns the first row whose pivot is zero, or -1.
func (f luFactors) firstZero() int {
	for k := range f.swaps {
		if f.at(k, k) == 0 {
			return k
		}
	}
	return -1
}

var errSingular = errors.New("is singular")

// solve overwrites b with the x for which the factored matrix times x is b.
func (f luFactors) solve(c *op.Call, b matrix) error {
	if f.firstZero() >= 0 {
		return errSingular
	}
	for k, row := range f.swaps {
		b.swapRows(k, row)
	}
	triangle{matrix: f.matrix, unitDiagonal: true}.solve(c, b)
	triangle{matrix: f.matrix, isUpper: true}.solve(c, b)
	return nil
}

// triangle is one half of a square matrix, with the diagonal or with ones in its place.
type triangle struct {
	matrix
	isUpper, unitDiagonal bool
}

// solve overwrites b with the x for which the triangle times x is b.
func (t triangle) solve(c *op.Call, b matrix) {
	for step := range t.rows {
		c.Checkpoint()
		i, solvedFrom := step, 0
		if t.isUpper {
			i, solvedFrom = t.rows-1-step, t.rows-step
		}
		row := b.row(i)
		for k := solvedFrom; k < solvedFrom+step; k++ {
			addScaled(row, -t.at(i, k), b.row(k))
		}
		if !t.unitDiagonal {
			scaleBy(row, 1/t.at(i, i))
		}
	}
}
