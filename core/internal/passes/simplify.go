package passes

import (
	"math"
	"slices"

	"github.com/pir/pir/core/internal/lowering"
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
	case !in.Bool("is_test") || !onlyFirstUsed(in.Op):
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

func sliceCombine(_ *rewrite.Rewriter, in *op.Args) []*ir.Value {
	if source := in.Value("x").Op(); source != nil && source.Name == ir.CombineOp {
		return by(source.Operand(in.Int("index")))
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
	return rebuild(r, in, ir.Named{"x": first.Value("x")})
}

// foldBatchNorm writes a batch norm with fixed statistics as x·gain + bias, which a product or a convolution can absorb.
func foldBatchNorm(r *rewrite.Rewriter, in *op.Args) []*ir.Value {
	fixed := in.Bool("use_global_stats") || in.Bool("is_test") && !in.Bool("trainable_statistics")
	dtype, rank := in.DType("x"), in.Type("x").Rank()
	if !fixed || rank < 2 || lowering.ComputeType(dtype) != dtype || !in.Known("mean", "variance", "scale", "bias") {
		return nil
	}
	gain, bias := in.Floats("variance"), in.Floats("mean")
	scale, shift := floatsOr(in, "scale", 1, len(gain)), floatsOr(in, "bias", 0, len(gain))
	for c := range gain {
		gain[c] = scale[c] / math.Sqrt(gain[c]+in.Float("epsilon"))
		bias[c] = shift[c] - bias[c]*gain[c]
	}
	channelAxis := 1
	if in.Layout() == op.ChannelsLast {
		channelAxis = rank - 1
	}
	if in.Shape("x")[channelAxis] != len(gain) { // broadcasting would take channel counts that batch_norm refuses
		return nil
	}
	shape := slices.Repeat([]int{1}, rank)
	shape[channelAxis] = len(gain)
	perChannel := func(values []float64) *ir.Value {
		return r.Constant(tensor.Must(tensor.New(values, shape...)).As(dtype))
	}
	out := r.Value("add", r.Value("multiply", in.Value("x"), perChannel(gain)), perChannel(bias))
	values := []*ir.Value{out, in.Value("mean"), in.Value("variance")}
	if slices.ContainsFunc(in.Op.Results()[len(values):], func(v *ir.Value) bool { return v.NumUses() > 0 }) {
		return nil
	}
	return values
}

// floatsOr returns the contents of an optional operand, or n times a value if it is absent.
func floatsOr(in *op.Args, operand string, absent float64, n int) []float64 {
	if in.Has(operand) {
		return in.Floats(operand)
	}
	return slices.Repeat([]float64{absent}, n)
}
