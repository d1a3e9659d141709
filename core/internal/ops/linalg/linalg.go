// Package linalg declares the products of matrices and tensors, and the factorizations and solvers.
package linalg

import (
	"slices"

	"github.com/pir/pir/core/op"
)

// Defs returns the family's declarations.
func Defs() []op.Def {
	products := []op.Def{matmul, matmulWithFlatten, bmm, mv, dot, multiDot, linear, addmm, baddbmm, einsum, bilinear, kron, cross}
	return slices.Concat(products, factorizations())
}
