package nn

import (
	"slices"

	"github.com/pir/pir/core/internal/declare/spmd"
	"github.com/pir/pir/core/op"
)

// The labels of an image's axes. Its pixels are never cut, since windows overlap.
const (
	batchLabel = iota
	channelLabel
	filterLabel
)

// imageAxes labels an image of the rank of x, in the op's layout.
func imageAxes(in *op.Args, channels int) spmd.Axes {
	im := imagesOf(in, in.Shape("x"))
	im.batch, im.channels, im.size = batchLabel, channels, slices.Repeat([]int{spmd.Whole}, len(im.size))
	return spmd.Axes(im.shape())
}

// shard cuts the batch and, unless there are groups, the filters, or the channels that they sum over.
func (c Convolution) shard(in *op.Args, r *spmd.Rule) {
	if in.Int("groups") != 1 {
		spmd.ByBatch(in, r)
		return
	}
	filter := spmd.Axes{filterLabel, channelLabel}
	if c.transposed {
		slices.Reverse(filter)
	}
	r.In("x", imageAxes(in, channelLabel))
	r.In("filter", append(filter, spmd.Leading(0, c.axes)...))
	r.Out("out", imageAxes(in, filterLabel))
}

// shardPlanes is the rule of an op that treats each channel of each image by itself.
func shardPlanes(in *op.Args, r *spmd.Rule) { spmd.Alike(in, r, imageAxes(in, channelLabel)) }

// shardBatchNorm cuts the batch only where the statistics do not come from it.
func shardBatchNorm(in *op.Args, r *spmd.Rule) {
	if !UsesRunningStatistics(in) {
		return
	}
	shardPlanes(in, r)
	for _, operand := range []string{"mean", "variance", "scale", "bias"} {
		r.In(operand, spmd.Axes{channelLabel})
	}
	for _, result := range []string{"mean_out", "variance_out", "saved_mean", "saved_variance"} {
		r.Out(result, spmd.Axes{channelLabel})
	}
	r.Reduction = spmd.Same
}

func shardLayerNorm(in *op.Args, r *spmd.Rule) {
	rows := normAxis(in)
	spmd.Alike(in, r, spmd.Leading(rows, in.Type("x").Rank()))
	r.Out("mean", spmd.Numbered(rows))
	r.Out("variance", spmd.Numbered(rows))
}

func shardRMSNorm(in *op.Args, r *spmd.Rule) {
	rows := normAxis(in)
	x := spmd.Leading(rows, in.Type("x").Rank())
	spmd.Alike(in, r, x)
	r.In("residual", x)
	r.Out("residual_out", x)
	r.Out("inv_var", spmd.Numbered(rows))
}

// shardDropout leaves training replicated, since a mask of pieces would not be the one that the seed gives.
func shardDropout(in *op.Args, r *spmd.Rule) {
	if in.Bool("is_test") {
		axes := spmd.Numbered(in.Type("x").Rank())
		spmd.Alike(in, r, axes)
		r.Out("mask", axes)
	}
}
