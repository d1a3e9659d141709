package passes

import (
	"slices"

	"github.com/pir/pir/core/internal/ops/fused"
	"github.com/pir/pir/core/internal/rules/nhwc"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/rewrite"
	"github.com/pir/pir/core/tensor"
)

// sinkUpsampling runs a 1×1 convolution before an upsampling, where there are fewer pixels. Through a concat, as in a
// feature pyramid, conv(concat(up(a), b)) becomes conv(b) with the residual up(conv(a)).
var sinkUpsampling = rewrite.Greedy("sink-upsampling", rewrite.Rule{Name: "pointwise", Apply: convolveFirst})

const channelAxisNHWC = nhwc.Rank - 1

func convolveFirst(r *rewrite.Rewriter, in *op.Args) []*ir.Value {
	if !is(in, "pd_op.conv2d", fused.ConvOp) || !isPointwise(in) || isComputed(in.Value("filter")) {
		return nil
	}
	e := epilogueOf(r, in)
	if e == nil || e.args["residual"] != nil || e.args["precision"] == ir.String(fused.Int8) {
		return nil
	}
	if up := upsampling(r, in.Value("x"), in.Op); up != nil {
		// A blend of pixels commutes only with what is affine.
		if up.Str("interp_method") != "nearest" && e.hasActivation() || !worthSinking(up, e) {
			return nil
		}
		e.args["x"] = up.Value("x")
		return prim.Rebuild(r.Builder, up, ir.Named{"x": r.Value(e.name, e.args)})
	}
	concat := r.Producer(in.Value("x"), "concat")
	if concat == nil || concat.Op.Block() != in.Op.Block() || (concat.Int("axis")+nhwc.Rank)%nhwc.Rank != channelAxisNHWC {
		return nil
	}
	return convolveApart(r, e, r.Split(concat.Value("x")), in)
}

// convolveApart gives the widest upsampled item of a concat a convolution of its own.
func convolveApart(r *rewrite.Rewriter, e *epilogue, items []*ir.Value, conv *op.Args) []*ir.Value {
	var up *op.Args
	var index, first, channels, total int
	for i, item := range items {
		if item.Type.Rank() != nhwc.Rank || item.Type.Shape[channelAxisNHWC] < 1 {
			return nil
		}
		width := item.Type.Shape[channelAxisNHWC]
		if candidate := upsampling(r, item, conv.Op); candidate != nil && width > channels {
			up, index, first, channels = candidate, i, total, width
		}
		total += width
	}
	if up == nil || len(items) < 2 || !worthSinking(up, e) {
		return nil
	}
	filter := conv.Type("filter").Const
	own, others := splitColumns(filter, first, first+channels)
	small := ir.Named{"x": up.Value("x"), "filter": r.Constant(own)}
	if gain, scaled := e.args["gain"]; scaled {
		small["gain"] = gain
	}
	large := prim.Rebuild(r.Builder, up, ir.Named{"x": r.Value(e.name, small)})
	if large == nil {
		return nil
	}
	items = slices.Delete(items, index, index+1)
	if e.args["x"] = items[0]; len(items) > 1 {
		e.args["x"] = r.Value("concat", items, channelAxisNHWC)
	}
	// The concat refused sizes that differ, and so must what takes its place.
	e.args["filter"], e.args["residual"], e.args["broadcast"] = r.Constant(others), large[0], false
	return by(r.Value(e.name, e.args))
}

// splitColumns returns a range of a 1×1 filter's input channels, and the others.
func splitColumns(filter *tensor.Tensor, first, end int) (inside, outside *tensor.Tensor) {
	rows, columns, size := filter.Shape()[0], filter.Shape()[1], filter.DType().Size()
	inside, outside = tensor.Must(tensor.Zeros(filter.DType(), rows, end-first, 1, 1)), tensor.Must(tensor.Zeros(filter.DType(), rows, columns-end+first, 1, 1))
	in, out := inside.Bytes()[:0], outside.Bytes()[:0]
	for row := range slices.Chunk(filter.Bytes(), columns*size) {
		in, out = append(in, row[first*size:end*size]...), append(append(out, row[:first*size]...), row[end*size:]...)
	}
	return inside, outside
}

// upsampling returns the NHWC interpolation that gives v in the block of reader, if it at least doubles the pixels.
func upsampling(r *rewrite.Rewriter, v *ir.Value, reader *ir.Op) *op.Args {
	if v.Op() == nil || v.Op().Block() != reader.Block() {
		return nil
	}
	up := r.Registry.Args(v.Op())
	if !is(up, "pd_op.nearest_interp", "pd_op.bilinear_interp") || up.Layout() != op.ChannelsLast {
		return nil
	}
	before, after, scales := up.Shape("x")[1:channelAxisNHWC], v.Type.Shape[1:channelAxisNHWC], up.Floats("scale")
	byScales := !up.Has("out_size") && !up.Has("size_tensor") && !up.Has("scale_tensor") && len(scales) == len(before)
	if byScales && scales[0]*scales[1] >= 2 || before.Known() && after.Known() && after.Len() >= 2*before.Len() {
		return up
	}
	return nil
}

// worthSinking reports whether the multiplications that are saved outweigh upsampling the result in place of the input.
func worthSinking(up *op.Args, e *epilogue) bool {
	const multiplicationsPerCopy = 32
	return up.Shape("x")[channelAxisNHWC] >= min(e.channels, multiplicationsPerCopy)
}
