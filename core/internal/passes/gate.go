package passes

import (
	"slices"

	"github.com/pir/pir/core/internal/rules/nhwc"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/rewrite"
	"github.com/pir/pir/core/tensor"
)

// foldGates moves squeeze-and-excite into the 1×1 convolution before it. The mean of that convolution is the
// convolution of the mean, and the gate then scales its weights: so the large map is written once, and never read.
var foldGates = group("fold-gates", []rewrite.Pass{
	// The shortcut goes first, since it is one more reader of the convolution.
	rewrite.Greedy("gate-shortcuts", rewrite.Rule{Name: "shortcut", Root: "add", Apply: absorbShortcut}),
	rewrite.Greedy("gate-weights",
		rewrite.Rule{Name: "squeeze", Root: "pool2d", Apply: squeezeFirst},
		rewrite.Rule{Name: "excite", Root: "multiply", Apply: exciteWeights},
		foldRule,
	),
})

// gated returns the factors of a product of NHWC images and a gate: a number for each image and channel.
func gated(multiply *op.Args) (images, gate *ir.Value) {
	if !is(multiply, "pd_op.multiply") {
		return nil, nil
	}
	perChannel := func(v *ir.Value) bool {
		return v.Type.Rank() == nhwc.Rank && v.Type.Shape[1] == 1 && v.Type.Shape[2] == 1
	}
	if images, gate = multiply.Value("x"), multiply.Value("y"); perChannel(images) {
		images, gate = gate, images
	}
	dtype := images.Type.DType
	wide := dtype == gate.Type.DType && (dtype == tensor.Float32 || dtype == tensor.Float64)
	if !wide || !perChannel(gate) || perChannel(images) || images.Type.Rank() != nhwc.Rank {
		return nil, nil
	}
	return images, gate
}

// absorbShortcut writes x + x·gate as x·(gate + 1).
func absorbShortcut(r *rewrite.Rewriter, in *op.Args) []*ir.Value {
	x, y := in.Value("x"), in.Value("y")
	for _, terms := range [][2]*ir.Value{{x, y}, {y, x}} {
		if images, gate := gated(absorbable(r, terms[1], in.Op)); images == terms[0] {
			return by(r.Value("multiply", images, r.Value("scale", gate, 1, 1)))
		}
	}
	return nil
}

// pointwise returns the arguments of the NHWC 1×1 convolution that gives v, in the block of reader, or else nil.
func pointwise(r *rewrite.Rewriter, v *ir.Value, reader *ir.Op) *op.Args {
	conv := r.Producer(v, "conv2d")
	if conv == nil || conv.Op.Block() != reader.Block() || !isPointwise(conv) {
		return nil
	}
	return conv
}

// isPointwise reports whether a convolution is NHWC, and a matmul of each pixel.
func isPointwise(conv *op.Args) bool {
	filter := conv.Shape("filter")
	return conv.Layout() == op.ChannelsLast && conv.Int("groups") == 1 && filter.Known() && filter[2] == 1 && filter[3] == 1 &&
		allEqual(conv.Ints("strides"), 1) && allEqual(conv.Ints("paddings"), 0)
}

// squeezeFirst takes the mean before a convolution whose only other reader is a gate.
func squeezeFirst(r *rewrite.Rewriter, in *op.Args) []*ir.Value {
	images := in.Value("x")
	conv := pointwise(r, images, in.Op)
	if conv == nil || !averagesImages(in) || images.NumUses() != 2 {
		return nil
	}
	gates := func(use ir.Use) bool {
		operand, _ := gated(r.Registry.Args(use.Op))
		return operand == images && use.Op.Block() == in.Op.Block()
	}
	if !slices.ContainsFunc(images.Uses(), gates) {
		return nil
	}
	means := prim.Rebuild(r.Builder, in, ir.Named{"x": conv.Value("x")})
	if means == nil {
		return nil
	}
	return prim.Rebuild(r.Builder, conv, ir.Named{"x": means[0]})
}

// averagesImages reports whether a pool gives the mean of each channel of each image.
func averagesImages(pool *op.Args) bool {
	if pool.Str("pooling_type") != "avg" || pool.Layout() != op.ChannelsLast {
		return false
	}
	if pool.Bool("adaptive") {
		return !pool.Bool("global_pooling") && pool.Known("kernel_size") && allEqual(pool.Ints("kernel_size"), 1)
	}
	return pool.Bool("global_pooling")
}

// exciteWeights makes a gated convolution a matmul with weights of each image's own.
func exciteWeights(r *rewrite.Rewriter, in *op.Args) []*ir.Value {
	images, gate := gated(in)
	if images == nil || images.NumUses() != 1 || gate.Type.Const != nil { // an epilogue takes a constant gate for nothing
		return nil
	}
	conv := pointwise(r, images, in.Op)
	if conv == nil {
		return nil
	}
	columns := r.Value("transpose", conv.Value("filter"), []int{2, 3, 1, 0})
	return by(r.Value("matmul", conv.Value("x"), r.Value("multiply", columns, gate)))
}
