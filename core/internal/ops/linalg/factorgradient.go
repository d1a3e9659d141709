package linalg

import (
	"github.com/pir/pir/core/internal/rules/adjoint"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/ir"
)

// The rules for qr and lu hold for any sizes, which they read from the run. Where a matrix is not square,
// each takes its leading square for the factorization proper, and what is left for a product or a solve with it.

// cut returns the first rows (axis -2) or columns (axis -1) of matrices, and the others.
func cut(x prim.Term, axis int, count prim.Term) (first, rest prim.Term) {
	axis = x.Axis(axis)
	return x.Slice(axis, x.Sizes(0), count), x.Slice(axis, count, x.Dim(axis))
}

// widened appends rows or columns of zeros to x, up to the shape of whole.
func widened(x, whole prim.Term, axis int) prim.Term {
	_, rest := cut(whole.Zeros(), axis, x.Dim(x.Axis(axis)))
	return prim.Concat(axis, x, rest)
}

func shorterSide(x prim.Term) prim.Term { return x.Dim(x.Axis(-2)).Zip("minimum", x.Dim(x.Axis(-1))) }

// overUpper multiplies x from the right by the inverse of the transpose of an upper triangle.
func overUpper(x, upper prim.Term) prim.Term {
	return upper.Apply("triangular_solve", x.Swap(-2, -1)).Swap(-2, -1)
}

var gradQR = ofReals(func(r adjoint.Rule) {
	x, mode := r.In("x"), r.Str("mode")
	if shape := splitStack(r.Shape("x")); mode == "complete" && shape.columns >= 0 && shape.rows > shape.columns {
		r.Refuse("for the complete factors of tall matrices")
		return
	}
	q := r.With(ir.Named{"mode": "reduced"})
	dq, side := q.Zeros(), shorterSide(x)
	if mode != "r" { // the complete factors of a tall matrix then fail in the run, since their sizes do not fit
		q, dq = r.Out("q"), r.D("q")
	}
	triangle, _ := cut(r.Out("r"), -1, side)
	_, beside := cut(x, -1, side)
	dTriangle, dBeside := cut(r.D("r"), -1, side)
	dq = dq.Add(beside.Apply("matmul", dBeside, false, true))
	inner := triangle.Apply("matmul", dTriangle, false, true).Sub(dq.Apply("matmul", q, true))
	symmetric := inner.Map("tril").Add(inner.Map("tril", -1).Swap(-2, -1))
	r.Give("x", prim.Concat(-1, overUpper(dq.Add(q.Apply("matmul", symmetric)), triangle), q.Apply("matmul", dBeside)))
})

var gradLU = ofReals(func(r adjoint.Rule) {
	out, side := r.Out("out"), shorterSide(r.In("x"))
	quarters := func(x prim.Term) (square, beside, below prim.Term) {
		top, bottom := cut(x, -2, side)
		square, beside = cut(top, -1, side)
		below, _ = cut(bottom, -1, side)
		return square, beside, below
	}
	square, beside, below := quarters(out)
	dSquare, dBeside, dBelow := quarters(r.D("out"))
	underLower := func(x prim.Term) prim.Term { return square.Apply("triangular_solve", x, false, true, true) }
	dBeside, dBelow = underLower(dBeside), overUpper(dBelow, square)
	dLower := dSquare.Sub(dBeside.Apply("matmul", beside, false, true)).Map("tril", -1)
	dUpper := dSquare.Sub(below.Apply("matmul", dBelow, true)).Map("triu")
	inner := square.Map("tril", -1).Apply("matmul", dLower, true).Add(dLower).Map("tril", -1).
		Add(dUpper.Apply("matmul", square.Map("triu"), false, true).Map("triu"))
	_, bottom := cut(out, -2, side)
	permuted := prim.Concat(-2, prim.Concat(-1, underLower(overUpper(inner, square)), dBeside), widened(dBelow, bottom, -1))
	r.Give("x", out.Apply("lu_unpack", r.Out("pivots")).Apply("matmul", permuted))
})
