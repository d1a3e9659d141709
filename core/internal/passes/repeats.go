package passes

import (
	"slices"

	"github.com/pir/pir/core/internal/ops/fused"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/rewrite"
	"github.com/pir/pir/core/tensor"
)

// sinkRepeats writes a 3×3 convolution of pixels that are each repeated 4×4 times as a transposed 6×6 convolution of the
// pixels themselves, which takes a quarter of the multiplications. With fewer repeats Winograd's algorithm does as well.
var sinkRepeats = rewrite.Greedy("sink-repeats", rewrite.Rule{Name: "repeats", Apply: convolveRepeatsOnce})

const (
	repeatedWindow = 3
	repeatStride   = 4
	spreadWindow   = repeatedWindow + repeatStride - 1
)

// convolveRepeatsOnce takes the repeated items of a concat, as in a head that joins all the levels of a feature pyramid.
func convolveRepeatsOnce(r *rewrite.Rewriter, in *op.Args) []*ir.Value {
	if !is(in, "pd_op.conv2d", fused.ConvOp) || !slides3x3(in) {
		return nil
	}
	items := channelItems(r, in)
	if items == nil {
		return nil
	}
	conv := denseConvOf(r, in)
	if conv == nil || conv.args["residual"] != nil {
		return nil
	}
	var small, large channelGroup
	for _, item := range items {
		if image := beforeRepeats(r, item.values[0], in.Op); image != nil {
			small.add(channelGroup{by(image), item.channels})
		} else {
			large.add(item)
		}
	}
	if len(large.values) == 0 || !worthSinking(len(small.channels), conv.epilogue) {
		return nil
	}
	return conv.inTwoParts(r, large, conv.filter, r.Value(fused.ConvTransposeOp, conv.withGain(ir.Named{
		"x": small.joined(r), "filter": r.Constant(spreadOverRepeats(takeChannels(conv.filter, 1, small.channels))),
		"strides": []int{repeatStride, repeatStride}, "paddings": []int{1, 1},
	})))
}

// slides3x3 reports whether a convolution centres a dense 3×3 window on each pixel.
func slides3x3(conv *op.Args) bool {
	return allEqual(conv.Shape("filter")[2:], repeatedWindow) && conv.Str("padding_algorithm") == "EXPLICIT" &&
		allEqual(conv.Ints("paddings"), 1) && allEqual(conv.Ints("strides"), 1) && allEqual(conv.Ints("dilations"), 1)
}

// beforeRepeats returns the image whose pixels v holds 4×4 times each, or nil.
func beforeRepeats(r *rewrite.Rewriter, v *ir.Value, reader *ir.Op) *ir.Value {
	up := upsampling(r, v, reader)
	if up == nil || up.Str("interp_method") != "nearest" || up.Bool("align_corners") {
		return nil
	}
	// Only the inverse of a power of two is exact, so that each pixel is repeated equally often.
	scales := scalesOf(up)
	if scales == nil || scales[0] != scales[1] || !slices.Contains([]float64{4, 8, 16, 32}, scales[0]) {
		return nil
	}
	if scales[0] == repeatStride {
		return up.Value("x")
	}
	rest := scales[0] / repeatStride
	return r.Value("nearest_interp", ir.Named{
		"x": up.Value("x"), "scale": []float64{rest, rest}, "interp_method": "nearest", "align_corners": false, "data_format": "NHWC",
	})
}

// spreadOverRepeats returns the transposed filter, in which each tap is added at every repeat that it would have met.
func spreadOverRepeats(filter *tensor.Tensor) *tensor.Tensor {
	const taps, last = repeatedWindow * repeatedWindow, repeatedWindow - 1
	outputs, inputs := filter.Shape()[0], filter.Shape()[1]
	spread := make([]float32, inputs*outputs*spreadWindow*spreadWindow)
	for i, weight := range tensor.Values[float32](filter) {
		window, row, column := i/taps%inputs*outputs+i/taps/inputs, last-i%taps/repeatedWindow, last-i%repeatedWindow
		for repeat := range repeatStride * repeatStride {
			spread[(window*spreadWindow+row+repeat/repeatStride)*spreadWindow+column+repeat%repeatStride] += weight
		}
	}
	return tensor.Must(tensor.New(spread, inputs, outputs, spreadWindow, spreadWindow))
}
