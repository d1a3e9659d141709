package linalg

import (
	"math"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/adjoint"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/op"
)

// svd leaves the sign of each pair of singular vectors open, as LAPACK does.
var svd = declare.Op{
	Signature: "svd(Tensor x, bool full_matrices = false) -> u, s, vh",
	Legacy:    []declare.Legacy{{Type: "svd", Names: op.Names{"vh": "VH"}}},
	InferMeta: func(m *op.Meta) error {
		x, err := wantMatrices(m, "x")
		left, right := x.shorterSide(), x.shorterSide()
		if m.Bool("full_matrices") {
			left, right = x.rows, x.columns
		}
		m.Set("u", m.DType("x"), x.of(x.rows, left))
		m.Set("s", infermeta.RealOf(m.DType("x")), x.of(x.shorterSide()))
		m.Set("vh", m.DType("x"), x.of(right, x.columns))
		return err
	},
	Kernels:  byScalar(runSVD[float32], runSVD[float64], runSVD[complex128]),
	Gradient: gradSVD,
}

var svdvals = declare.Op{
	Signature: "svdvals(Tensor x) -> s",
	InferMeta: func(m *op.Meta) error {
		x, err := wantMatrices(m, "x")
		m.Set("s", infermeta.RealOf(m.DType("x")), x.of(x.shorterSide()))
		return err
	},
	Kernels:  byScalar(runSingularValues[float32], runSingularValues[float64], runSingularValues[complex128]),
	Gradient: adjoint.Through(prim.One(func(in prim.Args) prim.Term { return in.In("x").Apply("svd").Sibling(1) })),
}

func runSVD[T scalar](c *op.Call) error {
	u, s, vh, full := resultStack[T](c, "u"), op.Out[float64](c, "s"), op.Out[T](c, "vh"), c.Bool("full_matrices")
	return eachMatrix(c, func(_ *workspace[T], i int, x dense[T]) error {
		left, values, right := factorSVD(c, x, full)
		left.transposeInto(u.matrix(i))
		put(s, i, values)
		put(vh, i, right.values)
		return nil
	})
}

func runSingularValues[T scalar](c *op.Call) error {
	s := op.Out[float64](c, "s")
	return eachMatrix(c, func(_ *workspace[T], i int, x dense[T]) error {
		put(s, i, singularValues(c, x))
		return nil
	})
}

// singularValues may overwrite a.
func singularValues[T scalar](c *op.Call, a dense[T]) []float64 {
	b, _, _ := bidiagonalize(c, a.adjointIf(a.rows < a.columns))
	b.diagonalize(c, b.sweepBidiagonal)
	for i, value := range b.diagonal {
		b.diagonal[i] = math.Abs(value)
	}
	b.sort(slices.Max)
	return b.diagonal
}

// factorSVD may overwrite a, which is the transpose of left, times the values, times right.
func factorSVD[T scalar](c *op.Call, a dense[T], full bool) (left dense[T], values []float64, right dense[T]) {
	if a.rows < a.columns {
		right, values, left = factorSVD(c, a.transpose(), full)
		return left, values, right
	}
	count := a.columns
	if full {
		count = a.rows
	}
	b, ofColumns, ofRows := bidiagonalize(c, a)
	left, right = basisOf(c, ofColumns, count, a.rows), basisOf(c, ofRows, a.columns, a.columns)
	b.left, b.right = &left, &right
	b.diagonalize(c, b.sweepBidiagonal)
	for i, value := range b.diagonal {
		if b.diagonal[i] = math.Abs(value); value < 0 {
			scaleBy(right.row(i), -1)
		}
	}
	b.sort(slices.Max)
	return left, b.diagonal, right
}

// bidiagonalize overwrites a, which is not wide. It clears a column and a row in turn, and returns the reflections that did.
func bidiagonalize[T scalar](c *op.Call, a dense[T]) (b *band, ofColumns, ofRows []reflection[T]) {
	b = newBand[T](a.columns)
	ofColumns, ofRows = make([]reflection[T], len(b.diagonal)), make([]reflection[T], len(b.above))
	vectors, scratch := newMatrix[T](a.columns, a.rows), make([]T, a.rows+a.columns)
	for k := range ofColumns {
		c.Checkpoint()
		ofColumns[k], b.diagonal[k] = reflectionOf(a.readColumn(vectors.row(k)[k:], k, k))
		if k < len(ofRows) {
			ofColumns[k].adjoint().reflectColumns(a.from(k, k+1), scratch)
			ofRows[k], b.above[k] = reflectionOf(a.row(k)[k+1:])
			ofRows[k].adjoint().reflectRows(a.from(k+1, k+1), scratch)
		}
	}
	return b, ofColumns, ofRows
}
