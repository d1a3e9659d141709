package linalg

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/adjoint"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/op"
)

// luUnpack takes the results out and pivots of lu. It gives all three factors, whichever are asked for.
var luUnpack = declare.Op{
	Signature: "lu_unpack(Tensor x, Tensor y, bool unpack_ludata = true, bool unpack_pivots = true) -> pmat, l, u",
	Legacy:    []declare.Legacy{{Type: "lu_unpack", Names: op.Names{"y": "Pivots"}}},
	InferMeta: func(m *op.Meta) error {
		x, err := wantMatrices(m, "x")
		m.Set("pmat", m.DType("x"), x.of(x.rows, x.rows))
		m.Set("l", m.DType("x"), x.of(x.rows, x.shorterSide()))
		m.Set("u", m.DType("x"), x.of(x.shorterSide(), x.columns))
		return cmp.Or(err, infermeta.WantShape(m, "y", x.of(x.shorterSide())...), infermeta.WantDType(m, "y", infermeta.Indices))
	},
	Kernels: byScalar(unpackLU[float32], unpackLU[float64], unpackLU[complex128]),
	Gradient: adjoint.Of(func(r adjoint.Rule) {
		x := r.In("x")
		r.Give("x", widened(r.D("l").Map("tril", -1), x, -1).Add(widened(r.D("u").Map("triu"), x, -2)))
	}),
}

func unpackLU[T scalar](c *op.Call) error {
	p, l, u := op.Out[T](c, "pmat"), op.Out[T](c, "l"), op.Out[T](c, "u")
	pivots, inner := c.Ints("y"), splitStack(c.Shape("x")).shorterSide()
	return eachMatrix(c, func(_ *workspace[T], i int, x dense[T]) error {
		permutation, lower := identity[T](x.rows, x.rows), x.transpose().upper(inner).transpose()
		for k, row := range slices.Backward(pivots[i*inner:][:inner]) {
			if row < 1 || row > x.rows {
				return fmt.Errorf("has the pivot %d, want 1 to %d", row, x.rows)
			}
			permutation.swapRows(k, row-1)
			lower.row(k)[k] = 1
		}
		put(p, i, permutation.values)
		put(l, i, lower.values)
		put(u, i, x.upper(inner).values)
		return nil
	})
}
