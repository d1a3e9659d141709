package linalg

import (
	"fmt"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

var qr = declare.Op{
	Signature: `qr(Tensor x, str mode = "reduced") -> q, r`,
	Legacy:    []declare.Legacy{{Type: "qr"}},
	InferMeta: inferQR,
	Kernels:   byScalar(runQR[float32], runQR[float64], runQR[complex128]),
	Gradient:  gradQR,
}

func inferQR(m *op.Meta) error {
	x, err := wantMatrices(m, "x")
	inner := x.shorterSide()
	q := x.of(x.rows, inner)
	switch mode := m.Str("mode"); mode {
	case "reduced":
	case "complete":
		inner, q = x.rows, x.of(x.rows, x.rows)
	case "r":
		q = tensor.Shape{0}
	default:
		return fmt.Errorf(`mode is %q, want "reduced", "complete" or "r"`, mode)
	}
	m.Set("q", m.DType("x"), q)
	m.Set("r", m.DType("x"), x.of(inner, x.columns))
	return err
}

func runQR[T scalar](c *op.Call) error {
	q, r := resultStack[T](c, "q"), resultStack[T](c, "r")
	return eachMatrix(c, func(_ *workspace[T], i int, x dense[T]) error {
		product := factorQR(c, x, r.matrix(i))
		if len(q.values) > 0 {
			basisOf(c, product, q.columns, q.rows).transposeInto(q.matrix(i))
		}
		return nil
	})
}

// factorQR overwrites a, fills the upper triangle of r, and returns the reflections whose product is Q.
func factorQR[T scalar](c *op.Call, a, r dense[T]) []reflection[T] {
	product, scratch := make([]reflection[T], min(a.rows, a.columns)), make([]T, a.rows+a.columns)
	vectors := newMatrix[T](len(product), a.rows)
	for k := range product {
		c.Checkpoint()
		h, image := reflectionOf(a.readColumn(vectors.row(k)[k:], k, k))
		h.adjoint().reflectColumns(a.from(k, k+1), scratch)
		product[k], r.row(k)[k] = h, fromReal[T](image)
		copy(r.row(k)[k+1:], a.row(k)[k+1:])
	}
	return product
}
