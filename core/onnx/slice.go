package onnx

import (
	"slices"

	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

var sliceRules = map[string]rule{
	"slice": one(func(c *call) value {
		dropped := c.axes(c.Ints("decrease_axis"))
		return sliced(c, c.x(), "", dropped).squeeze(dropped...)
	}),
	"strided_slice": one(func(c *call) value { return sliced(c, c.x(), "strides", nil) }),
	"set_value":     one(func(c *call) value { return setValue(c, c.literal(c.x().dtype)) }),
	"set_value_with_tensor": one(func(c *call) value {
		return setValue(c, c.in("values").as(c.x().dtype))
	}),
	"crop": one(crop),
	"flip": one(flip), "reverse": one(flip), "roll": one(roll),
	"pad": one(func(c *call) value {
		paddings := c.Ints("paddings")
		var before, after []int
		for pair := range slices.Chunk(paddings, 2) {
			before, after = append(before, pair[0]), append(after, pair[1])
		}
		if len(paddings) == 0 {
			return c.x()
		}
		x := c.x().wide()
		return x.op("Pad", append(before, after...), c.number("pad_value", x.dtype))
	}),
	"pad3d": one(pad3d),
}

// sliced applies the op's starts and ends, and the steps of that name if it has any. The dropped axes keep one index.
func sliced(c *call, x value, stepsName string, dropped []int) value {
	axes := c.axes(c.Ints("axes"))
	if len(axes) == 0 {
		return x
	}
	starts, ends := c.integers("starts"), c.integers("ends")
	// Paddle writes x[i] as x[i:i+1], also when i is -1.
	if len(dropped) > 0 && (!c.Known("starts") || slices.Contains(c.Ints("starts"), -1)) {
		single := make([]bool, len(axes))
		for i, axis := range axes {
			single[i] = slices.Contains(dropped, axis)
		}
		ends = ends.unless(starts.equal(-1).and(ends.equal(0)).and(c.constant(tensor.Vector(single...))), toEnd)
	}
	if stepsName == "" {
		return x.op("Slice", starts, ends, axes)
	}
	steps := c.integers(stepsName)
	if !c.Known(stepsName) || slices.Min(c.Ints(stepsName)) < 0 {
		// Backward from before the first element there is nothing, where ONNX would start at that element.
		sizes, backward := x.sizes().gather(0, c.ints(axes...)), steps.less(0)
		ends = ends.min(sizes).unless(backward.and(starts.less(sizes.neg())), 0)
	}
	return x.op("Slice", starts, ends, axes, steps)
}

func setValue(c *call, values value) value {
	x, dropped := c.x(), c.axes(c.Ints("decrease_axes"))
	part := sliced(c, x.positions(), "steps", dropped)
	for axis := x.rank(); axis >= 0; axis-- {
		if slices.Contains(dropped, axis) {
			part = part.squeeze(axis)
		}
		for _, added := range c.Ints("none_axes") {
			if min(added, x.rank()) == axis {
				part = part.unsqueeze(axis)
			}
		}
	}
	return x.put(part, values.expand(part.sizes()), "")
}

func crop(c *call) value {
	x := c.x()
	or := func(name string, fallback int) value {
		if list := c.integers(name); list.shape.Len() != 0 || list.shape == nil {
			return list
		}
		return c.ints(slices.Repeat([]int{fallback}, x.rank())...)
	}
	starts, sizes := or("offsets", 0), or("shape", -1)
	return x.op("Slice", starts, starts.add(sizes).unless(sizes.equal(-1), toEnd), prim.Span(0, x.rank()))
}

func flip(c *call) value { return c.x().flip(c.Ints("axis")...) }

func (x value) flip(axes ...int) value {
	for _, axis := range axes {
		x = x.op("Slice", []int{-1}, []int{-toEnd}, []int{axis}, []int{-1})
	}
	return x
}

func roll(c *call) value {
	x, axes, shifts := c.x(), c.Ints("axis"), c.integers("shifts")
	rolled := func(x value, axis, i int) value {
		size := x.dim(axis)
		cut := size.sub(shifts.at(0, i).mod(size.max(1)))
		y := concat(axis, x.slice(axis, cut, toEnd), x.slice(axis, 0, cut))
		y.shape = x.shape
		return y
	}
	if len(axes) == 0 {
		return rolled(x.flat(), 0, 0).reshape(x.sizes())
	}
	for i, axis := range axes {
		x = rolled(x, axis, i)
	}
	return x
}

// pad3d has paddings that start at the width. A negative one cuts off, after the border is made.
func pad3d(c *call) value {
	x, paddings := c.x().wide(), c.integers("paddings")
	first, order := 2, []int{6, 6, 4, 2, 0, 6, 6, 5, 3, 1}
	if c.Layout() == op.ChannelsLast {
		first, order = 1, []int{6, 4, 2, 0, 6, 6, 5, 3, 1, 6}
	}
	pads, cuts := c.list(paddings, 0).gather(0, c.ints(order...)), true
	if c.Known("paddings") {
		known := append(c.Ints("paddings"), 0)
		for i, at := range order {
			order[i] = known[at]
		}
		pads, cuts = c.ints(order...), slices.Min(known) < 0
	}
	switch mode := c.Str("mode"); {
	case mode == "constant":
		return x.op("Pad", pads, c.number("pad_value", x.dtype))
	case mode == "reflect" && !cuts:
		return x.op("Pad", pads, attrs{"mode": "reflect"})
	case mode == "replicate" && !cuts:
		return x.op("Pad", pads, attrs{"mode": "edge"})
	}
	y := x
	for axis := first; axis < first+3; axis++ {
		size := x.dim(axis)
		i, last := pads.at(0, axis).neg().op("Range", size.add(pads.at(0, 5+axis)), 1), size.sub(1)
		sources := map[string]value{"reflect": last.sub(last.sub(i.abs()).abs()), "replicate": i.max(0).min(last), "circular": i.mod(size)}
		y = y.gather(axis, sources[c.Str("mode")])
	}
	return y
}
