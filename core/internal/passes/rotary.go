package passes

import (
	"slices"

	"github.com/pir/pir/core/internal/ops/fused"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/rewrite"
)

// fuseRotary finds the rotary position embedding, x·cos + concat(-second half, first half)·sin along the last axis.
var fuseRotary = rewrite.Greedy("fuse-rotary", rewrite.Rule{Name: "rotary", Root: "add", Apply: eitherOrder(matchRotary)})

func matchRotary(r *rewrite.Rewriter, in *op.Args, left, right *ir.Value) []*ir.Value {
	straight, crossed := absorbable(r, left, in.Op), absorbable(r, right, in.Op)
	if !is(straight, "pd_op.multiply") || !is(crossed, "pd_op.multiply") {
		return nil
	}
	for _, names := range [][2]string{{"x", "y"}, {"y", "x"}} {
		x, sin := rotatedFrom(r, crossed.Value(names[0])), crossed.Value(names[1])
		if x == nil {
			continue
		}
		cos := straight.Value("y")
		if cos == x {
			cos = straight.Value("x")
		} else if straight.Value("x") != x {
			continue
		}
		if dtype := x.Type.DType; fused.WideFloats.Has(dtype) && cos.Type.DType == dtype && sin.Type.DType == dtype {
			return by(r.Value(fused.RotaryOp, x, cos, sin))
		}
	}
	return nil
}

// rotatedFrom returns the tensor whose second half, negated, and first half make up v, or nil.
func rotatedFrom(r *rewrite.Rewriter, v *ir.Value) *ir.Value {
	concat := r.Producer(v, "concat")
	if concat == nil || !concat.Known("axis") || !isLastAxis(concat.Int("axis"), v) {
		return nil
	}
	halves := concat.Value("x").Op()
	if halves == nil || halves.Name != ir.CombineOp || len(halves.Operands()) != 2 || halves.Operand(0).Op() == nil {
		return nil
	}
	negation, ok := formulaOf(r.Registry.Args(halves.Operand(0).Op()))
	if !ok {
		return nil
	}
	for _, second := range negation.inputs {
		if l, ok := negation.affineIn(second, 1); ok && l.scale[0] == -1 && l.bias[0] == 0 && halfOf(r, second, 1) == halfOf(r, halves.Operand(1), 0) {
			return halfOf(r, second, 1)
		}
	}
	return nil
}

func isLastAxis(axis int, v *ir.Value) bool { return axis == -1 || axis == v.Type.Rank()-1 }

// halfOf returns the tensor of which v is the first or the second half along the last axis, or nil.
func halfOf(r *rewrite.Rewriter, v *ir.Value, which int) *ir.Value {
	var whole *ir.Value
	if slice := r.Producer(v, "slice"); slice != nil && slice.Known("starts") && len(slice.Ints("axes")) == 1 && v.Type.Rank() == slice.Type("input").Rank() {
		if start := which * v.Type.Shape[v.Type.Rank()-1]; slices.Contains([]int{start, -start}, slice.Ints("starts")[0]) {
			whole = slice.Value("input")
		}
	} else if items := v.Op(); items != nil && items.Name == ir.SplitOp && len(items.Results()) == 2 && v.Index() == which && items.Operand(0).Op() != nil {
		if split := r.Registry.Args(items.Operand(0).Op()); is(split, "pd_op.split", "pd_op.split_with_num") {
			whole = split.Value("x")
		}
	}
	// That the last axis is halved also shows that it is the one cut.
	if last := v.Type.Rank() - 1; whole == nil || v.Type.Shape[last] < 1 || whole.Type.Shape[last] != 2*v.Type.Shape[last] {
		return nil
	}
	return whole
}
