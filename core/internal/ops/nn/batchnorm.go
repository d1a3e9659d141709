package nn

import (
	"fmt"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/declare/legacy"
	"github.com/pir/pir/core/internal/declare/spmd"
	"github.com/pir/pir/core/internal/rules/adjoint"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/internal/rules/nhwc"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/internal/rules/strided"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// batchNorm declares batch_norm, or sync_batch_norm_, which is the same in one process.
func batchNorm(name string, legacyTypes ...string) declare.Op {
	var forms []declare.Legacy
	for _, legacyType := range legacyTypes {
		forms = append(forms, declare.Legacy{
			Type: legacyType, Names: op.Names{"out": "Y", "data_format": "data_layout"}, Import: importLayout, Export: exportBatchNorm,
		})
	}
	return declare.Op{
		Signature: name + `(Tensor x, Tensor mean, Tensor variance, Tensor? scale, Tensor? bias, bool is_test = false,
			float momentum = 0.9, float epsilon = 1e-5, str data_format = "NCHW", bool use_global_stats = false,
			bool trainable_statistics = false) -> out, mean_out, variance_out, saved_mean, saved_variance, reserve_space`,
		InPlace:   op.Names{"mean_out": "mean", "variance_out": "variance"},
		Legacy:    forms,
		InferMeta: inferBatchNorm,
		Symbolic:  dimsBatchNorm,
		Decompose: decomposeBatchNorm,
		Kernels:   []op.Kernel{lowering.Kernel(tensor.Floats, lowerBatchNorm)},
		Gradient:  gradBatchNorm,
		Shard:     shardBatchNorm,
		NHWC:      nhwc.ByFormat,
	}
}

var decomposeBatchNorm = prim.Many(func(in prim.Args) []prim.Term {
	x := in.Wide("x")
	axis, lay := channelsOf(in)
	mean, variance := in.In("mean").As(x.DType()), in.In("variance").As(x.DType())
	zeros, reserve := mean.Filled(x.Number(0)), in.Build("full", []int{0}, 0, tensor.Uint8)
	if UsesRunningStatistics(in.Args) {
		y := x.Sub(lay(mean)).Mul(lay(inverseStd(in, variance)))
		return []prim.Term{scaleAndShift(in, y, "scale", "bias", lay), in.In("mean"), in.In("variance"), zeros, zeros, reserve}
	}
	others := slices.Delete(prim.Span(0, x.Rank()), axis, axis+1)
	batch, momentum := momentsOf(x, others), in.Float("momentum")
	factor := inverseStd(in, batch.variance)
	updated := func(average, sample prim.Term) prim.Term {
		return average.Times(momentum).Add(sample.ReshapeTo(-1).Times(1 - momentum))
	}
	results := []prim.Term{
		scaleAndShift(in, batch.centred.Mul(factor), "scale", "bias", lay),
		updated(mean, batch.mean), updated(variance, batch.variance), batch.mean.ReshapeTo(-1), factor.ReshapeTo(-1), reserve,
	}
	if !slices.ContainsFunc(others, func(other int) bool { return in.Shape("x")[other] > 1 }) {
		single := x.Count(others).Is("equal", 1) // Paddle passes a batch of one value through
		for i, passed := range []prim.Term{x, mean, variance, zeros, zeros} {
			results[i] = single.Choose(passed, results[i])
		}
	}
	return results
})

// exportBatchNorm names one variable for each running statistic and its update, as Paddle 2.6.2 demands.
// If the op does update them, that is a copy.
func exportBatchNorm(in *op.Args, m *legacy.Export) {
	if float32(in.Float("epsilon")) > maxLegacyEpsilon {
		m.Refuse("its batch_norm takes no epsilon above %v", maxLegacyEpsilon)
		return
	}
	if UsesRunningStatistics(in) && in.Op.Result(3).NumUses()+in.Op.Result(4).NumUses() > 0 {
		m.Refuse("it saves no statistics in inference")
		return
	}
	for _, slot := range []string{"Mean", "Variance"} {
		if !UsesRunningStatistics(in) {
			m.Inputs[slot] = m.B.Value("assign", m.Inputs[slot])
		}
		if updated := m.Outputs[slot+"Out"]; updated != nil {
			updated.ReplaceWith(m.Inputs[slot])
		}
		m.Outputs[slot+"Out"] = m.Inputs[slot]
	}
}

// gradBatchNorm gives the running statistics no gradient, and takes none from them, as in Paddle.
var gradBatchNorm = adjoint.Of(func(r adjoint.Rule) {
	x, d := r.In("x").Wide(), r.D("out").Wide()
	channels := ChannelDim(r.Args, x.Rank())
	others := slices.Delete(x.Axes(), channels, channels+1)
	perChannel := func(name string) prim.Term { return r.In(name).As(x.DType()).Along(channels, x.Rank()) }
	centered, variance := x.Sub(perChannel("mean")), perChannel("variance")
	if !UsesRunningStatistics(r.Args) {
		centered = x.Sub(x.Mean(others, true))
		variance = centered.Square().Mean(others, true)
	}
	factor := variance.Plus(r.Float("epsilon")).Map("rsqrt")
	standard := centered.Mul(factor)
	r.Give("scale", d.Mul(standard).Sum(others, false))
	r.Give("bias", d.Sum(others, false))
	if !UsesRunningStatistics(r.Args) {
		d = d.Sub(d.Mean(others, true)).Sub(standard.Mul(d.Mul(standard).Mean(others, true)))
	}
	if r.Has("scale") {
		factor = factor.Mul(perChannel("scale"))
	}
	r.Give("x", d.Mul(factor))
})

// shardBatchNorm cuts the batch only where the statistics do not come from it.
func shardBatchNorm(in *op.Args, r *spmd.Rule) {
	if !UsesRunningStatistics(in) {
		return
	}
	shardPlanes(in, r)
	for _, operand := range []string{"mean", "variance", "scale", "bias"} {
		r.In(operand, spmd.Axes{channelLabel})
	}
	for _, result := range []string{"mean_out", "variance_out", "saved_mean", "saved_variance"} {
		r.Out(result, spmd.Axes{channelLabel})
	}
	r.Reduction = spmd.Same
}

// maxLegacyEpsilon is the largest that the batch_norm of Paddle 2.6.2 accepts.
const maxLegacyEpsilon = 1e-3

var affineChannel = declare.Op{
	Signature: `affine_channel(Tensor x, Tensor scale, Tensor bias, str data_layout = "AnyLayout") -> out`,
	InPlace:   op.Names{"out": "x"},
	Legacy:    []declare.Legacy{{Type: "affine_channel", Import: importAffineChannel}},
	InferMeta: func(m *op.Meta) error {
		_, err := inferPerChannel(m, "scale", "bias")
		return err
	},
	Symbolic:  func(o *symbolic.Op) { perChannelDims(o, "scale", "bias") },
	Decompose: decomposeAffineChannel,
	Kernels: []op.Kernel{lowering.Kernel(tensor.Floats, func(l *lowering.Call) error {
		dtype := lowering.ComputeType(l.DType("x"))
		scaleChannels(l, l.OutAs("out", dtype), l.InAs("x", dtype), l.InAs("scale", dtype), l.InAs("bias", dtype))
		return nil
	})},
	NHWC: nhwc.ByFormat,
}

// importAffineChannel differs from [importLayout]: this op reads all but NCHW as channels last.
func importAffineChannel(m *legacy.Import) {
	if m.Str("data_layout") != "NCHW" {
		m.Args["data_layout"] = "NHWC"
	}
}

// inferPerChannel makes out like x, and checks that the operands have a value for each of its channels.
func inferPerChannel(m *op.Meta, operands ...string) (images, error) {
	if len(m.Shape("x")) < 2 {
		return images{}, fmt.Errorf("x has the shape %v, want a batch and channels", m.Shape("x"))
	}
	x := imagesOf(m.Args, m.Shape("x"))
	for _, operand := range operands {
		if err := infermeta.WantShape(m, operand, x.channels); err != nil {
			return x, err
		}
		if m.Has(operand) {
			x.channels = max(x.channels, m.Shape(operand)[0])
		}
	}
	m.Set("out", m.DType("x"), x.shape())
	return x, nil
}

func inferBatchNorm(m *op.Meta) error {
	x, err := inferPerChannel(m, "mean", "variance", "scale", "bias")
	for _, result := range []string{"mean_out", "variance_out", "saved_mean", "saved_variance"} {
		m.Set(result, m.DType("mean"), tensor.Shape{x.channels})
	}
	m.Set("reserve_space", tensor.Uint8, tensor.Shape{0})
	return err
}

func lowerBatchNorm(l *lowering.Call) error {
	dtype := lowering.ComputeType(l.DType("x"))
	x, mean, variance := l.InAs("x", dtype), l.InAs("mean", dtype), l.InAs("variance", dtype)
	l.Out("reserve_space")
	switch {
	case UsesRunningStatistics(l.Args):
		keepStatistics(l)
		normalizeChannels(l, x, mean, inverseDeviation(l, variance))
	case x.Shape.Len() == mean.Shape.Len(): // Paddle passes a batch of one value through
		keepStatistics(l)
		l.Forward("out", x)
	default:
		batchMean, batchVariance := channelMoments(l, x)
		factor := inverseDeviation(l, batchVariance)
		updateAverage(l, "mean_out", mean, batchMean)
		updateAverage(l, "variance_out", variance, batchVariance)
		l.Forward("saved_mean", batchMean)
		l.Forward("saved_variance", factor)
		normalizeChannels(l, x, batchMean, factor)
	}
	return nil
}

// keepStatistics hands on the running statistics as they are, and saves zeros for those of the batch.
func keepStatistics(l *lowering.Call) {
	l.Forward("mean_out", l.In("mean"))
	l.Forward("variance_out", l.In("variance"))
	strided.ClearIfWanted(l, "saved_mean")
	strided.ClearIfWanted(l, "saved_variance")
}

// normalizeChannels writes out = (x - mean)·factor·scale + bias, with one multiply-add for each element.
func normalizeChannels(l *lowering.Call, x, mean, factor driver.Tensor) {
	if l.Has("scale") {
		factor = l.Compute(l.Temp(x.DType, factor.Shape), func(e *driver.Expr, in []driver.Term) {
			e.Apply(driver.Mul, in[0], in[1])
		}, factor, l.InAs("scale", x.DType))
	}
	shift := l.Compute(l.Temp(x.DType, factor.Shape), func(e *driver.Expr, in []driver.Term) {
		e.Apply(driver.Sub, in[0], e.Apply(driver.Mul, in[1], in[2]))
	}, orConstant(l, l.InAs("bias", x.DType), 0, x.DType), mean, factor)
	scaleChannels(l, l.OutAs("out", x.DType), x, factor, shift)
}

// channelMoments returns the mean and the biased variance of each channel.
func channelMoments(l *lowering.Call, x driver.Tensor) (mean, variance driver.Tensor) {
	im := imagesOf(l.Args, x.Shape)
	axis := channelAxis(l.Args, x.Shape)
	rows := l.Transposed(x.Reshaped(axis.Outer, axis.Extent, axis.Inner), []int{1, 0, 2})
	_, mean, variance = standardize(l, rows.Reshaped(im.channels, im.batch*im.size.Len()))
	return mean, variance
}

func updateAverage(l *lowering.Call, result string, average, sample driver.Tensor) {
	momentum := l.Float("momentum")
	l.Compute(l.OutAs(result, average.DType), func(e *driver.Expr, in []driver.Term) {
		e.Apply(driver.Add, e.Apply(driver.Mul, in[0], e.Constant(momentum)), e.Apply(driver.Mul, in[1], e.Constant(1-momentum)))
	}, average, sample)
}

// inverseDeviation returns 1/√(variance + epsilon).
func inverseDeviation(l *lowering.Call, variance driver.Tensor) driver.Tensor {
	return l.Compute(l.Temp(variance.DType, variance.Shape), func(e *driver.Expr, in []driver.Term) {
		e.Apply(driver.Div, e.Constant(1), e.Apply(driver.Sqrt, e.Apply(driver.Add, in[0], e.Constant(l.Float("epsilon")))))
	}, variance)
}

// channelAxis sees a shape as what comes before the channels, the channels, and what comes after.
func channelAxis(in *op.Args, shape tensor.Shape) driver.Axis {
	axis := ChannelDim(in, len(shape))
	return driver.Along(shape, axis, axis+1)
}

// scaleChannels writes x·factor + shift. Each of factor and shift has a value for each channel, or is absent.
func scaleChannels(l *lowering.Call, out, x, factor, shift driver.Tensor) {
	axis := channelAxis(l.Args, x.Shape)
	shape := tensor.Shape{axis.Outer, axis.Extent, axis.Inner}
	factor, shift = orConstant(l, factor, 1, x.DType), orConstant(l, shift, 0, x.DType)
	l.Compute(out.Reshaped(shape...), func(e *driver.Expr, in []driver.Term) {
		e.Apply(driver.Add, e.Apply(driver.Mul, in[0], in[1]), in[2])
	}, x.Reshaped(shape...), factor.Reshaped(factor.Shape.Len(), 1), shift.Reshaped(shift.Shape.Len(), 1))
}

// orConstant returns x, or a single value if x is absent.
func orConstant(l *lowering.Call, x driver.Tensor, value float64, dtype tensor.DType) driver.Tensor {
	if x.Buffer == driver.None {
		return l.Constant(tensor.Scalar(value).As(dtype))
	}
	return x
}

// perChannelDims is [inferPerChannel] for symbolic dimensions.
func perChannelDims(o *symbolic.Op, operands ...string) imageDims {
	x := inputDims(o)
	for _, operand := range operands {
		x.channels = o.Match(operand, x.channels)[0]
	}
	o.Set("out", x.dims()...)
	return x
}

func dimsBatchNorm(o *symbolic.Op) {
	x := perChannelDims(o, "mean", "variance", "scale", "bias")
	for _, result := range []string{"mean_out", "variance_out", "saved_mean", "saved_variance"} {
		o.Set(result, x.channels)
	}
}

// UsesRunningStatistics reports whether a batch norm takes its mean and variance from its operands, not from the batch.
func UsesRunningStatistics(in *op.Args) bool {
	return in.Bool("use_global_stats") || in.Bool("is_test") && !in.Bool("trainable_statistics")
}

var decomposeAffineChannel = prim.One(func(in prim.Args) prim.Term {
	_, lay := channelsOf(in)
	return scaleAndShift(in, in.Wide("x"), "scale", "bias", lay)
})
