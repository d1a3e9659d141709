package linalg

import (
	"math/cmplx"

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
	Kernels:  onMatrices(runSVD),
	Gradient: gradSVD,
}

var svdvals = declare.Op{
	Signature: "svdvals(Tensor x) -> s",
	InferMeta: func(m *op.Meta) error {
		x, err := wantMatrices(m, "x")
		m.Set("s", infermeta.RealOf(m.DType("x")), x.of(x.shorterSide()))
		return err
	},
	Kernels: onMatrices(func(c *op.Call) error {
		s := op.Out[float64](c, "s")
		return eachMatrix(c, func(i int, x matrix) error {
			_, values, _ := factorSVD(c, x, false)
			put(s, i, values)
			return nil
		})
	}),
	Gradient: adjoint.Through(prim.One(func(in prim.Args) prim.Term { return in.In("x").Apply("svd").Sibling(1) })),
}

func runSVD(c *op.Call) error {
	u, s, vh := op.Out[complex128](c, "u"), op.Out[float64](c, "s"), op.Out[complex128](c, "vh")
	return eachMatrix(c, func(i int, x matrix) error {
		left, values, right := factorSVD(c, x, c.Bool("full_matrices"))
		put(u, i, left.values)
		put(s, i, values)
		put(vh, i, right.values)
		return nil
	})
}

func factorSVD(c *op.Call, a matrix, full bool) (u matrix, s []float64, vh matrix) {
	if a.rows > a.columns {
		v, s, uh := factorSVD(c, a.adjoint(), full)
		return uh.adjoint(), s, v.adjoint()
	}
	rows, rotation := orthogonalize(c, a)
	count := a.rows
	if full {
		count = a.columns
	}
	// The rows are the singular vectors times their values. Their QR factors part the two,
	// and also supply the vectors that belong to no value or to zero.
	f := factorQR(c, rows)
	vh, s = f.basis(c, count), make([]float64, a.rows)
	for k := range s {
		s[k] = cmplx.Abs(f.columns.at(k, k))
		scaleBy(vh.row(k), phase(f.columns.at(k, k)))
	}
	return rotation.adjoint(), s, vh
}
