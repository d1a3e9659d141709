package linalg

import (
	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/op"
)

var inverse = declare.Op{
	Signature: "inverse(Tensor x) -> out",
	Legacy:    []declare.Legacy{{Type: "inverse", Names: op.Names{"x": "Input", "out": "Output"}}},
	InferMeta: inferSquare,
	Kernels:   onMatrices(func(c *op.Call) error { return raiseMatrices(c, -1) }),
	Gradient:  gradInverse,
}

var matrixPower = declare.Op{
	Signature: "matrix_power(Tensor x, int n) -> out",
	Legacy:    []declare.Legacy{{Type: "matrix_power"}},
	InferMeta: inferSquare,
	Kernels:   onMatrices(func(c *op.Call) error { return raiseMatrices(c, c.Int("n")) }),
	Gradient:  gradMatrixPower,
}

func raiseMatrices(c *op.Call, exponent int) error {
	out := op.Out[complex128](c, "out")
	return eachMatrix(c, func(i int, x matrix) error {
		if exponent < 0 {
			inverted := identity(x.rows, x.rows)
			if err := factorLU(c, x).solve(c, inverted); err != nil {
				return err
			}
			x = inverted
		}
		put(out, i, x.power(c, max(exponent, -exponent)).values)
		return nil
	})
}

func (m matrix) power(c *op.Call, exponent int) matrix {
	switch {
	case exponent <= 0:
		return identity(m.rows, m.rows)
	case exponent == 1:
		return m
	case exponent%2 == 0:
		return m.times(c, m).power(c, exponent/2)
	}
	return m.power(c, exponent-1).times(c, m)
}
