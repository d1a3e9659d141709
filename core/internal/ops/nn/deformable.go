package nn

import (
	"cmp"
	"fmt"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/memory"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/internal/rules/strided"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/internal/symbolic/dim"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// deformableConv is a convolution whose taps are moved by offset and weighed by mask, differently at each position.
var deformableConv = declare.Op{
	Signature: `deformable_conv(Tensor x, Tensor offset, Tensor filter, Tensor? mask, int[] strides = {1, 1}, int[] paddings = {0, 0},
		int[] dilations = {1, 1}, int deformable_groups = 1, int groups = 1, int im2col_step = 64) -> out`,
	Legacy: []declare.Legacy{
		{Type: "deformable_conv", Names: op.Names{"x": "Input", "out": "Output"}},
		{Type: "deformable_conv_v1", Names: op.Names{"x": "Input", "mask": "-", "out": "Output"}},
	},
	InferMeta: inferDeformableConv,
	Symbolic: func(o *symbolic.Op) {
		out := Conv2D.Dims(o)
		taps := dim.Product(o.Dims("filter")[2:]...).Times(o.Int("deformable_groups"))
		o.Divide(o.Dims("x")[1], o.Int("deformable_groups"))
		o.Match("offset", symbolic.With(out, 1, taps.Times(2))...)
		o.Match("mask", symbolic.With(out, 1, taps)...)
		o.Set("out", out...)
	},
	Kernels:  []op.Kernel{lowering.Kernel(tensor.Floats, lowerDeformableConv)},
	Gradient: gradDeformableConv,
}

func inferDeformableConv(m *op.Meta) error {
	g, err := Conv2D.geometry(m.Args)
	if err != nil {
		return err
	}
	groups := m.Int("deformable_groups")
	if groups < 1 || g.in.channels > 0 && g.in.channels%groups != 0 {
		return fmt.Errorf("deformable_groups is %d, want a divisor of the %d channels of x", groups, g.in.channels)
	}
	m.Set("out", m.DType("x"), g.out.shape())
	mask := infermeta.With(g.out.shape(), 1, infermeta.Product(groups, g.window.taps()))
	return cmp.Or(
		infermeta.WantDType(m, "filter", tensor.Only(m.DType("x"))), infermeta.WantShape(m, "mask", mask...),
		infermeta.WantShape(m, "offset", infermeta.With(mask, 1, infermeta.Product(2, mask[1]))...),
	)
}

// lowerDeformableConv samples the patches, as [batch, channels, taps, positions], and multiplies them by the filter.
func lowerDeformableConv(l *lowering.Call) error {
	g, err := Conv2D.geometry(l.Args)
	if err != nil || l.Out("out").Shape.Len() == 0 {
		return err
	}
	dtype, taps, positions := lowering.ComputeType(l.DType("x")), g.window.taps(), g.out.size.Len()
	images, channels := g.in.batch*l.Int("deformable_groups"), g.in.channels/l.Int("deformable_groups")
	patches := l.Temp(dtype, tensor.Shape{images, channels, taps * positions})
	l.Emit(&driver.Sample{
		DType: dtype, Batch: images, Channels: channels, Points: taps * positions, Axes: 2, Input: extentOf(g.in.size, 1),
		X: l.InAs("x", dtype).Buffer, At: movedTaps(l, g, l.InAs("offset", dtype).Reshaped(images, taps, 2, positions)).Buffer, Out: patches.Buffer,
	})
	if l.Has("mask") {
		weigh := func(e *driver.Expr, x []driver.Term) { e.Apply(driver.Mul, x...) }
		patches = l.Compute(l.Temp(dtype, patches.Shape), weigh, patches, l.InAs("mask", dtype).Reshaped(images, 1, taps*positions))
	}
	groups := l.Int("groups")
	filters, depth := g.out.channels/groups, g.in.channels/groups*taps
	l.Emit(&driver.GEMM{
		DType: dtype, Batch: tensor.Shape{g.in.batch, groups}, M: filters, N: positions, K: depth,
		A:   l.InAs("filter", dtype).Reshaped(groups, filters, depth).Broadcast(4),
		B:   patches.Reshaped(g.in.batch, groups, depth, positions).Dense(),
		Out: l.OutAs("out", dtype).Reshaped(g.in.batch, groups, filters, positions).Dense(),
	})
	return nil
}

// movedTaps returns the points, as a [driver.Sample] takes them, to which offsets[images, taps, 2, positions] move the taps.
func movedTaps(l *lowering.Call, g geometry, offsets driver.Tensor) driver.Tensor {
	high, wide, images := g.window[0], g.window[1], offsets.Shape[0]
	points := l.Temp(offsets.DType, tensor.Shape{images, high.size, wide.size, g.out.size[0], g.out.size[1], 2})
	shifts := strided.Of(offsets.Reshaped(images, high.size, wide.size, 2, g.out.size[0], g.out.size[1]))
	sum, terms := lowering.NewFormula(2)
	sum.Apply(driver.Add, terms...)
	for axis, s := range g.window {
		// The pixel of each tap at each position along this axis.
		pixels, shape := memory.Make[float64](s.size*g.out.size[axis]), tensor.Shape{1, 1, 1, 1}
		for i := range pixels {
			pixels[i] = float64(s.tap(i%g.out.size[axis], i/g.out.size[axis]))
		}
		shape[axis], shape[2+axis] = s.size, g.out.size[axis]
		unmoved, to := l.Constant(tensor.Vector(pixels...).As(offsets.DType)).Reshaped(shape...), strided.Of(points).At(5, 1-axis)
		l.Emit(&driver.Map{DType: offsets.DType, Shape: to.Shape, Expr: *sum, Inputs: []driver.View{unmoved.Broadcast(5), shifts.At(3, axis).View}, Out: to.View})
	}
	return points
}
