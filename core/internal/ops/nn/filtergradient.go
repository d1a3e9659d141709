package nn

import (
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// gradient.depthwise_filter gives the gradient of the filter of a convolution that has a group for each channel, in and out.
// It reads only the filter's shape. As a convolution, this has a huge window and few outputs, which suits no kernel.
var depthwiseFilterGradient = declare.Op{
	Signature: `gradient.depthwise_filter(Tensor x, Tensor filter, Tensor out_grad, int[] strides = {1, 1}, int[] paddings = {0, 0},
		int[] dilations = {1, 1}, int groups = 1, str data_format = "NHWC") -> out`,
	InferMeta: func(m *op.Meta) error {
		g, err := Conv2D.geometry(m.Args)
		if err != nil {
			return err
		}
		m.Set("out", m.DType("x"), m.Shape("filter"))
		if err := infermeta.WantShape(m, "filter", m.Int("groups"), 1, tensor.Unknown, tensor.Unknown); err != nil {
			return err
		}
		return infermeta.WantShape(m, "out_grad", g.out.shape()...)
	},
	Kernels: []op.Kernel{lowering.Kernel(tensor.Floats, lowerDepthwiseFilterGradient).For(op.ChannelsLast)},
	Decompose: prim.One(func(in prim.Args) prim.Term {
		g, err := Conv2D.geometry(in.Args)
		in.B.Fail(err)
		return sliding{window: g.window, last: g.in.channelsLast}.correlate(in.In("x"), in.In("out_grad"), in.In("filter"), in.Int("groups"))
	}),
}

func lowerDepthwiseFilterGradient(l *lowering.Call) error {
	g, err := Conv2D.geometry(l.Args)
	if err != nil {
		return err
	}
	dtype, window := lowering.ComputeType(l.DType("x")), g.window.over(g.in.size, g.out.size)
	taps := l.Temp(dtype, tensor.Shape{window.Size.Len(), g.in.channels})
	l.Emit(&driver.Correlation{
		DType: dtype, Batch: g.in.batch, Channels: g.in.channels, Window: window,
		X: l.InAs("x", dtype).Buffer, Y: l.InAs("out_grad", dtype).Buffer, Out: taps.Buffer,
	})
	l.Transpose(l.OutAs("out", dtype).Reshaped(g.in.channels, window.Size.Len()), taps, []int{1, 0})
	return nil
}

// filterGradient takes the op above where that fits, and else [sliding.correlate].
func (s sliding) filterGradient(wide, narrow, filter prim.Term, groups int) prim.Term {
	shape := filter.Value.Type.Shape
	if len(s.window) != 2 || !slices.Equal(shape[:2], tensor.Shape{groups, 1}) {
		return s.correlate(wide, narrow, filter, groups)
	}
	args := s.attributes(groups)
	args["out_grad"], args["data_format"] = s.channelsLast(narrow), "NHWC"
	return s.channelsLast(wide).Apply("gradient.depthwise_filter", filter, args)
}

func (s sliding) channelsLast(image prim.Term) prim.Term {
	if s.last {
		return image
	}
	return image.Transpose(toChannelsLast(image.Rank()))
}

// attributes describes the window as a convolution does.
func (s sliding) attributes(groups int) ir.Named {
	var strides, paddings, dilations []int
	for _, w := range s.window {
		strides, paddings, dilations = append(strides, w.stride), append(paddings, w.before, w.after), append(dilations, w.dilation)
	}
	return ir.Named{"strides": strides, "paddings": paddings, "dilations": dilations, "groups": groups, "data_format": s.format()}
}
