package math

import (
	"slices"

	"github.com/pir/pir/core/internal/sharding"
	"github.com/pir/pir/core/internal/spmd"
	"github.com/pir/pir/core/op"
)

func shardScale(in *op.Args, r *spmd.Rule) {
	sharding.Elementwise(in, r)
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
		sharding.Elementwise(in, r)
		return
	}
	sharding.Alike(in, r, spmd.Numbered(in.Type("x").Rank()).Keeping(-1))
}

// shardPrelu keeps whole the axes along which the slope varies.
func shardPrelu(in *op.Args, r *spmd.Rule) {
	rank := in.Type("x").Rank()
	if in.Shape("alpha").Len() == 1 {
		sharding.Alike(in, r, spmd.Numbered(rank))
	} else if rank > 1 {
		sharding.ByBatch(in, r)
	}
}
