package linalg

import (
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/tensor"
)

// decomposeProduct serves the ops that are matmul of their two operands.
var decomposeProduct = prim.One(func(in prim.Args) prim.Term {
	return in.In(in.Schema.Params[0].Name).Apply("matmul", in.In(in.Schema.Params[1].Name))
})

var decomposeScaledSum = prim.One(func(in prim.Args) prim.Term {
	product := in.Wide("x").Apply("matmul", in.Wide("y")).Times(in.Float("alpha"))
	if in.Float("beta") == 0 { // which hides even a NaN
		return product
	}
	return product.Add(in.Wide("input").Times(in.Float("beta")))
})

var decomposeSlogdet = prim.Many(func(in prim.Args) []prim.Term {
	both := in.In("x").Apply("slogdet").Apply("unbind").Items()
	if tensor.Complexes.Has(in.DType("x")) {
		both[1] = both[1].Map("real")
	}
	return both
})

// decomposeCholeskySolve divides by the lower of the factor and its adjoint, and then by the upper.
var decomposeCholeskySolve = prim.One(func(in prim.Args) prim.Term {
	solution, upper := in.Wide("x"), in.Bool("upper")
	for _, adjoint := range []bool{upper, !upper} {
		factor := in.Wide("y")
		if adjoint {
			factor = factor.Conj()
		}
		solution = factor.Apply("triangular_solve", solution, upper, adjoint)
	}
	return solution
})
