package math

import (
	"slices"

	"github.com/pir/pir/core/internal/declare/spmd"
	"github.com/pir/pir/core/op"
)

func shardScale(in *op.Args, r *spmd.Rule) {
	spmd.Elementwise(in, r)
	r.Linear = in.Float("bias") == 0
}

func shardAddN(in *op.Args, r *spmd.Rule) {
	inputs := in.Types("inputs")
	axes := spmd.Numbered(inputs[0].Rank())
	r.In("inputs", slices.Repeat([]spmd.Axes{axes}, len(inputs))...)
	r.Out("out", axes)
	r.Linear = true
}

func shardSwiglu(in *op.Args, r *spmd.Rule) {
	if in.Has("y") {
		spmd.Elementwise(in, r)
		return
	}
	spmd.Alike(in, r, spmd.Numbered(in.Type("x").Rank()).Keeping(-1))
}

// shardPrelu keeps whole the axes along which the slope varies.
func shardPrelu(in *op.Args, r *spmd.Rule) {
	rank := in.Type("x").Rank()
	if in.Shape("alpha").Len() == 1 {
		spmd.Alike(in, r, spmd.Numbered(rank))
	} else if rank > 1 {
		spmd.ByBatch(in, r)
	}
}
