package nn

import (
	"fmt"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/declare/legacy"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/internal/rules/strided"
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
		Decompose: decomposeBatchNorm,
		Kernels:   []op.Kernel{lowering.Kernel(tensor.Floats, lowerBatchNorm)},
		Gradient:  gradBatchNorm,
		Shard:     shardBatchNorm,
	}
}

var affineChannel = declare.Op{
	Signature: `affine_channel(Tensor x, Tensor scale, Tensor bias, str data_layout = "AnyLayout") -> out`,
	InPlace:   op.Names{"out": "x"},
	Legacy:    []declare.Legacy{{Type: "affine_channel", Import: importAffineChannel}},
	InferMeta: func(m *op.Meta) error {
		_, err := inferPerChannel(m, "scale", "bias")
		return err
	},
	Decompose: decomposeAffineChannel,
	Kernels: []op.Kernel{lowering.Kernel(tensor.Floats, func(l *lowering.Call) error {
		dtype := lowering.ComputeType(l.DType("x"))
		scaleChannels(l, l.OutAs("out", dtype), l.InAs("x", dtype), l.InAs("scale", dtype), l.InAs("bias", dtype))
		return nil
	})},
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
		gain := inverseDeviation(l, batchVariance)
		updateAverage(l, "mean_out", mean, batchMean)
		updateAverage(l, "variance_out", variance, batchVariance)
		l.Forward("saved_mean", batchMean)
		l.Forward("saved_variance", gain)
		normalizeChannels(l, x, batchMean, gain)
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

// normalizeChannels writes out = (x - mean)·gain·scale + bias, with one multiply-add for each element.
func normalizeChannels(l *lowering.Call, x, mean, gain driver.Tensor) {
	if l.Has("scale") {
		gain = l.Compute(l.Temp(x.DType, gain.Shape), func(e *driver.Expr, in []driver.Term) {
			e.Apply(driver.Mul, in[0], in[1])
		}, gain, l.InAs("scale", x.DType))
	}
	shift := l.Compute(l.Temp(x.DType, gain.Shape), func(e *driver.Expr, in []driver.Term) {
		e.Apply(driver.Sub, in[0], e.Apply(driver.Mul, in[1], in[2]))
	}, orConstant(l, l.InAs("bias", x.DType), 0, x.DType), mean, gain)
	scaleChannels(l, l.OutAs("out", x.DType), x, gain, shift)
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

// scaleChannels writes x·gain + shift. Each of gain and shift has a value for each channel, or is absent.
func scaleChannels(l *lowering.Call, out, x, gain, shift driver.Tensor) {
	axis := channelAxis(l.Args, x.Shape)
	shape := tensor.Shape{axis.Outer, axis.Extent, axis.Inner}
	gain, shift = orConstant(l, gain, 1, x.DType), orConstant(l, shift, 0, x.DType)
	l.Compute(out.Reshaped(shape...), func(e *driver.Expr, in []driver.Term) {
		e.Apply(driver.Add, e.Apply(driver.Mul, in[0], in[1]), in[2])
	}, x.Reshaped(shape...), gain.Reshaped(gain.Shape.Len(), 1), shift.Reshaped(shift.Shape.Len(), 1))
}

// orConstant returns x, or a single value if x is absent.
func orConstant(l *lowering.Call, x driver.Tensor, value float64, dtype tensor.DType) driver.Tensor {
	if x.Buffer == driver.None {
		return l.Constant(tensor.Scalar(value).As(dtype))
	}
	return x
}

// UsesRunningStatistics reports whether a batch norm takes its mean and variance from its operands, not from the batch.
func UsesRunningStatistics(in *op.Args) bool {
	return in.Bool("use_global_stats") || in.Bool("is_test") && !in.Bool("trainable_statistics")
}
