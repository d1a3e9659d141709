package onnx

import (
	"slices"

	"github.com/pir/pir/core/tensor"
)

// The ops that write into a tensor find the positions of the elements, and scatter along one flat axis.
var scatterRules = map[string]rule{
	"scatter":        one(scatter),
	"put_along_axis": one(putAlongAxis),
	"index_put":      one(indexPut),
	"scatter_nd_add": one(func(c *call) value {
		return c.x().put(gatherND(c.x().positions(), c.indices("index")), c.in("updates"), "add")
	}),
	"index_add": one(func(c *call) value {
		return c.x().put(c.x().positions().gather(c.Int("axis"), c.indices("index").flat()), c.in("add_value"), "add")
	}),
	"bincount": one(bincount),
	"unpool":   one(unpool), "unpool3d": one(unpool),
	"segment_pool": one(func(c *call) value {
		ids := c.indices("segment_ids")
		return received(c.x(), ids, ids.at(0, -1).add(1), c.Str("pooltype"))
	}),
	"send_u_recv": one(func(c *call) value {
		size := c.integers("out_size").at(0, 0)
		return received(c.x().gather(0, c.indices("src_index").flat()).ranked(c.x().rank()), c.indices("dst_index").flat(),
			size.where(size.greater(0), c.x().dim(0)), c.Str("reduce_op"))
	}),
}

// reductions holds ONNX's name for each of Paddle's ways to merge an update, but for the mean.
var reductions = map[string]string{
	"assign": "", "add": "add", "SUM": "add", "mul": "mul", "multiply": "mul", "amax": "max", "MAX": "max", "amin": "min", "MIN": "min",
}

// put writes values, in order, to the elements of x at some row-major positions. With a reduction it merges them.
func (x value) put(positions, values value, reduction string) value {
	options, flat := attrs{}, x.flat()
	if reduction != "" {
		x.b.need(map[string]int{"add": 16, "mul": 16, "max": 18, "min": 18}[reduction])
		options["reduction"], flat = reduction, flat.wide()
	}
	y := flat.op("ScatterElements", positions.flat(), values.as(flat.dtype).flat(), options).reshape(x.sizes())
	y.shape = x.shape
	return y
}

// merge is put for Paddle's name of a reduction. Unless keep is set, an element that is updated loses what it held.
func (x value) merge(positions, values value, how string, keep bool) value {
	if reduction, known := reductions[how]; known && reduction != "add" && reduction != "mul" {
		if !keep && reduction != "" {
			x = x.put(positions, values, "")
		}
		return x.put(positions, values, reduction)
	}
	each := func(n int) value { return x.operand(n).expand(positions.sizes()) }
	if reductions[how] == "mul" {
		if !keep {
			x = x.put(positions, each(1), "")
		}
		return x.put(positions, values, "mul")
	}
	counts := x.operand(1).expand(x.sizes())
	if !keep {
		x, counts = x.put(positions, each(0), ""), counts.put(positions, each(0), "")
	}
	if reductions[how] == "add" {
		return x.put(positions, values, "add")
	}
	return x.put(positions, values, "add").div(counts.put(positions, each(1), "add"))
}

func scatter(c *call) value {
	x, index, updates := c.x(), c.indices("index").flat(), c.in("updates")
	if updates.rank() == x.rank() {
		updates = updates.slice(0, 0, index.dim(0)) // rows to spare are ignored
	}
	if c.Bool("overwrite") {
		return x.put(x.positions().gather(0, index), updates, "")
	}
	return x.merge(x.positions().gather(0, index), updates, "add", false)
}

func putAlongAxis(c *call) value {
	x, indices, values := c.x(), c.indices("indices"), c.in("values").as(c.x().dtype)
	if x.rank() == 0 {
		x, indices, values = x.flat(), indices.flat(), values.flat()
	}
	if values.rank() == indices.rank() {
		values = values.op("Slice", make([]int, indices.rank()), indices.sizes())
	}
	merged := x.merge(x.positions().takeAlong(c.Int("axis"), indices), values.expand(indices.sizes()), c.Str("reduce"), c.Bool("include_self"))
	return merged.reshape(c.x().sizes())
}

func indexPut(c *call) value {
	var lists []value
	for _, index := range c.items("indices") {
		if index.dtype != tensor.Bool {
			lists = append(lists, index.as(tensor.Int64))
			continue
		}
		coordinates := index.opAs(tensor.Int64, "NonZero")
		for axis := range index.rank() {
			lists = append(lists, coordinates.at(0, axis))
		}
	}
	positions := c.x().positions().op("GatherND", stack(-1, broadcast(lists)...))
	return c.x().put(positions, c.in("value").expand(positions.sizes()), map[bool]string{true: "add"}[c.Bool("accumulate")])
}

func bincount(c *call) value {
	x, weights := c.indices("x"), c.in("weights")
	if weights.absent() {
		weights = c.index(1).expand(x.sizes())
	}
	bins := concat(0, x.add(1), c.list(c.number("minlength", tensor.Int64))).reduce("ReduceMax", true, 0)
	return c.filled(c.index(0), bins).put(x, weights, "add")
}

// received merges the rows of x into as many rows as count, as ids says. One that receives nothing is zero.
func received(x, ids, count value, how string) value {
	zeros := x.operand(0).expand(x.b.list(count, x.dims(1, x.rank())))
	return zeros.merge(zeros.positions().gather(0, ids), x, how, false)
}

func unpool(c *call) value {
	x, size := c.x(), c.out().Shape[2:]
	if !size.Known() {
		refuse("the size of its result is not known until the program runs")
	}
	zeros := x.operand(0).expand(c.list(x.dims(0, 2), []int(size)))
	planes := x.dim(0).mul(x.dim(1)).iota().mul(size.Len()).reshape(x.dims(0, 2), slices.Repeat([]int{1}, len(size)))
	return zeros.put(c.indices("indices").add(planes), x, "")
}
