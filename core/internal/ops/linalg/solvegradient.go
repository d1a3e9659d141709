package linalg

import (
	"github.com/pir/pir/core/internal/rules/adjoint"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/ir"
)

// giveSystem sets the gradients of a system of equations, from the solution of the transposed one for the gradient.
func giveSystem(r adjoint.Rule, dx, dy, y prim.Term) {
	r.Give("x", dx.SumTo(r.In("x"), dx.Value.Type.Shape))
	r.Give("y", dy.SumTo(y, dy.Value.Type.Shape).Reshape(r.In("y").Shape()))
}

var gradSolve = adjoint.Of(func(r adjoint.Rule) {
	y, out, d := r.In("y"), r.Out("out"), r.D("out")
	if holdsVectors(r.Shape("x"), r.Shape("y")) {
		y, out, d = y.Unsqueeze(y.Rank()), out.Unsqueeze(out.Rank()), d.Unsqueeze(d.Rank())
	}
	dy := r.In("x").Apply("inverse").Apply("matmul", d, true)
	giveSystem(r, dy.Apply("matmul", out, false, true).Neg(), dy, y)
})

var gradTriangularSolve = adjoint.Of(func(r adjoint.Rule) {
	dy := r.With(ir.Named{"y": r.D("out"), "transpose": !r.Bool("transpose")})
	dx, skipped := dy.Apply("matmul", r.Out("out"), false, true).Neg(), r.Int("unitriangular")
	if r.Bool("transpose") {
		dx = dx.Swap(-2, -1)
	}
	if r.Bool("upper") {
		giveSystem(r, dx.Map("triu", skipped), dy, r.In("y"))
	} else {
		giveSystem(r, dx.Map("tril", -skipped), dy, r.In("y"))
	}
})

var gradInverse = adjoint.Of(func(r adjoint.Rule) {
	inverse := r.Out("out")
	r.Give("x", inverse.Apply("matmul", r.D("out"), true).Apply("matmul", inverse, false, true).Neg())
})

var gradMatrixPower = adjoint.Through(prim.One(func(in prim.Args) prim.Term {
	x, n := in.In("x"), in.Int("n")
	switch {
	case n == 0:
		return x.Zeros() // as flat as the identity
	case n < 0:
		return composePower(x.Apply("inverse"), -n)
	}
	return composePower(x, n)
}))

// composePower is [matrix.power] for an exponent above zero.
func composePower(x prim.Term, exponent int) prim.Term {
	switch {
	case exponent == 1:
		return x
	case exponent%2 == 0:
		return composePower(x.Apply("matmul", x), exponent/2)
	}
	return composePower(x, exponent-1).Apply("matmul", x)
}

var (
	gradDet     = adjoint.Of(func(r adjoint.Rule) { giveDeterminant(r, r.D("out").Mul(r.Out("out"))) })
	gradSlogdet = adjoint.Of(func(r adjoint.Rule) {
		giveDeterminant(r, r.D("out").Apply("gather", r.In("x").Sizes(1).ReshapeTo(), 0))
	})
)

// giveDeterminant takes the gradient of the determinant's logarithm.
func giveDeterminant(r adjoint.Rule, d prim.Term) {
	r.Give("x", r.In("x").Apply("inverse").Swap(-2, -1).Mul(d.Apply("unsqueeze", []int{-1, -1})))
}

// gradCholesky gives a symmetric gradient, as Paddle does, though the kernel reads only one half of x.
var gradCholesky = adjoint.Of(func(r adjoint.Rule) {
	lower, d := r.Out("out"), r.D("out")
	if r.Bool("upper") {
		lower, d = lower.Swap(-2, -1), d.Swap(-2, -1)
	}
	half := lower.Apply("matmul", d.Map("tril"), true)
	symmetric, inverse := half.Map("tril").Add(half.Map("tril", -1).Swap(-2, -1)).Times(0.5), lower.Apply("inverse")
	r.Give("x", inverse.Apply("matmul", symmetric, true).Apply("matmul", inverse))
})
