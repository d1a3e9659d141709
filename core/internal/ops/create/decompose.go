package create

import (
	"github.com/pir/pir/core/internal/prim"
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
