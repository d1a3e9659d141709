package nn

import (
	"fmt"
	"math"
	"slices"

	"github.com/pir/pir/core/internal/rules/adjoint"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

func (p pooling) gradient(r adjoint.Rule) {
	x, d := r.In("x"), r.D("out")
	s := sliding{window: make(window, p), last: r.Layout() == op.ChannelsLast}
	average, global, adaptive := r.Str("pooling_type") == "avg", r.Bool("global_pooling"), r.Bool("adaptive")
	switch {
	case average && (global != adaptive) && (global || slices.Max(r.Ints("kernel_size")) == 1):
		r.Give("x", d.Wide().Div(x.Wide().Count(prim.Span(s.axis(0), s.axis(int(p))))).Expand(x))
	case average:
		r.Give("x", s.unresample(d, x, func(axis int, units prim.Term) prim.Term { return p.averageAlong(r, axis, units) }))
	case global && adaptive:
		r.Refuse("for a maximum that is both global and adaptive")
	default:
		r.Give("x", p.unpoolMaxima(r))
	}
}

// averageAlong pools along one axis only.
func (p pooling) averageAlong(r adjoint.Rule, axis int, units prim.Term) prim.Term {
	only := func(name string, neutral int) []int {
		list := r.Ints(name)
		for i := range list {
			if i*int(p)/len(list) != axis {
				list[i] = neutral
			}
		}
		return list
	}
	pooled := r.With(ir.Named{"x": units, "kernel_size": only("kernel_size", 1), "strides": only("strides", 1), "paddings": only("paddings", 0)})
	return pooled.Unless(pooled.Map("isnan"), 0) // a box wholly outside the image
}

// unresample is the transpose of a linear op that treats the axes of an image one after another. The op itself gives
// its matrix for an axis: along applies it to a batch of unit vectors, which lie along that axis.
func (s sliding) unresample(d, x prim.Term, along func(axis int, units prim.Term) prim.Term) prim.Term {
	for i := range s.window {
		axis := s.axis(i)
		size, shape := x.Dim(axis), slices.Repeat([]prim.Term{x.Sizes(1)}, x.Rank())
		shape[0], shape[axis] = size, size
		matrix := along(i, size.Apply("eye", size, d.DType()).Reshape(shape...)).Reshape(size, d.Dim(axis))
		d = d.Swap(axis, -1).Apply("matmul", matrix, false, true).Swap(axis, -1)
	}
	return d
}

var gradInterpolation = adjoint.Of(func(r adjoint.Rule) {
	x, d := r.In("x"), r.D("out")
	s := sliding{window: make(window, x.Rank()-2), last: r.Layout() == op.ChannelsLast}
	first, end := s.axis(0), s.axis(len(s.window))
	// An image that keeps its size is passed on whatever the scales are, so the other axes grow unless it does.
	grown := x.Dims(first, end).Sub(d.Dims(first, end)).Map("abs").Sum([]int{0}, true).Zip("minimum", x.Sizes(1)).Plus(1)
	r.Give("x", s.unresample(d, x, func(axis int, units prim.Term) prim.Term {
		size := slices.Repeat([]prim.Term{grown}, len(s.window))
		size[axis] = d.Dim(s.axis(axis))
		changes := ir.Named{"x": units, "out_size": prim.Concat(0, size...).As(tensor.Int32), "size_tensor": nil}
		if len(r.Types("size_tensor")) > 0 {
			changes["scale"], changes["scale_tensor"] = nil, nil
		}
		resampled := r.With(changes)
		for other := range size {
			if other != axis {
				resampled = resampled.Slice(s.axis(other), x.Sizes(0), x.Sizes(1))
			}
		}
		return resampled
	}))
})

// unpoolMaxima gives all to the first maximum of each box, as Paddle does.
func (p pooling) unpoolMaxima(r adjoint.Rule) prim.Term {
	x, kernel, global := r.In("x"), r.Ints("kernel_size"), r.Bool("global_pooling")
	s, paddings := sliding{window: make(window, p), last: r.Layout() == op.ChannelsLast}, make([]int, p)
	switch {
	case r.Bool("adaptive"): // with room for every box, of which the first are taken
		strides, err := perAxis(r.Args, "strides", int(p), 1)
		r.B.Fail(err)
		for i, stride := range strides {
			s.window[i].after = kernel[i] * (stride + 1)
		}
	case !global:
		sizes := make([]prim.Term, p)
		for i := range sizes {
			sizes[i] = x.Sizes(kernel[i])
		}
		s = slidingOf(r, sizes)
	}
	image, uneven := x, s.same != nil || slices.ContainsFunc(s.window, func(w slide) bool { return w.before != w.after })
	if uneven {
		image = s.padded(x, -math.MaxFloat32)
	}
	for i := 0; i < len(paddings) && !uneven; i++ {
		paddings[i] = s.window[i].before
	}
	image = s.channelsFirst(image)
	maxima := image.Apply(fmt.Sprintf("max_pool%dd_with_index", p), kernel, r.Ints("strides"), paddings, global, false, r.Bool("ceil_mode"))
	mask := maxima.Sibling(1)
	for i := 0; i < len(kernel) && r.Bool("adaptive"); i++ {
		mask = mask.Slice(2+i, x.Sizes(0), x.Sizes(kernel[i]))
	}
	dx := s.inLayout(scatterPixels(image, mask, s.channelsFirst(r.D("out"))))
	if uneven {
		return s.cropped(dx, x)
	}
	return dx
}

// scatterPixels adds each element of d to the pixel of its plane that mask names. A box without a maximum has -1.
func scatterPixels(x, mask, d prim.Term) prim.Term {
	planes := func(image prim.Term) prim.Term { return image.Apply("flatten", 2, -1) }
	found := mask.Holds("greater_equal", mask.Number(0))
	return adjoint.Scatter(planes(x), planes(mask.Mul(found)), planes(d.Mul(found.As(d.DType()))), 2).Reshape(x.Shape())
}

var gradMaxima = adjoint.Of(func(r adjoint.Rule) { r.Give("x", scatterPixels(r.In("x"), r.Out("mask"), r.D("out"))) })
