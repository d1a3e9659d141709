package passes

import (
	"slices"

	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/rewrite"
	"github.com/pir/pir/core/tensor"
)

// simplify removes ops that change nothing, and writes some others as cheaper ones.
var simplify = rewrite.Greedy("simplify",
	rewrite.Rule{Name: "assign", Root: "assign", Apply: func(_ *rewrite.Rewriter, in *op.Args) []*ir.Value { return by(in.Value("x")) }},
	rewrite.Rule{Name: "same-dtype", Root: "cast", Apply: dropCast},
	rewrite.Rule{Name: "unit-scale", Root: "scale", Apply: dropScale},
	rewrite.Rule{Name: "inference-dropout", Root: "dropout", Apply: dropDropout},
	splitCombineRule,
	sliceCombineRule,
	rewrite.Rule{Name: "batch-norm", Root: "batch_norm", Apply: foldBatchNorm},
	rewrite.Rule{Name: "reshapes", Root: "reshape", Apply: joinReshapes},
	transposesRule,
)

var (
	transposesRule   = rewrite.Rule{Name: "transposes", Root: "transpose", Apply: joinTransposes}
	splitCombineRule = rewrite.Rule{Name: "split-combine", Root: ir.SplitOp, Apply: splitCombine}
	sliceCombineRule = rewrite.Rule{Name: "slice-combine", Root: ir.SliceOp, Apply: sliceCombine}
)

func dropCast(_ *rewrite.Rewriter, in *op.Args) []*ir.Value {
	if in.DType("x") != in.Op.Result(0).Type.DType {
		return nil
	}
	return by(in.Value("x"))
}

func dropScale(_ *rewrite.Rewriter, in *op.Args) []*ir.Value {
	if !in.Known("scale") || in.Scalar("scale").DType() == tensor.Complex128 || in.Float("scale") != 1 || in.Float("bias") != 0 {
		return nil
	}
	return by(in.Value("x"))
}

func dropDropout(r *rewrite.Rewriter, in *op.Args) []*ir.Value {
	switch {
	case !in.Bool("is_test") || !unread(in.Op.Results()[1:]):
		return nil
	case in.Str("mode") == "upscale_in_train":
		return by(in.Value("x"))
	}
	return by(r.Value("scale", in.Value("x"), 1-in.Float("p")))
}

func splitCombine(r *rewrite.Rewriter, in *op.Args) []*ir.Value {
	if combine := r.Producer(in.Value("x"), ir.CombineOp); combine != nil {
		return slices.Clone(combine.Op.Operands())
	}
	return nil
}

func sliceCombine(r *rewrite.Rewriter, in *op.Args) []*ir.Value {
	if combine := r.Producer(in.Value("x"), ir.CombineOp); combine != nil {
		return by(combine.Op.Operand(in.Int("index")))
	}
	return nil
}

func joinTransposes(r *rewrite.Rewriter, in *op.Args) []*ir.Value {
	source, first := untransposed(r, in.Value("x"))
	switch perm := compose(first, permutation(in)); {
	case slices.IsSorted(perm):
		return by(source)
	case source != in.Value("x"):
		return by(r.Value("transpose", source, perm))
	}
	return nil
}

func joinReshapes(r *rewrite.Rewriter, in *op.Args) []*ir.Value {
	first := r.Producer(in.Value("x"), "reshape")
	if first == nil || !in.Known("shape") || slices.Contains(in.Ints("shape"), 0) { // a 0 copies a size of the first result
		return nil
	}
	return prim.Rebuild(r.Builder, in, ir.Named{"x": first.Value("x")})
}
