package linalg

import (
	"math/bits"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/internal/rules/strided"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

var inverse = declare.Op{
	Signature: "inverse(Tensor x) -> out",
	Legacy:    []declare.Legacy{{Type: "inverse", Names: op.Names{"x": "Input", "out": "Output"}}},
	InferMeta: inferSquare,
	Kernels:   byScalar(invert[float32], invert[float64], invert[complex128]),
	Gradient:  gradInverse,
}

var matrixPower = declare.Op{
	Signature: "matrix_power(Tensor x, int n) -> out",
	Legacy:    []declare.Legacy{{Type: "matrix_power"}},
	InferMeta: inferSquare,
	Kernels:   onAnyMatrices(raiseMatrices),
	Gradient:  gradMatrixPower,
}

func invert[T scalar](c *op.Call) error {
	out := resultStack[T](c, "out")
	return eachMatrix(c, func(w *workspace[T], i int, x dense[T]) error {
		return w.factorLU(c, x).solve(c, out.matrix(i).withUnitDiagonal())
	})
}

func raiseMatrices(c *op.Call) error {
	x, exponent := c.Tensor("x").As(lowering.ComputeType(c.DType("x"))), c.Int("n")
	if size := splitStack(x.Shape()).rows; exponent == 0 {
		c.Set("out", strided.Spread(c.Eval("eye", size, size, tensor.Float32), x.Shape()))
		return nil
	}
	if exponent < 0 {
		x = c.Eval("inverse", x)
	}
	power, times := x, uint(max(exponent, -exponent))
	for bit := bits.Len(times) - 2; bit >= 0; bit-- {
		if power = c.Eval("matmul", power, power); times>>bit&1 != 0 {
			power = c.Eval("matmul", power, x)
		}
	}
	c.Set("out", power)
	return nil
}
