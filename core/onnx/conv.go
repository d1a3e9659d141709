package onnx

import (
	"slices"

	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/tensor"
)

var convolutionRules = map[string]rule{
	"conv2d": onImages(convolve), "depthwise_conv2d": onImages(convolve), "conv3d": onImages(convolve),
	"conv2d_transpose": onImages(convolveTransposed), "depthwise_conv2d_transpose": onImages(convolveTransposed),
	"conv3d_transpose": onImages(convolveTransposed),
}

// A window is how a convolution or a pool moves over an image, with an entry for each axis.
type window struct {
	size, strides, dilations, before, after []int
	// same says that the padding is SAME, and is not in before and after since it depends on unknown sizes.
	same bool
}

func (c *call) window(x value, size []int) window {
	axes := len(size)
	w := window{size, c.Ints("strides"), slices.Repeat([]int{1}, axes), make([]int, axes), make([]int, axes), false}
	algorithm := "EXPLICIT"
	if c.Schema.Param("padding_algorithm") != nil {
		algorithm = c.Str("padding_algorithm")
	}
	if algorithm != "SAME" && c.Schema.Param("dilations") != nil { // SAME drops the dilation, as in Paddle
		w.dilations = c.Ints("dilations")
	}
	for i, input := range x.shape[2:] {
		switch paddings := c.Ints("paddings"); {
		case algorithm == "VALID":
		case algorithm == "SAME":
			total := max((input+w.strides[i]-1)/w.strides[i]*w.strides[i]-w.strides[i]+size[i]-input, 0)
			if w.strides[i] == 1 {
				total = size[i] - 1
			}
			w.before[i], w.after[i], w.same = total/2, total-total/2, w.same || input == tensor.Unknown && w.strides[i] > 1
		case len(paddings) == 2*axes:
			w.before[i], w.after[i] = paddings[2*i], paddings[2*i+1]
		default:
			w.before[i], w.after[i] = paddings[i], paddings[i]
		}
	}
	return w
}

// padding returns that of one axis of x, as 0-D tensors.
func (w window) padding(x value, i int) (before, after value) {
	if !w.same {
		return x.b.index(w.before[i]), x.b.index(w.after[i])
	}
	total := x.dim(2 + i).sub(1).mod(w.strides[i]).from(w.size[i] - 1).max(0)
	return total.div(2), total.sub(total.div(2))
}

func (w window) attrs() attrs {
	return attrs{"kernel_shape": w.size, "strides": w.strides, "pads": slices.Concat(w.before, w.after)}
}

func (c *call) filterWindow(x value) (window, attrs) {
	size := c.Shape("filter")[2:]
	if !size.Known() {
		refuse("the size of its filter is not known until the program runs")
	}
	w := c.window(x, size)
	options := w.attrs()
	options["dilations"], options["group"] = w.dilations, c.Int("groups")
	return w, options
}

func convolve(c *call, x value) value {
	w, options := c.filterWindow(x)
	if w.same {
		before, after := []any{0, 0}, []any{0, 0}
		for i := range w.size {
			front, back := w.padding(x, i)
			before, after = append(before, front), append(after, back)
		}
		x = x.op("Pad", c.list(append(before, after...)...))
		delete(options, "pads")
	}
	return x.op("Conv", c.in("filter"), options)
}

func convolveTransposed(c *call, x value) value {
	w, options := c.filterWindow(x)
	if w.same {
		refuse("its SAME padding depends on sizes that are not known until the program runs")
	}
	if c.Known("output_size") && len(c.Ints("output_size")) == 0 {
		if extra := c.Ints("output_padding"); len(extra) > 0 {
			options["output_padding"] = extra
		}
		return x.op("ConvTranspose", c.in("filter"), options)
	}
	// The size that is asked for is a part of the largest that the window allows.
	extra := make([]int, len(w.size))
	for i := range extra {
		extra[i] = max(w.strides[i], w.dilations[i]) - 1
	}
	options["output_padding"] = extra
	return x.op("ConvTranspose", c.in("filter"), options).op("Slice", make([]int, len(extra)), c.integers("output_size"), prim.Span(2, x.rank()))
}
