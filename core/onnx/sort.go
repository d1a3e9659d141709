package onnx

import (
	"math"

	"github.com/pir/pir/core/tensor"
)

var sortRules = map[string]rule{
	"topk": chosen(func(c *call, x value, axis int) value {
		return order(x, axis, c.number("k", tensor.Int64), c.Bool("largest"))
	}),
	"argsort": chosen(func(c *call, x value, axis int) value { return order(x, axis, x.dim(axis), c.Bool("descending")) }),
	"kthvalue": chosen(func(c *call, x value, axis int) value {
		return order(x, axis, c.index(c.Int("k")), false).slice(axis, -1, toEnd)
	}),
	"searchsorted": one(searchSorted),
	"unique":       unique,
	"unique_consecutive": func(c *call) []value {
		if len(c.Ints("axis")) > 0 && c.x().rank() > 1 {
			refuse("only single elements can be compared")
		}
		x := c.x().wide().flat()
		starts := concat(0, c.constant(tensor.Vector(true)), x.slice(0, 1, toEnd).equal(x.slice(0, 0, -1)).not()).slice(0, 0, x.dim(0))
		firsts := starts.opAs(tensor.Int64, "NonZero").flat()
		return []value{x.gather(0, firsts), starts.as(tensor.Int64).cumsum(0).sub(1), c.list(firsts, x.dim(0)).slice(0, 1, toEnd).sub(firsts)}
	},
}

// chosen makes the rule of an op that gives some elements along an axis, and their indices.
func chosen(pick func(c *call, x value, axis int) value) rule {
	return func(c *call) []value {
		x, axis := c.x().wide(), c.x().axis(c.Int("axis"))
		if x.rank() == 0 {
			return []value{x, c.index(0)}
		}
		indices := pick(c, x, axis)
		if c.out().Rank() < x.rank() {
			return []value{x.takeAlong(axis, indices).squeeze(axis), indices.squeeze(axis)}
		}
		return []value{x.takeAlong(axis, indices), indices}
	}
}

// order returns the indices of the k first elements. As in Paddle, NaN is above every number, infinity too.
func order(x value, axis int, k value, descending bool) value {
	if x.isFloat() {
		x = x.min(-lowest(x.dtype)).unless(x.isNaN(), math.Inf(1))
	}
	_, indices := x.top(axis, k, descending)
	return indices
}

// searchSorted halves each range until it is empty, all at once.
func searchSorted(c *call) value {
	sorted, values := c.in("sorted_sequence").wide(), c.in("values").wide()
	dtype := max(sorted.dtype, values.dtype)
	sorted, keys := sorted.as(dtype), values.as(dtype)
	if sorted.rank() == 1 {
		keys = keys.flat()
	}
	length, before := sorted.dim(-1), value.less
	if c.Bool("right") {
		before = value.atMost
	}
	steps := length.as(tensor.Float64).add(1).op("Log").div(math.Ln2).as(tensor.Int64).add(1).min(length)
	place := c.repeat(steps, []value{c.index(0).expand(keys.sizes()), length.expand(keys.sizes())}, func(_ value, bounds []value) []value {
		middle := bounds[0].add(bounds[1]).div(2)
		above := before(sorted.takeAlong(-1, middle.min(length.sub(1))), keys).and(bounds[0].less(bounds[1]))
		return []value{middle.add(1).where(above, bounds[0]), bounds[1].where(above, middle)}
	})[0]
	if keys.isFloat() {
		place = place.where(keys.abs().less(math.Inf(1)), length) // Paddle puts even minus infinity last
	}
	return place.reshape(values.sizes())
}

func unique(c *call) []value {
	x, options := c.x(), attrs{"sorted": c.Bool("is_sorted")}
	if !x.isFloat() {
		x = x.as(tensor.Int64)
	}
	if axes := c.Ints("axis"); len(axes) > 0 && x.rank() > 0 {
		options["axis"] = axes[0]
	}
	return c.emit("Unique", []tensor.DType{x.dtype, tensor.Int64, tensor.Int64, tensor.Int64}, x, options)
}
