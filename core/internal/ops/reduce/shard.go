package reduce

import (
	"github.com/pir/pir/core/internal/declare/spmd"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// shardOthers is the rule of a reduction whose parts cannot be combined: only the axes that it leaves are cut.
func shardOthers(in *op.Args, r *spmd.Rule) {
	reduced := reducedAxes(in)
	x := spmd.Numbered(in.Type("x").Rank()).Keeping(reduced...)
	r.In("x", x)
	if keepsAxes(in) {
		r.Out("out", x)
	} else {
		r.Out("out", x.Dropping(reduced...))
	}
}

// shardBy returns the rule of a reduction that the ranks can each do a part of, and then finish together.
func shardBy(reduction spmd.Reduction) func(*op.Args, *spmd.Rule) {
	return func(in *op.Args, r *spmd.Rule) {
		shardOthers(in, r)
		r.In("x", spmd.Numbered(in.Type("x").Rank()))
		r.Reduction = reduction
	}
}

func shardSum(in *op.Args, r *spmd.Rule) {
	dtype := in.Op.Result(0).Type.DType
	if dtype == tensor.Bool {
		shardBy(spmd.Max)(in, r)
		return
	}
	shardBy(spmd.Sum)(in, r)
	r.Linear = dtype == in.DType("x")
}

// shardMean relies on the pieces being equal. Means of integers are truncated, so they do not add up.
func shardMean(in *op.Args, r *spmd.Rule) {
	if !tensor.Floats.Has(in.DType("x")) {
		shardOthers(in, r)
		return
	}
	shardSum(in, r)
	r.Local = func(p *spmd.Piece) *ir.Value {
		pieces := infermeta.Product(p.Counts(reducedAxes(in))...)
		if pieces == 1 {
			return p.Build()
		}
		return p.B.Value("scale", p.Build(), p.B.Value("full", []int{1}, 1/float64(pieces), tensor.Float64))
	}
}

// shardLines returns the rule of an op that keeps the shape of x, and works along the axis in the named attribute.
func shardLines(axis string) func(*op.Args, *spmd.Rule) {
	return func(in *op.Args, r *spmd.Rule) {
		if flag(in, "flatten") {
			return
		}
		axes := spmd.Numbered(in.Type("x").Rank()).Keeping(in.Int(axis))
		r.In("x", axes)
		for _, result := range in.Schema.Results {
			r.Out(result.Name, axes)
		}
	}
}
