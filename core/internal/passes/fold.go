package passes

import (
	"slices"

	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/rewrite"
	"github.com/pir/pir/core/tensor"
)

// fold replaces each op on constants by its results.
var fold = rewrite.Greedy("fold", foldRule)

var foldRule = rewrite.Rule{Name: "constant", Apply: func(r *rewrite.Rewriter, in *op.Args) []*ir.Value {
	if awaitsLayer(r, in) {
		return nil
	}
	return foldConstant(r, in)
}}

// foldGrowth is how many more elements than its operands an op's results may have and still be folded.
const foldGrowth = 1 << 16

func foldConstant(r *rewrite.Rewriter, in *op.Args) []*ir.Value {
	if !foldable(r, in) {
		return nil
	}
	return replaceByConstants(in.Op, constantResults(r, in.Op), func(t *tensor.Tensor) *ir.Value { return literal(r, t) })
}

func foldable(r *rewrite.Rewriter, in *op.Args) bool {
	o := in.Op
	return len(o.Operands()) > 0 && !slices.ContainsFunc(o.Operands(), isComputed) && len(o.Regions()) == 0 && !in.Schema.Traits.Has(op.Random) && r.Pure(o)
}

// constantResults returns the results of a foldable op, or nil if they are too large or it fails.
func constantResults(r *rewrite.Rewriter, o *ir.Op) []op.Datum {
	contents := inferredContents(o)
	if contents != nil || !worthFolding(o) {
		return contents
	}
	contents, err := r.Fold(o)
	if err != nil {
		r.Note("%v", err) // the run reports it, if it ever gets here
		return nil
	}
	return contents
}

// replaceByConstants returns nil if contents is, or lacks a tensor for a result that is read.
func replaceByConstants(o *ir.Op, contents []op.Datum, constant func(*tensor.Tensor) *ir.Value) []*ir.Value {
	if contents == nil {
		return nil
	}
	values := make([]*ir.Value, len(o.Results()))
	for i, result := range o.Results() {
		if result.NumUses() > 0 {
			if contents[i].Tensor == nil {
				return nil
			}
			values[i] = constant(contents[i].Tensor)
		}
	}
	return values
}

// isComputed reports whether v comes from anything but literals and weights. Infer-meta may know its contents all
// the same, from a feed's declared sizes; but feeds may have others, so the planner settles those.
func isComputed(v *ir.Value) bool {
	source := v.Op()
	switch {
	case source == nil:
		return v != nil
	case source.Name == ir.CombineOp:
		return slices.ContainsFunc(source.Operands(), isComputed)
	}
	return len(source.Operands()) > 0 || v.Type.Const == nil
}

// inferredContents returns an op's results if infer-meta knows all that are used.
func inferredContents(o *ir.Op) []op.Datum {
	contents := make([]op.Datum, len(o.Results()))
	for i, result := range o.Results() {
		if contents[i].Tensor = result.Type.Const; result.Type.Const == nil && result.NumUses() > 0 {
			return nil
		}
	}
	return contents
}

func worthFolding(o *ir.Op) bool {
	room := foldGrowth
	for _, operand := range o.Operands() {
		if operand == nil {
			continue
		}
		for _, t := range append(slices.Clip(operand.Type.Items), operand.Type) {
			if t.Kind != ir.Vector && t.Const == nil {
				return false
			}
			room += t.Shape.Len()
		}
	}
	return !slices.ContainsFunc(o.Results(), func(v *ir.Value) bool {
		return v.NumUses() > 0 && (v.Type.Kind != ir.Tensor || !v.Type.Shape.Known() || v.Type.Shape.Len() > room)
	})
}

// literal returns a value that holds t: sizes and axes as Paddle writes them, and anything else as a parameter.
func literal(r *rewrite.Rewriter, t *tensor.Tensor) *ir.Value {
	if t.DType() == tensor.Int64 && len(t.Shape()) == 1 && t.Len() <= tensor.MaxRank {
		return r.Value("full_int_array", t.Ints(), tensor.Int64)
	}
	return r.Constant(t)
}
