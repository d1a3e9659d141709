// Package linalg declares the products of matrices and tensors, and the factorizations and solvers.
package linalg

import (
	"slices"

	"github.com/pir/pir/core/internal/declare"
)

// Defs returns the family's declarations.
func Defs() []declare.Op {
	products := []declare.Op{matmul, matmulWithFlatten, bmm, mv, dot, multiDot, linear, addmm, baddbmm, einsum, bilinear, kron, cross}
	return slices.Concat(products, factorizations())
}
