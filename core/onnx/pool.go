package onnx

import (
	"math"
	"slices"

	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/tensor"
)

var poolRules = map[string]rule{
	"pool2d": onImages(pool), "pool3d": onImages(pool),
	"max_pool2d_with_index": poolWithIndex, "max_pool3d_with_index": poolWithIndex,
}

func pool(c *call, x value) value {
	average, size := c.Str("pooling_type") == "avg", c.Ints("kernel_size")
	global, adaptive := c.Bool("global_pooling"), c.Bool("adaptive")
	switch {
	case global && adaptive && average:
		return x
	case global && adaptive:
		refuse("it is both global and adaptive")
	case average && (global || adaptive && slices.Max(size) == 1) && x.dtype != tensor.Float64:
		return x.op("GlobalAveragePool")
	case !average && global && x.dtype != tensor.Float64:
		return c.fromLowest(x.op("GlobalMaxPool"))
	}
	if w, fits := plainWindow(c, x, average); fits && x.dtype != tensor.Float64 {
		if !average {
			return c.fromLowest(x.op("MaxPool", w.attrs()))
		}
		options := w.attrs()
		options["count_include_pad"] = !c.Bool("exclusive")
		return x.op("AveragePool", options)
	}
	for i := range size {
		s := spansOf(c, x, i, !average)
		if average {
			x = s.cells(x, i, 0).sum(3 + i).div(s.count.as(x.dtype).along(2+i, x.rank())).shaped(s.shape...)
		} else {
			x = s.cells(x, i, -math.MaxFloat32).reduce("ReduceMax", false, 3+i).max(-math.MaxFloat32).shaped(s.shape...)
		}
	}
	return x
}

// fromLowest raises minus infinity to the lowest float, from which Paddle starts.
func (c *call) fromLowest(maxima value) value {
	if c.followsLayer() {
		return maxima
	}
	return maxima.max(-math.MaxFloat32)
}

// plainWindow returns the window with which ONNX's own op gives Paddle's answer, if there is one.
func plainWindow(c *call, x value, average bool) (window, bool) {
	w := c.window(x, c.Ints("kernel_size"))
	fits, counted := !w.same && !c.Bool("global_pooling"), average && !c.Bool("exclusive")
	for i, input := range x.shape[2:] {
		switch {
		case c.Bool("adaptive"):
			fits = fits && average && input > 0 && w.size[i] > 0 && input%w.size[i] == 0
			w.size[i], w.before[i], w.after[i] = input/max(w.size[i], 1), 0, 0
			w.strides[i] = w.size[i]
			continue
		case c.Bool("ceil_mode"):
			w.after[i] += w.strides[i] - 1
		}
		if room := input + w.before[i] + w.after[i] - w.size[i]; input != tensor.Unknown && (room < 0 || c.Bool("ceil_mode")) {
			w.after[i] = max(w.after[i]-room%w.strides[i], 0) // Paddle divides toward zero, and so keeps a window that overhangs
		}
		fits = fits && max(w.before[i], w.after[i]) < w.size[i] && (!counted || w.after[i] <= w.before[i])
	}
	return w, fits
}

// spans are the ranges that a pool covers along one axis, with what it divides each sum by.
type spans struct {
	start, end, count value
	// width is at least the longest range.
	width value
	shape tensor.Shape
}

// spansOf follows Paddle, whose adaptive maximum, if it gives no indices, only slides a window of the result's size.
func spansOf(c *call, x value, i int, unadapted bool) spans {
	input, size := x.dim(2+i), c.Ints("kernel_size")[i]
	s := spans{shape: slices.Clone(x.shape), width: c.index(size)}
	s.shape[2+i] = tensor.Unknown
	switch {
	case c.Bool("global_pooling"):
		s.start, s.end, s.width = c.ints(0), input.flat(), input
	case c.Bool("adaptive") && unadapted:
		s.start = c.index(size).iota().mul(c.Ints("strides")[i])
		s.end = s.start.add(size).min(input)
	case c.Bool("adaptive"):
		o := c.index(size).iota()
		s.start, s.end, s.width = o.mul(input).div(size), o.add(1).mul(input).add(size-1).div(size), input.div(size).add(2)
	default:
		w := c.window(x, c.Ints("kernel_size"))
		before, after := w.padding(x, i)
		room := input.add(before).add(after).sub(size)
		if c.Bool("ceil_mode") {
			room = room.add(w.strides[i] - 1)
		}
		first := room.div(w.strides[i]).add(1).iota().mul(w.strides[i]).sub(before)
		s.start, s.end = first.max(0), first.add(size).min(input)
		if !c.flag("exclusive") { // Paddle counts the padding after the input as if it were as wide as that before it
			s.count = first.add(size).min(input.add(before)).sub(first)
		}
	}
	if s.count.absent() {
		s.count = s.end.sub(s.start)
	}
	return s
}

// cells splits an axis of the image into one for the ranges and one for their cells. Shorter ranges are filled up.
func (s spans) cells(x value, i int, fill float64) value {
	at := s.start.unsqueeze(1).add(s.width.iota())
	inside := at.less(s.end.unsqueeze(1))
	return x.gather(2+i, at.where(inside, 0)).where(inside.unsqueeze(prim.Span(2, x.rank()-1-i)...), fill)
}

// poolWithIndex takes the last axis first, so that of equal pixels the first wins.
func poolWithIndex(c *call) []value {
	x := c.x()
	pixels := x.dims(2, x.rank()).reduce("ReduceProd", false, 0).iota().reshape(x.dims(2, x.rank())).expand(x.sizes()).ranked(x.rank())
	for i := x.rank() - 3; i >= 0; i-- {
		s := spansOf(c, x, i, false)
		cells := s.cells(x, i, -math.MaxFloat32)
		best := cells.argmax(3+i, true)
		pixels = s.cells(pixels, i, -1).takeAlong(3+i, best).squeeze(3 + i).ranked(x.rank())
		x = cells.takeAlong(3+i, best).squeeze(3 + i).shaped(s.shape...)
	}
	return []value{x, pixels}
}
