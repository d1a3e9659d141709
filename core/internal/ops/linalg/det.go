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
	Kernels: onAnyMatrices(func(c *op.Call) error {
		out := setToOne(op.Out[complex128](c, "out"))
		return eachDeterminant(c, func(i int, factor complex128) { out[i] *= factor })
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
	Kernels: onAnyMatrices(func(c *op.Call) error {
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
	Kernels: onAnyMatrices(func(c *op.Call) error {
		return logDeterminants(c, op.Out[complex128](c, "sign"), op.Out[complex128](c, "logdet"))
	}),
}

// eachDeterminant calls visit, for each matrix, with each of the numbers whose product is its determinant.
func eachDeterminant(c *op.Call, visit func(i int, factor complex128)) error {
	switch dtype := c.DType("x"); {
	case dtype == tensor.Float64:
		return eachPivot[float64](c, visit)
	case tensor.Floats.Has(dtype):
		return eachPivot[float32](c, visit)
	}
	return eachPivot[complex128](c, visit)
}

func eachPivot[T scalar](c *op.Call, visit func(i int, factor complex128)) error {
	return eachMatrix(c, func(w *workspace[T], i int, x dense[T]) error {
		for k, row := range w.factorLU(c, x).swaps {
			factor := toComplex(x.at(k, k))
			if row != k {
				factor = -factor
			}
			visit(i, factor)
		}
		return nil
	})
}

func setToOne(products []complex128) []complex128 {
	for i := range products {
		products[i] = 1
	}
	return products
}

func logDeterminants(c *op.Call, signs, logarithms []complex128) error {
	setToOne(signs)
	return eachDeterminant(c, func(i int, factor complex128) {
		signs[i] *= phase(factor)
		if logarithms[i] += complex(math.Log(cmplx.Abs(factor)), 0); math.IsInf(real(logarithms[i]), -1) {
			signs[i] = 0
		}
	})
}

var decomposeSlogdet = prim.Many(func(in prim.Args) []prim.Term {
	both := in.In("x").Apply("slogdet").Apply("unbind").Items()
	if tensor.Complexes.Has(in.DType("x")) {
		both[1] = both[1].Map("real")
	}
	return both
})
