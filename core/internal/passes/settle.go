package passes

import (
	"slices"

	"github.com/pir/pir/core/internal/ops/control"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/rewrite"
	"github.com/pir/pir/core/tensor"
)

// SettleSizes takes the feeds' declared sizes to be the real ones. It makes constants of the sizes that ops read
// and of what is computed from those, and keeps only the branch that they choose. It folds nothing else, so that
// weights stay as they are.
var SettleSizes = rewrite.Pass{Name: "settle-sizes", Run: func(c *rewrite.Context) error {
	return rewrite.Greedy("settle-sizes", rewrite.Rule{Name: "size", Apply: settled{}.replace}).Run(c)
}}

// settled holds the constants that stand for sizes.
type settled map[*ir.Value]bool

func (s settled) holds(v *ir.Value) bool {
	source := v.Op()
	return s[v] || source != nil && source.Name == ir.CombineOp && slices.ContainsFunc(source.Operands(), s.holds)
}

func (s settled) replace(r *rewrite.Rewriter, in *op.Args) []*ir.Value {
	o := in.Op
	var contents []op.Datum
	switch {
	case o.Name == control.IfOp && s.holds(o.Operand(0)):
		return inlineBranch(r, in)
	case !r.Pure(o):
	case slices.ContainsFunc(o.Operands(), s.holds) && foldable(r, in):
		contents = constantResults(r, o)
	case slices.ContainsFunc(o.Operands(), isComputed):
		contents = inferredContents(o)
	}
	values := replaceByConstants(o, contents, func(t *tensor.Tensor) *ir.Value { return spelledOut(r, t) })
	for _, v := range values {
		s[v] = v != nil
	}
	return values
}

// maxSpelledOut bounds the constants that are written in the graph, where Paddle's infer-meta can read them.
const maxSpelledOut = 64

func spelledOut(r *rewrite.Rewriter, t *tensor.Tensor) *ir.Value {
	switch dtype := t.DType(); {
	case t.Len() > maxSpelledOut || t.Len() == 0, dtype == tensor.Int64 && len(t.Shape()) == 1:
	case dtype == tensor.Float32:
		return r.Value("assign_value", t.Shape(), dtype, tensor.Values[float64](t))
	case dtype == tensor.Int32, dtype == tensor.Int64:
		return r.Value("assign_value", t.Shape(), dtype, t.Ints())
	case dtype == tensor.Bool && t.Len() == 1:
		return r.Value("full", t.Shape(), t.Ints()[0], dtype)
	}
	return literal(r, t)
}

func inlineBranch(r *rewrite.Rewriter, in *op.Args) []*ir.Value {
	block := in.Op.Regions()[1].Block()
	if in.Bool("cond") {
		block = in.Op.Regions()[0].Block()
	}
	fits := func(result, yielded *ir.Value) bool {
		return result.NumUses() == 0 || yielded != nil && result.Type.Admits(yielded.Type)
	}
	if !slices.EqualFunc(in.Op.Results(), block.Yielded(), fits) {
		return nil
	}
	copies, values := ir.Mapping{}, []*ir.Value{}
	for o := range block.Ops() {
		if o.Name != ir.YieldOp {
			r.Insert(copies.Clone(o))
		}
	}
	for _, v := range block.Yielded() {
		values = append(values, copies.Of(v))
	}
	return values
}
