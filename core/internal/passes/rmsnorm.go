package passes

import (
	"slices"

	"github.com/pir/pir/core/internal/ops/fused"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/rewrite"
	"github.com/pir/pir/core/tensor"
)

// fuseRMSNorm finds x / sqrt(mean(x²) + epsilon) along the last axis, and the weight that multiplies it.
var fuseRMSNorm = rewrite.Greedy("fuse-rms-norm",
	rewrite.Rule{Name: "rms-norm", Root: "divide", Apply: func(r *rewrite.Rewriter, in *op.Args) []*ir.Value {
		return matchRMSNorm(r, in.Value("x"), baseOf(r, in.Value("y"), "sqrt", 0.5))
	}},
	rewrite.Rule{Name: "rms-norm", Root: "multiply", Apply: eitherOrder(func(r *rewrite.Rewriter, _ *op.Args, x, y *ir.Value) []*ir.Value {
		return matchRMSNorm(r, x, baseOf(r, y, "rsqrt", -0.5))
	})},
	rewrite.Rule{Name: "rms-norm-scale", Root: "multiply", Apply: eitherOrder(absorbNormScale)},
)

// eitherOrder makes the rule for a commutative op of one that takes its operands in a given order.
func eitherOrder(apply func(r *rewrite.Rewriter, in *op.Args, x, y *ir.Value) []*ir.Value) func(*rewrite.Rewriter, *op.Args) []*ir.Value {
	return func(r *rewrite.Rewriter, in *op.Args) []*ir.Value {
		if values := apply(r, in, in.Value("x"), in.Value("y")); values != nil {
			return values
		}
		return apply(r, in, in.Value("y"), in.Value("x"))
	}
}

// baseOf returns what v is a power of, whether by pow or by the op of the given name, or else nil.
func baseOf(r *rewrite.Rewriter, v *ir.Value, name string, exponent float64) *ir.Value {
	if named := r.Producer(v, name); named != nil {
		return named.Value("x")
	}
	if pow := r.Producer(v, "pow"); pow != nil && pow.Float("y") == exponent {
		return pow.Value("x")
	}
	return nil
}

func matchRMSNorm(r *rewrite.Rewriter, x, meanSquare *ir.Value) []*ir.Value {
	if meanSquare == nil || meanSquare.Op() == nil || x.Type.Rank() == 0 {
		return nil
	}
	f, ok := formulaOf(r.Registry.Args(meanSquare.Op()))
	if !ok || meanSquare.Type.DType != x.Type.DType {
		return nil
	}
	for _, v := range f.inputs {
		mean := r.Producer(v, "mean")
		if mean == nil || !mean.Bool("keepdim") || !isSquare(r, mean.Value("x"), x) {
			continue
		}
		axes := mean.Ints("axis")
		if l, ok := f.affineIn(v, 1); ok && l.scale[0] == 1 && l.bias[0] >= 0 && len(axes) == 1 && isLastAxis(axes[0], x) {
			return by(r.Value(fused.RMSNormOp, x, ir.Named{"epsilon": l.bias[0]}))
		}
	}
	return nil
}

func isSquare(r *rewrite.Rewriter, v, x *ir.Value) bool {
	product := r.Producer(v, "multiply")
	return baseOf(r, v, "square", 2) == x || product != nil && product.Value("x") == x && product.Value("y") == x
}

func absorbNormScale(r *rewrite.Rewriter, in *op.Args, x, weight *ir.Value) []*ir.Value {
	norm := absorbable(r, x, in.Op)
	if !is(norm, fused.RMSNormOp) || norm.Has("scale") || weight.Type.DType != x.Type.DType {
		return nil
	}
	if width := x.Type.Shape[x.Type.Rank()-1:]; width[0] == tensor.Unknown || !slices.Equal(weight.Type.Shape, width) {
		return nil
	}
	return prim.Rebuild(r.Builder, norm, ir.Named{"scale": weight})
}
