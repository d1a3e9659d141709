package linalg

import (
	"fmt"
	"math/cmplx"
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
	def.Kernels = onMatrices(func(c *op.Call) error {
		allValues, allVectors := op.Out[float64](c, "eigenvalues"), op.Out[complex128](c, "eigenvectors")
		return eachMatrix(c, func(i int, x matrix) error {
			values, vectors := diagonalize(c, mirrorLower(x.adjointIf(c.Str(half) == "U")))
			put(allValues, i, values)
			put(allVectors, i, vectors.values)
			return nil
		})
	})
	def.Gradient = gradEigh
	return def
}

// mirrorLower makes a Hermitian, in place.
func mirrorLower(a matrix) matrix {
	for i := range a.rows {
		a.row(i)[i] = complex(real(a.at(i, i)), 0)
		for j := range i {
			a.row(j)[i] = cmplx.Conj(a.at(i, j))
		}
	}
	return a
}

// diagonalize returns the eigenvalues of a Hermitian matrix in rising order, and its eigenvectors as columns.
// Taking a bound on them from the diagonal leaves none positive, and then the singular vectors are the eigenvectors.
func diagonalize(c *op.Call, a matrix) (values []float64, vectors matrix) {
	shifted, bound := a.clone(), complex(2*euclidean(a.values), 0)
	for i := range a.rows {
		shifted.row(i)[i] -= bound
	}
	_, rotation := orthogonalize(c, shifted)
	images := rotation.times(c, a)
	for i := range a.rows {
		values = append(values, real(innerProduct(images.row(i), rotation.row(i))))
	}
	slices.Sort(values) // rounding may have put equal values out of order
	return values, rotation.adjoint()
}
