package linalg

import (
	"github.com/pir/pir/core/internal/rules/adjoint"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// gradEigh takes both halves of x to count, as Paddle does, though the kernel reads only one.
var gradEigh = ofReals(func(r adjoint.Rule) {
	vectors, inner := r.Out("eigenvectors"), r.D("eigenvalues").Apply("diag_embed")
	if !hasVectors(r.Args) {
		vectors = r.With(ir.Named{"is_test": false}).Sibling(1)
	}
	if r.Reached("eigenvectors") {
		inner = inner.Add(overGaps(vectors.Apply("matmul", r.D("eigenvectors"), true), r.Out("eigenvalues")))
	}
	r.Give("x", vectors.Apply("matmul", inner).Apply("matmul", vectors, false, true))
})

var gradSVD = ofReals(func(r adjoint.Rule) {
	u, s, vh := r.Out("u"), r.Out("s"), r.Out("vh")
	if r.Bool("full_matrices") {
		if r.Reached("u") || r.Reached("vh") {
			r.Refuse("for the vectors of full matrices")
			return
		}
		u = r.With(ir.Named{"full_matrices": false})
		vh = u.Sibling(2)
	}
	dx := u.Mul(asRow(r.D("s"))).Apply("matmul", vh)
	if r.Reached("u") {
		dx = dx.Add(throughLeftVectors(u, s, vh, r.D("u")))
	}
	if r.Reached("vh") { // which are the left vectors of the transpose
		dx = dx.Add(throughLeftVectors(vh.Swap(-2, -1), s, u.Swap(-2, -1), r.D("vh").Swap(-2, -1)).Swap(-2, -1))
	}
	r.Give("x", dx)
})

// throughLeftVectors returns the gradient of u·s·vh that comes from du: the vectors turn within their span, and out of it.
func throughLeftVectors(u, s, vh, du prim.Term) prim.Term {
	along := u.Apply("matmul", du, true)
	within := u.Apply("matmul", overGaps(along.Sub(along.Swap(-2, -1)), s.Square())).Mul(asRow(s))
	outside := du.Sub(u.Apply("matmul", along)).Div(asRow(s))
	return within.Add(outside).Apply("matmul", vh)
}

// overGaps divides element i, j of each matrix by value j less value i, and clears the diagonal.
func overGaps(matrices, values prim.Term) prim.Term {
	size := values.Dim(values.Rank() - 1)
	identity := size.Apply("eye", size, values.DType())
	gaps := asRow(values).Sub(asRow(values).Swap(-2, -1))
	return matrices.Mul(identity.From(1)).Div(gaps.Add(identity))
}

// asRow makes each vector of a stack a matrix of one row.
func asRow(vectors prim.Term) prim.Term { return vectors.Unsqueeze(vectors.Rank() - 1) }

// ofReals is [adjoint.Of] for an op that is not holomorphic.
func ofReals(rule func(r adjoint.Rule)) func(*op.Backward) {
	return adjoint.Of(func(r adjoint.Rule) {
		if tensor.Complexes.Has(r.DType("x")) {
			r.Refuse("for complex matrices")
			return
		}
		rule(r)
	})
}
