package passes

import (
	"slices"

	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/rewrite"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// swamping leaves nothing of a score that it is added to, so hidden keys stay equal to each other, as if they were filled.
const swamping = -1e30

// addMaskRule turns a mask that replaces scores, by where or masked_fill, into one that is added to them, which attention takes.
var addMaskRule = rewrite.Rule{Name: "attention-mask", Root: "softmax", Apply: func(r *rewrite.Rewriter, in *op.Args) []*ir.Value {
	m, ok := replacingMask(r, absorbable(r, in.Value("x"), in.Op))
	if !ok || m.fill > driver.Hidden || matmulOf(r, m.scores) == nil {
		return nil
	}
	scores := prim.Of(r.Builder, m.scores)
	yes, no := scores.Number(min(m.fill, swamping)), scores.Number(0)
	if !m.hides {
		yes, no = no, yes
	}
	mask := prim.Of(r.Builder, m.condition).As(tensor.Bool).Apply("where", yes, no)
	return prim.Rebuild(r.Builder, in, ir.Named{"x": scores.Add(mask).Value})
}}

// matmulOf returns the matmul over heads of which v is the result, perhaps scaled, or nil.
func matmulOf(r *rewrite.Rewriter, v *ir.Value) *op.Args {
	if matmul := r.Producer(beforeScaling(r, v), "matmul"); matmul != nil && isMatmulOfRank(matmul, headsRank) {
		return matmul
	}
	return nil
}

// beforeScaling returns the one variable of which v is an element-wise function, or else v.
func beforeScaling(r *rewrite.Rewriter, v *ir.Value) *ir.Value {
	if v.Op() == nil {
		return v
	}
	if in := r.Registry.Args(v.Op()); in != nil && in.Schema.Traits.Has(op.Elementwise) && len(variableOperands(in)) == 1 {
		if x := in.Value(variableOperands(in)[0]); x.Type.Rank() == v.Type.Rank() {
			return x
		}
	}
	return v
}

// A causal mask is often built from the shape of the scores, which then could not be fused away.
// These rules take its sizes from the queries and the keys.
var (
	maskSizesRule = rewrite.Rule{Name: "attention-mask-sizes", Root: "slice", Apply: func(r *rewrite.Rewriter, in *op.Args) []*ir.Value {
		shape := in.Value("input").Op()
		if shape == nil || !isShape(shape) || !in.Known("starts") || len(in.Ints("starts")) != 1 {
			return nil
		}
		matmul := matmulOf(r, shape.Operand(0))
		if matmul == nil || !slices.Contains([]int{2, 3, -2, -1}, in.Ints("starts")[0]) {
			return nil
		}
		sizes := queriesAndKeys(r, matmul)
		return prim.Rebuild(r.Builder, in, ir.Named{"input": prim.Concat(0, sizes, sizes).As(in.DType("input")).Value})
	}}
	triangleRule = rewrite.Rule{Name: "attention-triangle", Root: "add", Apply: eitherOrder(func(r *rewrite.Rewriter, _ *op.Args, scores, mask *ir.Value) []*ir.Value {
		triangle, matmul := r.Producer(mask, "triu"), matmulOf(r, scores)
		if triangle == nil || matmul == nil {
			return nil
		}
		full := r.Producer(triangle.Value("x"), "full_like")
		if full == nil || full.Value("x") != scores || !full.Known("value") || mask.Type.DType != scores.Type.DType {
			return nil
		}
		square := prim.Of(r.Builder, scores).Number(full.Float("value")).Apply("expand", queriesAndKeys(r, matmul))
		return by(r.Value("add", scores, square.Map("triu", triangle.Int("diagonal")).Value))
	})}
)

// queriesAndKeys returns the last two sizes of a matmul's result.
func queriesAndKeys(r *rewrite.Rewriter, matmul *op.Args) prim.Term {
	size := func(operand string, axis int) prim.Term {
		if matmul.Bool("transpose_" + operand) {
			axis = swapLastTwo[axis]
		}
		source, perm := untransposed(r, beforeScaling(r, matmul.Value(operand)))
		return prim.Of(r.Builder, source).Dim(perm[axis])
	}
	return prim.Concat(0, size("x", 2), size("y", 3))
}

// replacement puts a fill in place of the scores for which a condition holds, or, unless it hides, of the others.
type replacement struct {
	scores, condition *ir.Value
	fill              float64
	hides             bool
}

func replacingMask(r *rewrite.Rewriter, in *op.Args) (replacement, bool) {
	if is(in, "pd_op.masked_fill") {
		fill, ok := fillFor(r, in.Value("value"), in.Value("x"))
		return replacement{in.Value("x"), in.Value("mask"), fill, true}, ok
	}
	if !is(in, "pd_op.where") {
		return replacement{}, false
	}
	condition, x, y := unbroadcast(r, in.Value("condition"), in.Value("x"), in.Value("y"))
	if fill, ok := fillFor(r, x, y); ok {
		return replacement{y, condition, fill, true}, true
	}
	fill, ok := fillFor(r, y, x)
	return replacement{x, condition, fill, false}, ok
}

// fillFor returns the one number in v, if that is a scalar or has the shape of the scores.
func fillFor(r *rewrite.Rewriter, v, scores *ir.Value) (float64, bool) {
	if full := r.Producer(v, "full_like"); full != nil && full.Value("x") == scores && full.Known("value") {
		return full.Float("value"), true
	}
	if t := v.Type.Const; t != nil && t.Len() == 1 && v.Type.Rank() <= scores.Type.Rank() {
		return tensor.Values[float64](t)[0], true
	}
	return 0, false
}

// unbroadcast sees through how paddle.where broadcasts its operands: it adds zeros like all three to each, the
// condition as a float.
func unbroadcast(r *rewrite.Rewriter, condition, x, y *ir.Value) (_, _, _ *ir.Value) {
	cast := r.Producer(condition, "cast")
	if cast == nil {
		return condition, x, y
	}
	var operands, zeros []*ir.Value
	for _, v := range []*ir.Value{cast.Value("x"), x, y} {
		if add := r.Producer(v, "add"); add != nil {
			operands, zeros = append(operands, add.Value("x")), append(zeros, add.Value("y"))
		}
	}
	if len(zeros) < 3 || len(slices.Compact(zeros)) > 1 {
		return condition, x, y
	}
	if cast = r.Producer(operands[0], "cast"); cast != nil && cast.DType("x") == tensor.Bool {
		operands[0] = cast.Value("x")
	}
	if !zerosLike(r, zeros[0], operands, len(operands)) {
		return condition, x, y
	}
	return operands[0], operands[1], operands[2]
}

// zerosLike reports whether v is a sum of zeros, each shaped like one of some values, at most depth ops deep.
func zerosLike(r *rewrite.Rewriter, v *ir.Value, values []*ir.Value, depth int) bool {
	if t := v.Type.Const; t != nil {
		return allEqual(tensor.Values[float64](t), 0) && slices.ContainsFunc(values, func(like *ir.Value) bool { return slices.Equal(like.Type.Shape, t.Shape()) })
	}
	if full := r.Producer(v, "full_like"); full != nil {
		return full.Known("value") && full.Float("value") == 0 && slices.Contains(values, full.Value("x"))
	}
	if add := r.Producer(v, "add"); add != nil && depth > 0 {
		return zerosLike(r, add.Value("x"), values, depth-1) && zerosLike(r, add.Value("y"), values, depth-1)
	}
	cast := r.Producer(v, "cast")
	return cast != nil && depth > 0 && zerosLike(r, cast.Value("x"), values, depth-1)
}
