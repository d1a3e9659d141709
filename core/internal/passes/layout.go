package passes

import (
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/internal/rules/nhwc"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/rewrite"
	"github.com/pir/pir/core/tensor"
)

// layout keeps images in NHWC. Each op that prefers that gets a transpose before and after it; the one after sinks
// through every op that can work either way, until it meets the one before the next such op and both vanish.
// An op's declaration says whether it can. The rules with a root are for patterns of several ops.
var layout = rewrite.Greedy("layout",
	transposesRule,
	foldRule,
	rewrite.Rule{Name: "nhwc", Apply: switchToNHWC},
	rewrite.Rule{Name: "elementwise", Apply: sinkThroughElementwise},
	rewrite.Rule{Name: "concat", Root: "concat", Apply: sinkThroughConcat},
	rewrite.Rule{Name: "split", Root: ir.SplitOp, Apply: sinkThroughSplit},
	rewrite.Rule{Name: "split", Root: ir.SliceOp, Apply: sinkThroughSplit},
	rewrite.Rule{Name: "volume", Root: "squeeze", Apply: sinkThroughVolume},
	rewrite.Rule{Name: "expand", Root: "expand", Apply: sinkThroughExpand},
)

// wasNHWC reports whether v is an NHWC image with a transpose after it.
func wasNHWC(r *rewrite.Rewriter, v *ir.Value) bool {
	_, perm := untransposed(r, v)
	return slices.Equal(perm, nhwc.ToNCHW)
}

// backToNCHW returns the replacement of an op by one that works in NHWC. Only its first result is kept.
func backToNCHW(r *rewrite.Rewriter, results []*ir.Value) []*ir.Value {
	if len(results) == 0 || results[0] == nil {
		return nil
	}
	if results[0].Type.Rank() != nhwc.Rank {
		return results[:1]
	}
	return by(r.Value("transpose", results[0], nhwc.ToNCHW))
}

func switchToNHWC(r *rewrite.Rewriter, in *op.Args) []*ir.Value {
	declared := declare.Of(in.Schema)
	if declared.NHWC == nil || in.Type("x").Rank() != nhwc.Rank || !declared.PrefersNHWC && !wasNHWC(r, in.Value("x")) {
		return nil
	}
	results := declared.NHWC(r.Builder, in)
	replacement := backToNCHW(r, results)
	for i := 1; replacement != nil && i < len(in.Op.Results()); i++ {
		switch old := in.Op.Result(i); {
		case old.NumUses() == 0:
			replacement = append(replacement, nil)
		case i < len(results) && old.Type.Rank() != nhwc.Rank: // statistics are alike in both layouts
			replacement = append(replacement, results[i])
		default:
			return nil
		}
	}
	return replacement
}

func sinkThroughElementwise(r *rewrite.Rewriter, in *op.Args) []*ir.Value {
	if !in.Schema.Traits.Has(op.Elementwise) || in.Op.Result(0).Type.Rank() != nhwc.Rank {
		return nil
	}
	operands := lowering.TensorOperands(in)
	if !slices.ContainsFunc(operands, func(name string) bool { return wasNHWC(r, in.Value(name)) }) {
		return nil
	}
	changes := ir.Named{}
	for _, name := range operands {
		changes[name] = nhwc.Of(r.Builder, in.Value(name))
	}
	return backToNCHW(r, prim.Rebuild(r.Builder, in, changes))
}

func sinkThroughConcat(r *rewrite.Rewriter, in *op.Args) []*ir.Value {
	items := r.Split(in.Value("x"))
	if !slices.ContainsFunc(items, func(v *ir.Value) bool { return wasNHWC(r, v) }) ||
		slices.ContainsFunc(items, func(v *ir.Value) bool { return v.Type.Rank() != nhwc.Rank }) {
		return nil
	}
	for i, item := range items {
		items[i] = nhwc.Of(r.Builder, item)
	}
	return backToNCHW(r, by(r.Value("concat", items, nhwc.Axis(in.Int("axis")))))
}

// sinkThroughSplit has for its root the op that takes the parts out of the split's vector.
// Where there are several, each gets a split of its own, and those are merged afterwards.
func sinkThroughSplit(r *rewrite.Rewriter, in *op.Args) []*ir.Value {
	split := r.Producer(in.Value("x"), "split")
	if split == nil {
		split = r.Producer(in.Value("x"), "split_with_num")
	}
	if split == nil || !wasNHWC(r, split.Value("x")) || split.Value("axis") == nil {
		return nil
	}
	axis := r.Value("full", []int{1}, nhwc.Axis(split.Int("axis")), tensor.Int32)
	vector := prim.Rebuild(r.Builder, split, ir.Named{"x": nhwc.Of(r.Builder, split.Value("x")), "axis": axis})
	parts := prim.Rebuild(r.Builder, in, ir.Named{"x": vector[0]})
	for i, part := range parts {
		parts[i] = r.Value("transpose", part, nhwc.ToNCHW)
	}
	return parts
}

// sinkThroughVolume serves unsqueeze → pad3d → squeeze, which is how Paddle pads an image: as a volume of depth 1.
func sinkThroughVolume(r *rewrite.Rewriter, in *op.Args) []*ir.Value {
	const depthNCDHW, depthNDHWC = 2, 1
	atDepth := func(view *op.Args) bool {
		return view.Known("axis") && slices.Equal(view.Ints("axis"), []int{depthNCDHW})
	}
	pad := r.Producer(in.Value("x"), "pad3d")
	if pad == nil || pad.Layout() != op.ChannelsFirst || !atDepth(in) || in.Shape("x")[depthNCDHW] != 1 {
		return nil
	}
	unsqueeze := r.Producer(pad.Value("x"), "unsqueeze")
	if unsqueeze == nil || !atDepth(unsqueeze) || !wasNHWC(r, unsqueeze.Value("x")) {
		return nil
	}
	volume := r.Value("unsqueeze", nhwc.Of(r.Builder, unsqueeze.Value("x")), []int{depthNDHWC})
	padded := prim.Rebuild(r.Builder, pad, ir.Named{"x": volume, "data_format": ir.String("NDHWC")})
	if padded == nil {
		return nil
	}
	return backToNCHW(r, by(r.Value("squeeze", padded[0], []int{depthNDHWC})))
}

// sinkThroughExpand serves backward programs, which redo a broadcast by the shape of another image.
func sinkThroughExpand(r *rewrite.Rewriter, in *op.Args) []*ir.Value {
	measured := r.Producer(in.Value("shape"), "shape64")
	if measured == nil || !wasNHWC(r, measured.Value("input")) {
		return nil
	}
	shape := r.Value("shape64", nhwc.Of(r.Builder, measured.Value("input")))
	return backToNCHW(r, prim.Rebuild(r.Builder, in, ir.Named{"x": nhwc.Of(r.Builder, in.Value("x")), "shape": shape}))
}
