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
	Kernels: onMatrices(func(c *op.Call) error {
		out, upper := op.Out[complex128](c, "out"), c.Bool("upper")
		return eachMatrix(c, func(i int, x matrix) error {
			factor, err := factorCholesky(c, x.adjointIf(upper))
			put(out, i, factor.adjointIf(upper).values)
			return err
		})
	}),
	Gradient: gradCholesky,
}

// choleskySolve has the right-hand sides in x, and the factors in y.
var choleskySolve = declare.Op{
	Signature: "cholesky_solve(Tensor x, Tensor y, bool upper = false) -> out",
	Legacy:    []declare.Legacy{{Type: "cholesky_solve"}},
	InferMeta: func(m *op.Meta) error { return inferSystem(m, "y", "x", false) },
	Decompose: decomposeCholeskySolve,
}

func (m matrix) adjointIf(wanted bool) matrix {
	if wanted {
		return m.adjoint()
	}
	return m
}

// factorCholesky returns the lower triangle which, times its adjoint, is a. It reads only the lower triangle of a.
func factorCholesky(c *op.Call, a matrix) (matrix, error) {
	lower := newMatrix(a.rows, a.rows)
	for i := range a.rows {
		c.Checkpoint()
		row := lower.row(i)
		for j := range i {
			row[j] = (a.at(i, j) - innerProduct(row[:j], lower.row(j))) / lower.at(j, j)
		}
		square := real(a.at(i, i) - innerProduct(row[:i], row))
		if square <= 0 {
			return lower, errors.New("is not positive definite")
		}
		row[i] = complex(math.Sqrt(square), 0)
	}
	return lower, nil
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
