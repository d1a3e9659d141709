package linalg

import (
	"fmt"
	"math"
	"math/cmplx"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

var qr = declare.Op{
	Signature: `qr(Tensor x, str mode = "reduced") -> q, r`,
	Legacy:    []declare.Legacy{{Type: "qr"}},
	InferMeta: inferQR,
	Kernels:   onMatrices(runQR),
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

func runQR(c *op.Call) error {
	q, r, inner := op.Out[complex128](c, "q"), op.Out[complex128](c, "r"), splitStack(c.ResultType("r").Shape).rows
	return eachMatrix(c, func(i int, x matrix) error {
		f := factorQR(c, x.transpose())
		put(r, i, f.columns.transpose().upper(inner).values)
		if len(q) > 0 {
			put(q, i, f.basis(c, inner).transpose().values)
		}
		return nil
	})
}

// qrFactors holds Q as a product of Householder reflections, with LAPACK's choice of signs.
// Row k of columns is column k of R up to the diagonal, and then the vector of reflection k without its leading 1.
type qrFactors struct {
	columns matrix
	scales  []complex128
}

// factorQR overwrites a matrix that is given by its columns.
func factorQR(c *op.Call, columns matrix) qrFactors {
	f := qrFactors{columns, make([]complex128, min(columns.rows, columns.columns))}
	for k := range f.scales {
		c.Checkpoint()
		column := columns.row(k)[k:]
		head, tail := column[0], euclidean(column[1:])
		if tail == 0 && imag(head) == 0 {
			continue
		}
		column[0] = complex(-math.Copysign(math.Hypot(cmplx.Abs(head), tail), real(head)), 0)
		f.scales[k] = (column[0] - head) / column[0]
		scaleBy(column[1:], 1/(head-column[0]))
		for j := k + 1; j < columns.rows; j++ {
			f.reflect(columns.row(j), k, cmplx.Conj(f.scales[k]))
		}
	}
	return f
}

func (f qrFactors) reflect(x []complex128, k int, scale complex128) {
	vector := f.columns.row(k)[k+1:]
	along := scale * (x[k] + innerProduct(x[k+1:], vector))
	x[k] -= along
	addScaled(x[k+1:], -along, vector)
}

// basis returns the first columns of Q, as rows.
func (f qrFactors) basis(c *op.Call, count int) matrix {
	q := identity[complex128](count, f.columns.columns)
	c.For(count, len(f.columns.values), func(start, end int) {
		for j := start; j < end; j++ {
			for k := min(j, len(f.scales)-1); k >= 0; k-- {
				f.reflect(q.row(j), k, f.scales[k])
			}
		}
	})
	return q
}
