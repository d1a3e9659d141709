package shape

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/adjoint"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/internal/rules/nhwc"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/internal/rules/strided"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/internal/symbolic/dim"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// A shuffle sees a batch of images as a tensor of higher rank, and transposes that.
type shuffle struct {
	parts, perm []int
	out         tensor.Shape
}

// image holds the dimensions of a batch of images, in either layout.
type image struct {
	n, c, h, w   int
	channelsLast bool
}

func imageOf(in *op.Args) (image, error) {
	x := in.Shape("x")
	if len(x) != 4 {
		return image{}, fmt.Errorf("x has the shape %v, want a rank of 4", x)
	}
	if in.Layout() == op.ChannelsLast {
		return image{n: x[0], c: x[3], h: x[1], w: x[2], channelsLast: true}, nil
	}
	return image{n: x[0], c: x[1], h: x[2], w: x[3]}, nil
}

// arrange returns the batch's dimensions in its layout, with the given lists for the channels and the pixels.
func (x image) arrange(channels, pixels []int) tensor.Shape {
	if x.channelsLast {
		return slices.Concat([]int{x.n}, pixels, channels)
	}
	return slices.Concat([]int{x.n}, channels, pixels)
}

var pixelShuffle = shuffling("pixel_shuffle", "upscale_factor", true, dimsPixelShuffle, func(x image, r int) (shuffle, error) {
	c, err := divide(x.c, r*r)
	return shuffle{
		parts: x.arrange([]int{c, r, r}, []int{x.h, x.w}),
		perm:  []int{0, 1, 4, 2, 5, 3},
		out:   x.arrange([]int{c}, []int{infermeta.Product(x.h, r), infermeta.Product(x.w, r)}),
	}, err
})

var pixelUnshuffle = shuffling("pixel_unshuffle", "downscale_factor", true, dimsPixelUnshuffle, func(x image, r int) (shuffle, error) {
	h, errHeight := divide(x.h, r)
	w, errWidth := divide(x.w, r)
	return shuffle{
		parts: x.arrange([]int{x.c}, []int{h, r, w, r}),
		perm:  []int{0, 1, 3, 5, 2, 4},
		out:   x.arrange([]int{infermeta.Product(x.c, r, r)}, []int{h, w}),
	}, cmp.Or(errHeight, errWidth)
})

var (
	channelShuffle = shuffling("channel_shuffle", "groups", true, dimsShuffleGroups, shuffleGroups)
	shuffleChannel = shuffling("shuffle_channel", "group", false, dimsShuffleGroups, shuffleGroups)
)

func shuffleGroups(x image, groups int) (shuffle, error) {
	members, err := divide(x.c, groups)
	pixels, perm := []int{x.h, x.w}, []int{0, 2, 1, 3, 4}
	if x.channelsLast {
		perm = []int{0, 1, 2, 4, 3}
	}
	return shuffle{parts: x.arrange([]int{groups, members}, pixels), perm: perm, out: x.arrange([]int{x.c}, pixels)}, err
}

// shuffling declares a shuffle that has one positive integer attribute, and perhaps a data_format.
func shuffling(name, factor string, hasFormat bool, dims shuffledDims, plan func(x image, factor int) (shuffle, error)) declare.Op {
	planFor := func(in *op.Args) (shuffle, error) {
		x, err := imageOf(in)
		if err != nil || in.Int(factor) <= 0 {
			return shuffle{}, cmp.Or(err, fmt.Errorf("%s is %d, want 1 or more", factor, in.Int(factor)))
		}
		return plan(x, in.Int(factor))
	}
	attrs := "int " + factor + " = 1"
	var inNHWC prim.Rule
	if hasFormat {
		inNHWC = nhwc.ByFormat
		attrs += `, str data_format = "NCHW"`
	}
	return declare.Op{
		Signature: name + "(Tensor x, " + attrs + ") -> out",
		Legacy:    []declare.Legacy{{Type: name}},
		InferMeta: func(m *op.Meta) error {
			s, err := planFor(m.Args)
			m.Set("out", m.DType("x"), s.out)
			return err
		},
		Symbolic: func(o *symbolic.Op) {
			x, channels, height := o.Dims("x"), 1, 2
			if o.Layout() == op.ChannelsLast {
				channels, height = 3, 1
			}
			dims(o, o.Int(factor), &x[channels], x[height:height+2])
			o.Set("out", x...)
		},
		Kernels: lowered(func(l *lowering.Call) error {
			s, err := planFor(l.Args)
			strided.Yield(l, "out", l.In("x"), strided.Of(l.In("x").Reshaped(s.parts...)).Permute(s.perm...))
			return err
		}),
		Gradient: adjoint.Picking,
		NHWC:     inNHWC,
	}
}

var temporalShift = declare.Op{
	Signature: `temporal_shift(Tensor x, int seg_num, float shift_ratio = 0.25, str data_format = "NCHW") -> out`,
	Legacy:    []declare.Legacy{{Type: "temporal_shift"}},
	InferMeta: func(m *op.Meta) error {
		m.SetLike("out", "x")
		if ratio := m.Float("shift_ratio"); !(ratio >= 0 && ratio <= 0.5) {
			return fmt.Errorf("shift_ratio is %v, want from 0 to 0.5", ratio)
		}
		x, err := imageOf(m.Args)
		_, errFrames := divide(x.n, m.Int("seg_num"))
		return cmp.Or(err, errFrames)
	},
	Symbolic: func(o *symbolic.Op) {
		symbolic.Unchanged(o)
		o.Divide(o.Dims("x")[0], o.Int("seg_num"))
	},
	Kernels:  lowered(lowerTemporalShift),
	Gradient: adjoint.Picking,
	NHWC:     nhwc.ByFormat,
}

// lowerTemporalShift takes some channels from the frame before, as many from the frame after, and leaves the rest.
func lowerTemporalShift(l *lowering.Call) error {
	const time = 1
	x, frames, channel := l.In("x"), l.Int("seg_num"), 2
	if l.Layout() == op.ChannelsLast {
		channel = 4
	}
	clips := slices.Concat([]int{x.Shape[0] / frames, frames}, x.Shape[1:])
	to, from := strided.Of(l.Out("out").Reshaped(clips...)), strided.Of(x.Reshaped(clips...))
	share := float32(clips[channel]) * float32(l.Float("shift_ratio"))
	shift := func(first, end, by int) {
		to, from := to.Narrow(channel, first, end-first), from.Narrow(channel, first, end-first)
		moved := frames - max(by, -by)
		strided.Copy(l, to.Narrow(time, max(by, 0), moved), from.Narrow(time, max(-by, 0), moved))
		strided.Fill(l, to.Narrow(time, max(-by, 0)*moved, frames-moved), tensor.Scalar(false))
	}
	shift(0, int(share), 1)
	shift(int(share), int(2*share), -1)
	shift(int(2*share), clips[channel], 0)
	return nil
}

// shuffledDims changes the channels and the sides of an image to those that a shuffle gives.
type shuffledDims func(o *symbolic.Op, factor int, channels *dim.Expr, sides []dim.Expr)

func dimsPixelShuffle(o *symbolic.Op, r int, channels *dim.Expr, sides []dim.Expr) {
	*channels, sides[0], sides[1] = o.Divide(*channels, r*r), sides[0].Times(r), sides[1].Times(r)
}

func dimsPixelUnshuffle(o *symbolic.Op, r int, channels *dim.Expr, sides []dim.Expr) {
	*channels, sides[0], sides[1] = channels.Times(r*r), o.Divide(sides[0], r), o.Divide(sides[1], r)
}

func dimsShuffleGroups(o *symbolic.Op, groups int, channels *dim.Expr, _ []dim.Expr) {
	o.Divide(*channels, groups)
}
