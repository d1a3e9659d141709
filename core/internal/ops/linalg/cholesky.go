package linalg

import (
	"errors"
	"math"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/op"
)

var cholesky = declare.Op{
	Signature: "cholesky(Tensor x, bool upper = false) -> out",
	Legacy:    []declare.Legacy{{Type: "cholesky"}},
	InferMeta: inferSquare,
	Kernels:   byScalar(runCholesky[float32], runCholesky[float64], runCholesky[complex128]),
	Gradient:  gradCholesky,
}

// choleskySolve has the right-hand sides in x, and the factors in y.
var choleskySolve = declare.Op{
	Signature: "cholesky_solve(Tensor x, Tensor y, bool upper = false) -> out",
	Legacy:    []declare.Legacy{{Type: "cholesky_solve"}},
	InferMeta: func(m *op.Meta) error { return inferSystem(m, "y", "x", false) },
	Decompose: decomposeCholeskySolve,
}

func runCholesky[T scalar](c *op.Call) error {
	out, upper := op.Out[T](c, "out"), c.Bool("upper")
	return eachMatrix(c, func(_ *workspace[T], i int, x dense[T]) error {
		x = x.adjointIf(!upper)
		err := factorCholesky(c, x)
		put(out, i, x.adjointIf(!upper).values)
		return err
	})
}

// factorCholesky overwrites a with the upper triangle whose adjoint, times it, is a. It reads only the upper triangle.
func factorCholesky[T scalar](c *op.Call, a dense[T]) error {
	scratch := make([]T, a.rows)
	for k := range a.rows {
		c.Checkpoint()
		factors, row := a.readColumn(scratch[:k], 0, k), a.row(k)[k:]
		conjugate(factors)
		rowOf(row).subtractSmallProduct(rowOf(factors), a.block(0, k, k, a.columns))
		square := realPart(row[0])
		if square <= 0 {
			return errors.New("is not positive definite")
		}
		row[0] = fromReal[T](math.Sqrt(square))
		divideBy(row[1:], row[0])
		clear(a.row(k)[:k])
	}
	return nil
}

// decomposeCholeskySolve divides by the lower of the factor and its adjoint, and then by the upper.
var decomposeCholeskySolve = prim.One(func(in prim.Args) prim.Term {
	solution, upper := in.Wide("x"), in.Bool("upper")
	for _, adjoint := range []bool{upper, !upper} {
		factor := in.Wide("y")
		if adjoint {
			factor = factor.Conj()
		}
		solution = factor.Apply("triangular_solve", solution, upper, adjoint)
	}
	return solution
})
