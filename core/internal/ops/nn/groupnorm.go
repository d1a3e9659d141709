package nn

import (
	"fmt"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/declare/spmd"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/internal/rules/nhwc"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/internal/rules/strided"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/internal/symbolic/dim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

var groupNorm = declare.Op{
	Signature: `group_norm(Tensor x, Tensor? scale, Tensor? bias, float epsilon = 1e-5, int groups = -1, str data_format = "NCHW")
		-> out, intermediate mean, intermediate variance`,
	Legacy: []declare.Legacy{{Type: "group_norm", Names: op.Names{"out": "Y", "data_format": "data_layout"}, Import: importLayout}},
	InferMeta: func(m *op.Meta) error {
		x, err := inferPerChannel(m, "scale", "bias")
		if err != nil {
			return err
		}
		groups := m.Int("groups")
		if groups < 1 || x.channels > 0 && x.channels%groups != 0 {
			return fmt.Errorf("groups is %d, want a divisor of the %d channels of x", groups, x.channels)
		}
		m.Set("mean", lowering.ComputeType(m.DType("x")), tensor.Shape{x.batch, groups})
		m.Set("variance", lowering.ComputeType(m.DType("x")), tensor.Shape{x.batch, groups})
		return nil
	},
	Symbolic: func(o *symbolic.Op) {
		x := perChannelDims(o, "scale", "bias")
		o.Divide(x.channels, o.Int("groups"))
		o.Set("mean", x.batch, dim.Of(o.Int("groups")))
		o.Set("variance", x.batch, dim.Of(o.Int("groups")))
	},
	Decompose: decomposeGroupNorm,
	Kernels: []op.Kernel{lowering.Kernel(tensor.Floats, func(l *lowering.Call) error {
		mean, variance := normalizeGroups(l, l.Int("groups"))
		l.Forward("mean", mean)
		l.Forward("variance", variance)
		return nil
	})},
	Shard: spmd.ByBatch,
	NHWC:  nhwc.ByFormat,
}

var decomposeGroupNorm = prim.Many(func(in prim.Args) []prim.Term {
	x, groups := in.Wide("x"), in.Sizes(in.Int("groups"))
	axis := ChannelDim(in.Args, x.Rank())
	y, m := composeGroups(in, x, groups, x.Dim(axis).Zip("floor_divide", groups))
	return []prim.Term{y, m.mean.View(0, axis), m.variance.View(0, axis)}
})

var instanceNorm = declare.Op{
	Signature: `instance_norm(Tensor x, Tensor? scale, Tensor? bias, float epsilon = 1e-5)
		-> out, intermediate saved_mean, intermediate saved_variance`,
	Legacy: []declare.Legacy{{Type: "instance_norm", Names: op.Names{"out": "Y"}}},
	InferMeta: func(m *op.Meta) error {
		x, err := inferPerChannel(m, "scale", "bias")
		planes := tensor.Shape{infermeta.Product(x.batch, x.channels)}
		m.Set("saved_mean", lowering.ComputeType(m.DType("x")), planes)
		m.Set("saved_variance", lowering.ComputeType(m.DType("x")), planes)
		return err
	},
	Symbolic: func(o *symbolic.Op) {
		x := perChannelDims(o, "scale", "bias")
		o.Set("saved_mean", x.batch.Mul(x.channels))
		o.Set("saved_variance", x.batch.Mul(x.channels))
	},
	Decompose: decomposeInstanceNorm,
	Kernels: []op.Kernel{lowering.Kernel(tensor.Floats, func(l *lowering.Call) error {
		mean, variance := normalizeGroups(l, l.Shape("x")[1])
		l.Forward("saved_mean", mean)
		if l.Wanted("saved_variance") {
			l.Forward("saved_variance", inverseDeviation(l, variance))
		}
		return nil
	})},
	Shard: spmd.ByBatch,
	NHWC: func(b *ir.Builder, in *op.Args) []*ir.Value { // it has no data_format, but is a group norm of single channels
		channels := in.Shape("x")[1]
		if channels < 1 {
			return nil
		}
		x := nhwc.Of(b, in.Value("x"))
		return []*ir.Value{b.Value("group_norm", x, in.Value("scale"), in.Value("bias"), in.Float("epsilon"), channels, "NHWC")}
	},
}

// normalizeGroups writes out, and returns the moments of each group of channels in each image.
func normalizeGroups(l *lowering.Call, groups int) (mean, variance driver.Tensor) {
	dtype := lowering.ComputeType(l.DType("x"))
	x := l.InAs("x", dtype)
	im := imagesOf(l.Args, x.Shape)
	if im.channelsLast && x.Shape.Len() > 0 {
		return normalizeGroupsNHWC(l, x.Reshaped(im.batch, im.size.Len(), im.channels), groups)
	}
	rows := im.batch * groups
	y, mean, variance := standardize(l, x.Reshaped(rows, x.Shape.Len()/max(rows, 1)))
	y = y.Reshaped(x.Shape...)
	if l.Has("scale") || l.Has("bias") {
		scaleChannels(l, l.OutAs("out", dtype), y, l.InAs("scale", dtype), l.InAs("bias", dtype))
	} else {
		l.Forward("out", y)
	}
	return mean, variance
}

// normalizeGroupsNHWC is [normalizeGroups] for x[batch, pixels, channels]. It moves no element: each moment is
// averaged over the pixels, which vectorises over channels, and then over the channels of a group.
func normalizeGroupsNHWC(l *lowering.Call, x driver.Tensor, groups int) (mean, variance driver.Tensor) {
	batch, pixels, channels := x.Shape[0], x.Shape[1], x.Shape[2]
	average := func(x driver.Tensor, axis driver.Axis) driver.Tensor {
		out := l.Temp(x.DType, tensor.Shape{axis.Outer, axis.Inner})
		l.Emit(&driver.Reduce{DType: x.DType, Reduction: driver.Mean, Axis: axis, X: x.Buffer, Out: out.Buffer})
		return out
	}
	byGroup := func(x driver.Tensor) driver.Tensor {
		byChannel := average(x, driver.Axis{Outer: batch, Extent: pixels, Inner: channels})
		return average(byChannel, driver.Axis{Outer: batch * groups, Extent: channels / groups, Inner: 1})
	}
	perChannel := func(moment driver.Tensor) driver.Tensor {
		out := l.Temp(x.DType, tensor.Shape{batch * groups, channels / groups})
		strided.Copy(l, strided.Of(out), strided.Of(moment.Reshaped(batch*groups)).Insert(1, channels/groups, 0))
		return out.Reshaped(batch, 1, channels)
	}
	mean = byGroup(x)
	centre := perChannel(mean)
	variance = byGroup(l.Compute(l.Temp(x.DType, x.Shape), func(e *driver.Expr, in []driver.Term) {
		deviation := e.Apply(driver.Sub, in[0], in[1])
		e.Apply(driver.Mul, deviation, deviation)
	}, x, centre))
	factor := perChannel(inverseDeviation(l, variance))
	scale, bias := orConstant(l, l.InAs("scale", x.DType), 1, x.DType), orConstant(l, l.InAs("bias", x.DType), 0, x.DType)
	l.Compute(l.OutAs("out", x.DType).Reshaped(x.Shape...), func(e *driver.Expr, in []driver.Term) {
		standard := e.Apply(driver.Mul, e.Apply(driver.Sub, in[0], in[1]), in[2])
		e.Apply(driver.Add, e.Apply(driver.Mul, standard, in[3]), in[4])
	}, x, centre, factor, scale, bias)
	return mean, variance
}

// standardize returns a matrix with each row brought to mean 0 and variance 1, and the moments that the rows had.
func standardize(l *lowering.Call, x driver.Tensor) (y, mean, variance driver.Tensor) {
	y, mean, variance = l.Temp(x.DType, x.Shape), l.Temp(x.DType, x.Shape[:1]), l.Temp(x.DType, x.Shape[:1])
	l.Emit(&driver.Norm{
		DType: x.DType, Rows: x.Shape[0], Width: x.Shape[1], Epsilon: l.Float("epsilon"),
		X: x.Buffer, Out: y.Buffer, Mean: mean.Buffer, Variance: variance.Buffer,
	})
	return y, mean, variance
}

var decomposeInstanceNorm = prim.Many(func(in prim.Args) []prim.Term {
	x := in.Wide("x")
	y, m := composeGroups(in, x, x.Dim(1), in.Sizes(1))
	return []prim.Term{y, m.mean.ReshapeTo(-1), inverseStd(in, m.variance).ReshapeTo(-1)}
})

// composeGroups normalises each image's groups of channels, given their number and size.
func composeGroups(in prim.Args, x, groups, size prim.Term) (prim.Term, moments) {
	axis, lay := channelsOf(in)
	grouped := x.Reshape(x.Dims(0, axis), groups, size, x.Dims(axis+1, x.Rank()))
	m := momentsOf(grouped, append(prim.Span(1, axis), prim.Span(axis+1, grouped.Rank())...))
	y := m.centred.Mul(inverseStd(in, m.variance)).Reshape(x.Shape())
	return scaleAndShift(in, y, "scale", "bias", lay), m
}
