package linalg

import (
	"fmt"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/op"
)

var eigh = hermitianOp(declare.Op{
	Signature: `eigh(Tensor x, str UPLO = "L") -> eigenvalues, eigenvectors`,
	Legacy:    []declare.Legacy{{Type: "eigh"}},
}, "UPLO")

var eigvalsh = hermitianOp(declare.Op{
	Signature: `eigvalsh(Tensor x, str uplo = "L", bool is_test = false) -> eigenvalues, eigenvectors`,
	Legacy:    []declare.Legacy{{Type: "eigvalsh", Names: op.Names{"uplo": "UPLO"}}},
}, "uplo")

// hermitianOp completes a declaration, given the attribute that tells which half of x is read.
// The sign of each eigenvector is left open, as in LAPACK.
func hermitianOp(def declare.Op, half string) declare.Op {
	def.InferMeta = func(m *op.Meta) error {
		if given := m.Str(half); given != "L" && given != "U" {
			return fmt.Errorf(`%s is %q, want "L" or "U"`, half, given)
		}
		x, err := wantSquare(m, "x")
		m.Set("eigenvalues", infermeta.RealOf(m.DType("x")), x.of(x.rows))
		m.Set("eigenvectors", m.DType("x"), x.of(x.rows, x.rows))
		return err
	}
	def.Kernels = byScalar(runEigh[float32](half), runEigh[float64](half), runEigh[complex128](half))
	def.Gradient = gradEigh
	return def
}

// mirrorLower makes a Hermitian, in place.
func mirrorLower[T scalar](a dense[T]) dense[T] {
	for i := range a.rows {
		a.row(i)[i] = fromReal[T](realPart(a.at(i, i)))
		conjugate(a.readColumn(a.row(i)[i+1:], i+1, i))
	}
	return a
}

// hasVectors is false for an eigvalsh that was saved for inference, whose eigenvectors Paddle leaves out.
func hasVectors(in *op.Args) bool { return in.Schema.Param("is_test") == nil || !in.Bool("is_test") }

func runEigh[T scalar](half string) func(*op.Call) error {
	return func(c *op.Call) error {
		values, vectors := op.Out[float64](c, "eigenvalues"), resultStack[T](c, "eigenvectors")
		upper, wanted := c.Str(half) == "U", hasVectors(c.Args)
		return eachMatrix(c, func(_ *workspace[T], i int, x dense[T]) error {
			b, product := tridiagonalize(c, mirrorLower(x.adjointIf(upper)))
			var rows dense[T]
			if wanted {
				rows = basisOf(c, product, x.rows, x.rows)
				b.left = &rows
			}
			b.diagonalize(c, b.sweepSymmetric)
			b.sort(slices.Min)
			put(values, i, b.diagonal)
			rows.transposeInto(vectors.matrix(i))
			return nil
		})
	}
}

// tridiagonalize overwrites a Hermitian matrix, which is Q times the band times Qᴴ for the product Q.
func tridiagonalize[T scalar](c *op.Call, a dense[T]) (b *band, product []reflection[T]) {
	b = newBand[T](a.rows)
	product, scratch := make([]reflection[T], len(b.above)), make([]T, 3*a.rows)
	for k := range product {
		c.Checkpoint()
		conjugate(a.row(k)[k+1:]) // which makes it the column
		product[k], b.above[k] = reflectionOf(a.row(k)[k+1:])
		h, rest := product[k], a.from(k+1, k+1)
		h.adjoint().reflectColumns(rest, scratch)
		reflection[T]{h.conjugated(scratch), h.scale}.reflectRows(rest, scratch[a.rows:])
	}
	for k := range b.diagonal {
		b.diagonal[k] = realPart(a.at(k, k))
	}
	return b, product
}
