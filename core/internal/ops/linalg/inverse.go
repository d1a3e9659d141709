package linalg

import (
	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/op"
)

var inverse = declare.Op{
	Signature: "inverse(Tensor x) -> out",
	Legacy:    []declare.Legacy{{Type: "inverse", Names: op.Names{"x": "Input", "out": "Output"}}},
	InferMeta: inferSquare,
	Kernels:   raising,
	Gradient:  gradInverse,
}

var matrixPower = declare.Op{
	Signature: "matrix_power(Tensor x, int n) -> out",
	Legacy:    []declare.Legacy{{Type: "matrix_power"}},
	InferMeta: inferSquare,
	Kernels:   raising,
	Gradient:  gradMatrixPower,
}

var raising = byScalar(raiseMatrices[single], raiseMatrices[double], raiseMatrices[complex128])

// raiseMatrices takes the exponent to be -1 if the op has none.
func raiseMatrices[T scalar](c *op.Call) error {
	out, exponent := resultStack[T](c, "out"), -1
	if c.Schema.Param("n") != nil {
		exponent = c.Int("n")
	}
	return eachMatrix(c, func(w *workspace[T], i int, x dense[T]) error {
		result := out.matrix(i)
		if exponent < 0 {
			if err := w.factorLU(c, x).solve(c, result.withUnitDiagonal()); err != nil {
				return err
			}
			x = result
		}
		if exponent != -1 {
			copy(result.values, x.power(c, max(exponent, -exponent)).values)
		}
		return nil
	})
}

func (m dense[T]) power(c *op.Call, exponent int) dense[T] {
	switch {
	case exponent <= 0:
		return identity[T](m.rows, m.rows)
	case exponent == 1:
		return m
	case exponent%2 == 0:
		return m.times(c, m).power(c, exponent/2)
	}
	return m.power(c, exponent-1).times(c, m)
}
