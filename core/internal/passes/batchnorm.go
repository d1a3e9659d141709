package passes

import (
	"math"
	"slices"

	"github.com/pir/pir/core/internal/ops/nn"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/rewrite"
	"github.com/pir/pir/core/tensor"
)

// foldBatchNorm writes a batch norm with fixed statistics as x·scale + bias, which a matmul or a convolution can absorb.
func foldBatchNorm(r *rewrite.Rewriter, in *op.Args) []*ir.Value {
	dtype, rank := in.DType("x"), in.Type("x").Rank()
	fixed := nn.UsesRunningStatistics(in) && in.Known("mean", "variance", "scale", "bias")
	savedStatistics := in.Op.Results()[3:]
	if !fixed || rank < 2 || lowering.ComputeType(dtype) != dtype || !unread(savedStatistics) {
		return nil
	}
	scale, bias := scaleAndBias(in)
	channelAxis := nn.ChannelDim(in, rank)
	if in.Shape("x")[channelAxis] != len(scale) { // broadcasting would take channel counts that batch_norm refuses
		return nil
	}
	shape := slices.Repeat([]int{1}, rank)
	shape[channelAxis] = len(scale)
	perChannel := func(values []float64) *ir.Value {
		return r.Constant(tensor.Must(tensor.New(values, shape...)).As(dtype))
	}
	out := r.Value("add", r.Value("multiply", in.Value("x"), perChannel(scale)), perChannel(bias))
	return []*ir.Value{out, in.Value("mean"), in.Value("variance")}
}

// scaleAndBias returns those of each channel of a batch norm whose operands are known.
func scaleAndBias(in *op.Args) (scale, bias []float64) {
	mean, variance, epsilon := in.Floats("mean"), in.Floats("variance"), in.Float("epsilon")
	scale, bias = floatsOr(in, "scale", 1, len(mean)), floatsOr(in, "bias", 0, len(mean))
	for c := range mean {
		scale[c] /= math.Sqrt(variance[c] + epsilon)
		bias[c] -= mean[c] * scale[c]
	}
	return scale, bias
}

// floatsOr returns the contents of an optional operand, or n times a value if it is absent.
func floatsOr(in *op.Args, operand string, absent float64, n int) []float64 {
	if in.Has(operand) {
		return in.Floats(operand)
	}
	return slices.Repeat([]float64{absent}, n)
}
