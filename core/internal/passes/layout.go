package passes

import (
	"slices"

	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/rewrite"
	"github.com/pir/pir/core/tensor"
)

// layout keeps images channel-last. Each convolution gets a transpose before and after it; the one after sinks
// through every op that can work either way, until it meets the one before the next convolution and both vanish.
var layout = rewrite.Greedy("layout", layoutRules()...)

var (
	toChannelsLast  = []int{0, 2, 3, 1}
	toChannelsFirst = []int{0, 3, 1, 2}
)

const imageRank = 4

func layoutRules() []rewrite.Rule {
	rules := []rewrite.Rule{transposesRule, foldRule, {Name: "elementwise", Apply: sinkThroughElementwise}}
	add := func(name string, apply func(*rewrite.Rewriter, *op.Args) []*ir.Value, roots ...string) {
		for _, root := range roots {
			rules = append(rules, rewrite.Rule{Name: name, Root: root, Apply: apply})
		}
	}
	add("convolution", switchFormat, "conv2d", "depthwise_conv2d", "conv2d_transpose", "depthwise_conv2d_transpose")
	add("data-format", sinkThroughFormat, "pool2d", "batch_norm", "prelu", "nearest_interp", "bilinear_interp", "bicubic_interp")
	add("any-order", sinkThroughFirst, "fake_quantize_dequantize_moving_average_abs_max", "fake_quantize_dequantize_abs_max")
	add("concat", sinkThroughConcat, "concat")
	add("split", sinkThroughSplit, ir.SplitOp, ir.SliceOp)
	add("reduction", sinkThroughReduction, "mean", "sum", "max")
	add("sum-to", sinkThroughReduceAs, "reduce_as")
	add("expand", sinkThroughExpand, "expand")
	return rules
}

// wasChannelsLast reports whether v is a channel-last image with a transpose after it.
func wasChannelsLast(r *rewrite.Rewriter, v *ir.Value) bool {
	_, perm := untransposed(r, v)
	return slices.Equal(perm, toChannelsFirst)
}

// channelsLast transposes an image, or a tensor of lower rank that is broadcast over one.
func channelsLast(r *rewrite.Rewriter, v *ir.Value) *ir.Value {
	if v.Type.Shape.Len() == 1 && v.Type.Rank() < imageRank {
		return v
	}
	if missing := imageRank - v.Type.Rank(); missing > 0 {
		v = r.Value("unsqueeze", v, []int{0, 1, 2}[:missing])
	}
	return r.Value("transpose", v, toChannelsLast)
}

// rebuildChannelsLast rebuilds an op with changes that make its first result channel-last, and transposes that back.
func rebuildChannelsLast(r *rewrite.Rewriter, in *op.Args, changes ir.Named) []*ir.Value {
	results := rebuild(r, in, changes)
	if results != nil {
		results[0] = r.Value("transpose", results[0], toChannelsFirst)
	}
	return results
}

func switchFormat(r *rewrite.Rewriter, in *op.Args) []*ir.Value {
	if in.Layout() != op.ChannelsFirst || in.Type("x").Rank() != imageRank {
		return nil
	}
	return rebuildChannelsLast(r, in, ir.Named{"x": channelsLast(r, in.Value("x")), "data_format": ir.String("NHWC")})
}

func sinkThroughFormat(r *rewrite.Rewriter, in *op.Args) []*ir.Value {
	perElement := in.Op.Attrs["mode"] == ir.String("element") // a prelu whose slopes have x's layout
	if perElement || !wasChannelsLast(r, in.Value("x")) {
		return nil
	}
	return switchFormat(r, in)
}

// sinkThroughFirst serves ops that treat every element of x alike, and have other results too.
func sinkThroughFirst(r *rewrite.Rewriter, in *op.Args) []*ir.Value {
	if !wasChannelsLast(r, in.Value("x")) {
		return nil
	}
	return rebuildChannelsLast(r, in, ir.Named{"x": channelsLast(r, in.Value("x"))})
}

func sinkThroughElementwise(r *rewrite.Rewriter, in *op.Args) []*ir.Value {
	if !in.Schema.Traits.Has(op.Elementwise) || in.Op.Result(0).Type.Rank() != imageRank {
		return nil
	}
	operands := tensorOperands(in)
	if !slices.ContainsFunc(operands, func(name string) bool { return wasChannelsLast(r, in.Value(name)) }) {
		return nil
	}
	changes := ir.Named{}
	for _, name := range operands {
		changes[name] = channelsLast(r, in.Value(name))
	}
	return rebuildChannelsLast(r, in, changes)
}

// movedAxis returns where an axis of a channel-first image lies once channels come last.
func movedAxis(axis int) int { return toChannelsFirst[(axis+imageRank)%imageRank] }

func sinkThroughConcat(r *rewrite.Rewriter, in *op.Args) []*ir.Value {
	items := r.Split(in.Value("x"))
	if !slices.ContainsFunc(items, func(v *ir.Value) bool { return wasChannelsLast(r, v) }) ||
		slices.ContainsFunc(items, func(v *ir.Value) bool { return v.Type.Rank() != imageRank }) {
		return nil
	}
	for i, item := range items {
		items[i] = channelsLast(r, item)
	}
	return by(r.Value("transpose", r.Value("concat", items, movedAxis(in.Int("axis"))), toChannelsFirst))
}

// sinkThroughSplit has for its root the op that takes the parts out of the split's vector.
// Where there are several, each gets a split of its own, and those are merged afterwards.
func sinkThroughSplit(r *rewrite.Rewriter, in *op.Args) []*ir.Value {
	split := r.Producer(in.Value("x"), "split")
	if split == nil {
		split = r.Producer(in.Value("x"), "split_with_num")
	}
	if split == nil || !wasChannelsLast(r, split.Value("x")) || split.Value("axis") == nil {
		return nil
	}
	axis := r.Value("full", []int{1}, movedAxis(split.Int("axis")), tensor.Int32)
	vector := rebuild(r, split, ir.Named{"x": channelsLast(r, split.Value("x")), "axis": axis})
	parts := rebuild(r, in, ir.Named{"x": vector[0]})
	for i, part := range parts {
		parts[i] = r.Value("transpose", part, toChannelsFirst)
	}
	return parts
}

func sinkThroughReduction(r *rewrite.Rewriter, in *op.Args) []*ir.Value {
	if !wasChannelsLast(r, in.Value("x")) || in.Value("axis") == nil {
		return nil
	}
	axes := in.Ints("axis")
	for i, axis := range axes {
		axes[i] = movedAxis(axis)
	}
	changes := ir.Named{"x": channelsLast(r, in.Value("x")), "axis": r.Value("full_int_array", axes, tensor.Int64)}
	switch {
	case in.Bool("keepdim"):
		return rebuildChannelsLast(r, in, changes)
	case slices.Contains(axes, movedAxis(2)) && slices.Contains(axes, movedAxis(3)): // the rest are in the same order either way
		return rebuild(r, in, changes)
	}
	return nil
}

// The last two rules serve backward programs, which undo and redo broadcasts by the shape of another image.

func sinkThroughReduceAs(r *rewrite.Rewriter, in *op.Args) []*ir.Value {
	if !wasChannelsLast(r, in.Value("x")) || in.Type("target").Rank() != imageRank {
		return nil
	}
	return rebuildChannelsLast(r, in, ir.Named{"x": channelsLast(r, in.Value("x")), "target": channelsLast(r, in.Value("target"))})
}

func sinkThroughExpand(r *rewrite.Rewriter, in *op.Args) []*ir.Value {
	measured := r.Producer(in.Value("shape"), "shape64")
	if measured == nil || !wasChannelsLast(r, measured.Value("input")) {
		return nil
	}
	shape := r.Value("shape64", channelsLast(r, measured.Value("input")))
	return rebuildChannelsLast(r, in, ir.Named{"x": channelsLast(r, in.Value("x")), "shape": shape})
}
