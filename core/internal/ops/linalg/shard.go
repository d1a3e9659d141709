package linalg

import (
	"github.com/pir/pir/core/internal/declare/spmd"
	"github.com/pir/pir/core/op"
)

// shardMatmul leaves a partial sum where the inner axis is cut.
func shardMatmul(in *op.Args, r *spmd.Rule) {
	x, y := in.Shape("x"), in.Shape("y")
	batch := spmd.Numbered(max(len(x), len(y), 2) - 2)
	rows, inner, columns := len(batch), len(batch)+1, len(batch)+2
	factor := func(shape []int, transposed bool, first, second int) spmd.Axes {
		if len(shape) == 1 {
			return spmd.Axes{inner}
		}
		if transposed {
			first, second = second, first
		}
		return append(batch.Broadcast(shape[:len(shape)-2]), first, second)
	}
	r.In("x", factor(x, in.Bool("transpose_x"), rows, inner))
	r.In("y", factor(y, in.Bool("transpose_y"), inner, columns))
	out := batch
	if len(x) > 1 {
		out = append(out, rows)
	}
	if len(y) > 1 {
		out = append(out, columns)
	}
	r.Out("out", out)
}
