package create

import (
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/tensor"
)

var decomposeFullLike = prim.One(func(in prim.Args) prim.Term {
	return in.In("x").Filled(in.Number("value", in.Out().DType))
})

// upTo returns the integers from 0 up to but not including a Scalar.
func upTo(in prim.Args, end string) prim.Term {
	return in.Sizes(0).Apply("arange", in.Number(end, tensor.Int64).ReshapeTo(1), in.Sizes(1), tensor.Int64)
}

var decomposeEye = prim.One(func(in prim.Args) prim.Term {
	rows := upTo(in, "num_rows")
	columns := rows
	if in.Int("num_columns") != -1 {
		columns = upTo(in, "num_columns")
	}
	return rows.Along(0, 2).Zip("equal", columns)
})

var decomposeOneHot = prim.One(func(in prim.Args) prim.Term {
	x := in.In("x").As(tensor.Int64)
	return x.Unsqueeze(x.Rank()).Zip("equal", upTo(in, "num_classes"))
})

var decomposeGumbelSoftmax = prim.One(func(in prim.Args) prim.Term {
	const leastDraw = 1e-5 // as in Paddle
	x, axis := in.Wide("x"), in.Int("axis")
	noise := in.Build("uniform", x.Shape(), x.DType(), leastDraw, 1).Map("log").Neg().Map("log").Neg()
	soft := x.Add(noise).Times(1/in.Float("temperature")).Map("softmax", axis)
	if !in.Bool("hard") || x.Rank() == 0 {
		return soft
	}
	return soft.Zeros().Apply("put_along_axis", soft.Apply("argmax", axis, true), x.Number(1), axis)
})
