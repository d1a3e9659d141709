package linalg

import (
	"math"
	"math/cmplx"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

var det = declare.Op{
	Signature: "det(Tensor x) -> out",
	Legacy:    []declare.Legacy{{Type: "determinant", Names: op.Names{"x": "Input"}}},
	InferMeta: func(m *op.Meta) error {
		x, err := wantSquare(m, "x")
		m.Set("out", m.DType("x"), x.batch)
		return err
	},
	Kernels: onMatrices(func(c *op.Call) error {
		out := op.Out[complex128](c, "out")
		return eachDeterminant(c, func(i int, factors []complex128) {
			out[i] = 1
			for _, factor := range factors {
				out[i] *= factor
			}
		})
	}),
	Gradient: gradDet,
}

// slogdet stacks the signs on the logarithms.
var slogdet = declare.Op{
	Signature: "slogdet(Tensor x) -> out",
	Legacy:    []declare.Legacy{{Type: "slogdeterminant", Names: op.Names{"x": "Input"}}},
	InferMeta: func(m *op.Meta) error {
		x, err := wantSquare(m, "x")
		m.Set("out", m.DType("x"), slices.Concat(tensor.Shape{2}, x.batch))
		return err
	},
	Kernels: onMatrices(func(c *op.Call) error {
		out := op.Out[complex128](c, "out")
		return logDeterminants(c, out[:len(out)/2], out[len(out)/2:])
	}),
	Gradient: gradSlogdet,
}

var slogdetV2 = declare.Op{
	Signature: "slogdet_v2(Tensor x) -> sign, logdet",
	Traits:    op.Unsaved,
	InferMeta: func(m *op.Meta) error {
		x, err := wantSquare(m, "x")
		m.Set("sign", m.DType("x"), x.batch)
		m.Set("logdet", infermeta.RealOf(m.DType("x")), x.batch)
		return err
	},
	Decompose: decomposeSlogdet,
	Kernels: onMatrices(func(c *op.Call) error {
		return logDeterminants(c, op.Out[complex128](c, "sign"), op.Out[complex128](c, "logdet"))
	}),
}

// eachDeterminant calls visit, for each matrix, with numbers whose product is its determinant.
func eachDeterminant(c *op.Call, visit func(i int, factors []complex128)) error {
	if c.DType("x") == tensor.Float32 {
		return eachMatrix(c, visitingPivots[float32](c, visit))
	}
	return eachMatrix(c, visitingPivots[complex128](c, visit))
}

func visitingPivots[T scalar](c *op.Call, visit func(i int, factors []complex128)) func(int, dense[T]) error {
	return func(i int, x dense[T]) error {
		f, factors := factorLU(c, x), make([]complex128, x.rows)
		for k, row := range f.swaps {
			if factors[k] = toComplex(f.at(k, k)); row != k {
				factors[k] = -factors[k]
			}
		}
		visit(i, factors)
		return nil
	}
}

func logDeterminants(c *op.Call, signs, logarithms []complex128) error {
	return eachDeterminant(c, func(i int, factors []complex128) {
		sign, logarithm := complex(1, 0), 0.0
		for _, factor := range factors {
			sign *= phase(factor)
			logarithm += math.Log(cmplx.Abs(factor))
		}
		if math.IsInf(logarithm, -1) {
			sign = 0
		}
		signs[i], logarithms[i] = sign, complex(logarithm, 0)
	})
}

var decomposeSlogdet = prim.Many(func(in prim.Args) []prim.Term {
	both := in.In("x").Apply("slogdet").Apply("unbind").Items()
	if tensor.Complexes.Has(in.DType("x")) {
		both[1] = both[1].Map("real")
	}
	return both
})
