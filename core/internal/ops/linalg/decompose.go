package linalg

import "github.com/pir/pir/core/internal/prim"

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
