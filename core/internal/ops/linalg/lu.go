package linalg

import (
	"errors"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/kernel"
	"github.com/pir/pir/core/internal/memory"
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
	Kernels:  byScalar(runLU[float32], runLU[float64], runLU[complex128]),
	Gradient: gradLU,
}

// runLU counts rows from 1, as LAPACK does; an info of 0 means that no pivot is zero.
func runLU[T scalar](c *op.Call) error {
	out, pivots, infos := op.Out[T](c, "out"), op.Out[int32](c, "pivots"), op.Out[int32](c, "infos")
	return eachMatrix(c, func(w *workspace[T], i int, x dense[T]) error {
		f := w.factorLU(c, x)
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

// factorLU overwrites a. The factors last until the next call.
func (w *workspace[T]) factorLU(c *op.Call, a dense[T]) luFactors[T] {
	steps := min(a.rows, a.columns)
	if len(w.swaps) != steps {
		w.swaps, w.panel = make([]int, steps), memory.Make[T](a.rows*min(steps, panelWidth))
	}
	f := luFactors[T]{a, w.swaps}
	f.factor(c, 0, steps, w.panel)
	if a.columns > steps {
		f.eliminate(c, 0, steps, a.columns)
	}
	return f
}

// panelWidth is the most columns that are factored one by one. Halving a wider span leaves most of the work to products.
const panelWidth = 16

// factor finishes the columns from left to right, from which those before them have been eliminated.
func (f luFactors[T]) factor(c *op.Call, left, right int, panel []T) {
	if right-left <= panelWidth {
		f.factorPanel(left, right, panel)
		return
	}
	middle := left + roughlyHalf(right-left, panelWidth)
	f.factor(c, left, middle, panel)
	f.eliminate(c, left, middle, right)
	f.factor(c, middle, right, panel)
}

// roughlyHalf returns a multiple of unit, for a size that is larger than that.
func roughlyHalf(size, unit int) int { return (size/2 + unit - 1) / unit * unit }

// eliminate applies the finished columns from left to middle to those from there to right.
func (f luFactors[T]) eliminate(c *op.Call, left, middle, right int) {
	upper := f.block(left, middle, middle, right)
	triangle[T]{dense: f.block(left, middle, left, middle), unitDiagonal: true}.solve(c, upper)
	f.block(middle, f.rows, middle, right).subtractProduct(c, f.block(middle, f.rows, left, middle), upper)
}

// factorPanel works on the transpose, where a column lies in a run.
func (f luFactors[T]) factorPanel(left, right int, panel []T) {
	part := f.block(left, f.rows, left, right)
	columns := part.transposeInto(matrixOver(panel, part.columns, part.rows))
	set, height := kernel.Chosen(), part.rows
	rest := kernel.Blocks{Depth: 1, OutRow: height, ARow: height}
	for k := range part.columns {
		column := panel[k*height+k : (k+1)*height]
		pivot := k + largest(column)
		if f.swaps[left+k] = left + pivot; pivot != k {
			f.swapRows(left+k, left+pivot)
			columns.swapColumns(k, pivot)
		}
		if column[0] != 0 {
			divideBy(column[1:], column[0])
		}
		if rest.Rows, rest.Columns = part.columns-k-1, len(column)-1; rest.Rows > 0 {
			next := panel[(k+1)*height+k:]
			kernel.SubtractProduct(set, next[1:], next, column[1:], &rest)
		}
	}
	columns.transposeInto(part)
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
