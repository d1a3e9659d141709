package passes

import (
	"cmp"
	"slices"

	"github.com/pir/pir/core/internal/ops/fused"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/rewrite"
)

// fuseRotary finds the rotary position embedding, x·cos + concat(-second half, first half)·sin along the last axis,
// and the form whose halves are the even and the odd elements.
var fuseRotary = rewrite.Greedy("fuse-rotary", rewrite.Rule{Name: "rotary", Root: "add", Apply: eitherOrder(matchRotary)})

func matchRotary(r *rewrite.Rewriter, in *op.Args, left, right *ir.Value) []*ir.Value {
	straight, crossed := absorbable(r, left, in.Op), absorbable(r, right, in.Op)
	if !is(straight, "pd_op.multiply") || !is(crossed, "pd_op.multiply") {
		return nil
	}
	for _, names := range [][2]string{{"x", "y"}, {"y", "x"}} {
		x, interleaved := rotatedFrom(r, crossed.Value(names[0]))
		sin := crossed.Value(names[1])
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
			return by(r.Value(fused.RotaryOp, x, cos, sin, interleaved))
		}
	}
	return nil
}

// rotatedFrom returns the tensor whose second half, negated, and first half make up v, or nil.
func rotatedFrom(r *rewrite.Rewriter, v *ir.Value) (x *ir.Value, interleaved bool) {
	if concat := r.Producer(v, "concat"); concat != nil && concat.Known("axis") && isLastAxis(concat.Int("axis"), v) {
		return swappedIn(r, concat.Value("x").Op(), halfOf), false
	}
	view := cmp.Or(r.Producer(v, "reshape"), r.Producer(v, "flatten"))
	if view == nil {
		return nil, false
	}
	if stack := r.Producer(view.Value("x"), "stack"); stack != nil && isLastAxis(stack.Int("axis"), view.Value("x")) {
		if x := swappedIn(r, stack.Value("x").Op(), everyOtherOf); x != nil && r.SameShape(x, v) {
			return x, true
		}
	}
	return nil, false
}

// swappedIn returns the tensor whose second half, negated, and first half an op combines, or nil.
func swappedIn(r *rewrite.Rewriter, halves *ir.Op, wholeOf func(*rewrite.Rewriter, *ir.Value, int) *ir.Value) *ir.Value {
	if halves == nil || halves.Name != ir.CombineOp || len(halves.Operands()) != 2 || halves.Operand(0).Op() == nil {
		return nil
	}
	negation, ok := formulaOf(r.Registry.Args(halves.Operand(0).Op()))
	if !ok {
		return nil
	}
	for _, second := range negation.inputs {
		if l, ok := negation.affineIn(second, 1); ok && l.scale[0] == -1 && l.bias[0] == 0 && wholeOf(r, second, 1) == wholeOf(r, halves.Operand(1), 0) {
			return wholeOf(r, second, 1)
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
	return ifHalved(whole, v)
}

// everyOtherOf returns the tensor of which v is the even or the odd elements along the last axis, or nil.
func everyOtherOf(r *rewrite.Rewriter, v *ir.Value, first int) *ir.Value {
	slice := r.Producer(v, "strided_slice")
	if slice == nil || !slice.Known("starts", "strides") || !slices.Equal(slice.Ints("starts"), []int{first}) || !slices.Equal(slice.Ints("strides"), []int{2}) {
		return nil
	}
	return ifHalved(slice.Value("x"), v)
}

// ifHalved returns whole if the last axis of part is half of its own, which also shows that it is the one cut.
func ifHalved(whole, part *ir.Value) *ir.Value {
	if last := part.Type.Rank() - 1; whole == nil || part.Type.Shape[last] < 1 || whole.Type.Shape[last] != 2*part.Type.Shape[last] {
		return nil
	}
	return whole
}
