package passes

import (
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
		if up.Str("interp_method") != "nearest" && e.hasActivation() || !worthSinking(up.Shape("x")[channelAxisNHWC], e) {
			return nil
		}
		e.args["x"] = up.Value("x")
		return prim.Rebuild(r.Builder, up, ir.Named{"x": r.Value(e.name, e.args)})
	}
	return convolveApart(r, e, in)
}

// convolveApart gives the widest upsampled item of a concat a convolution of its own.
func convolveApart(r *rewrite.Rewriter, e *epilogue, conv *op.Args) []*ir.Value {
	var up *op.Args
	var own []int
	items, filter := channelItems(r, conv), conv.Type("filter").Const
	for _, item := range items {
		if candidate := upsampling(r, item.values[0], conv.Op); candidate != nil && len(item.channels) > len(own) {
			up, own = candidate, item.channels
		}
	}
	if len(items) < 2 || !worthSinking(len(own), e) || filter == nil {
		return nil
	}
	var others channelGroup
	for _, item := range items {
		if item.channels[0] != own[0] {
			others.add(item)
		}
	}
	small := r.Value(e.name, e.withGain(ir.Named{"x": up.Value("x"), "filter": r.Constant(takeChannels(filter, 1, own))}))
	large := prim.Rebuild(r.Builder, up, ir.Named{"x": small})
	if large == nil {
		return nil
	}
	return e.inTwoParts(r, others, filter, large[0])
}

// A channelGroup is some items of a concat, and the channels that they fill.
type channelGroup struct {
	values   []*ir.Value
	channels []int
}

func (g *channelGroup) add(other channelGroup) {
	g.values, g.channels = append(g.values, other.values...), append(g.channels, other.channels...)
}

func (g *channelGroup) joined(r *rewrite.Rewriter) *ir.Value {
	if len(g.values) == 1 {
		return g.values[0]
	}
	return r.Value("concat", g.values, channelAxisNHWC)
}

// channelItems returns a group for each item of the concat of NHWC channels that a convolution reads, or else nil.
func channelItems(r *rewrite.Rewriter, conv *op.Args) (items []channelGroup) {
	concat := r.Producer(conv.Value("x"), "concat")
	if concat == nil || concat.Op.Block() != conv.Op.Block() || (concat.Int("axis")+nhwc.Rank)%nhwc.Rank != channelAxisNHWC {
		return nil
	}
	first := 0
	for _, v := range r.Split(concat.Value("x")) {
		if v.Type.Rank() != nhwc.Rank || v.Type.Shape[channelAxisNHWC] < 1 {
			return nil
		}
		end := first + v.Type.Shape[channelAxisNHWC]
		if end > conv.Shape("filter")[1] {
			return nil
		}
		items, first = append(items, channelGroup{by(v), prim.Span(first, end)}), end
	}
	return items
}

// withGain adds the per-channel scale to the arguments of an op that takes over a part of the sums.
func (e *epilogue) withGain(args ir.Named) ir.Named {
	if gain, scaled := e.args["gain"]; scaled {
		args["gain"] = gain
	}
	return args
}

// inTwoParts returns the convolution of some of its channels, which adds the sums of the others as its residual.
func (e *epilogue) inTwoParts(r *rewrite.Rewriter, own channelGroup, filter *tensor.Tensor, others *ir.Value) []*ir.Value {
	e.args["x"], e.args["filter"] = own.joined(r), r.Constant(takeChannels(filter, 1, own.channels))
	// The concat refused sizes that differ, and so must what takes its place.
	e.args["residual"], e.args["broadcast"] = others, false
	return by(r.Value(e.name, e.args))
}

// upsampling returns the NHWC interpolation that gives v in the block of reader, if it at least doubles the pixels.
func upsampling(r *rewrite.Rewriter, v *ir.Value, reader *ir.Op) *op.Args {
	if v.Op() == nil || v.Op().Block() != reader.Block() {
		return nil
	}
	up := r.Registry.Args(v.Op())
	if !is(up, "pd_op.nearest_interp", "pd_op.bilinear_interp") || up.Layout() != op.ChannelsLast || v.Type.Rank() != nhwc.Rank {
		return nil
	}
	before, after, scales := up.Shape("x")[1:channelAxisNHWC], v.Type.Shape[1:channelAxisNHWC], scalesOf(up)
	if scales != nil && scales[0]*scales[1] >= 2 || before.Known() && after.Known() && after.Len() >= 2*before.Len() {
		return up
	}
	return nil
}

// scalesOf returns the two scales of an interpolation, unless something else decides its size.
func scalesOf(up *op.Args) []float64 {
	if scales := up.Floats("scale"); len(scales) == 2 && !up.Has("out_size") && !up.Has("size_tensor") && !up.Has("scale_tensor") {
		return scales
	}
	return nil
}

// worthSinking reports whether the multiplications that are saved on some channels outweigh one more pass over the result.
func worthSinking(channels int, e *epilogue) bool {
	const multiplicationsPerCopy = 32
	return channels >= min(e.channels, multiplicationsPerCopy)
}
