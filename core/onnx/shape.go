package onnx

import (
	"slices"

	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

var shapeRules = map[string]rule{
	"shape": one(func(c *call) value { return c.x().sizes() }), "shape64": one(func(c *call) value { return c.x().sizes() }),
	"numel":    one(func(c *call) value { return c.x().count() }),
	"is_empty": one(func(c *call) value { return c.x().count().equal(0) }),

	"reshape": view(reshape),
	"flatten": view(flattenAxes), "squeeze": one(squeeze), "unsqueeze": one(unsqueeze),
	"transpose": one(func(c *call) value { return c.x().transpose(c.axes(c.Ints("perm"))...) }),

	"expand": one(func(c *call) value { return expand(c, c.integers("shape")) }),
	"expand_as": one(func(c *call) value {
		if c.Has("y") {
			return c.x().expand(c.in("y").sizes())
		}
		return expand(c, c.integers("target_shape"))
	}),
	"tile":              one(tile),
	"broadcast_tensors": one(func(c *call) value { return value{items: broadcast(c.items("input"))} }),

	"concat": one(func(c *call) value { return concat(c.Int("axis"), c.joined()...) }),
	"stack":  one(func(c *call) value { return stack(c.Int("axis"), c.joined()...) }),
	"split":  one(func(c *call) value { return split(c, sections(c)) }),
	"split_with_num": one(func(c *call) value {
		size := c.x().dim(c.Int("axis"))
		if size.contents != nil {
			return split(c, c.ints(slices.Repeat([]int{size.contents.Ints()[0] / c.Int("num")}, c.Int("num"))...))
		}
		return split(c, size.div(c.Int("num")).expand(c.ints(c.Int("num"))))
	}),
	"unbind": one(unstack), "unstack": one(unstack),
}

// axes counts some axes of the first operand from the front.
func (c *call) axes(list []int) []int {
	for i, axis := range list {
		list[i] = c.x().axis(axis)
	}
	return list
}

// view reshapes to a constant if inference has settled all the result's sizes, or all but one.
func view(otherwise func(c *call) value) rule {
	return one(func(c *call) value {
		shape := c.out().Shape
		known := slices.DeleteFunc(slices.Clone(shape), func(size int) bool { return size == tensor.Unknown })
		if len(known) == len(shape) || len(known) == len(shape)-1 && known.Len() > 0 {
			return c.x().reshape([]int(shape))
		}
		return otherwise(c)
	})
}

// reshape reads a shape in which 0 copies a size, unless the tensor is empty.
func reshape(c *call) value {
	if c.x().shape.Len() == 0 {
		if c.need(14); c.Known("shape") && slices.Contains(c.Ints("shape"), -1) {
			refuse("ONNX cannot infer a size of an empty tensor")
		}
		return c.x().reshape(c.integers("shape"))
	}
	return c.x().op("Reshape", c.integers("shape"))
}

func flattenAxes(c *call) value {
	x := c.x()
	first, end := x.axis(c.Int("start_axis")), x.axis(c.Int("stop_axis"))+1
	if end == x.rank() {
		return x.op("Reshape", append(make([]int, first), -1)) // 0 copies a size
	}
	return x.reshape(x.dims(0, first), x.dims(first, end).reduce("ReduceProd", true, 0), x.dims(end, x.rank()))
}

// squeeze passes over axes whose size is not 1, as Paddle does. Where that is unknown and later ops count on
// the result's rank, it follows that.
func squeeze(c *call) value {
	x := c.x()
	axes := c.axes(c.Ints("axis"))
	var certain, possible []int
	for axis, size := range x.shape {
		if named := len(axes) == 0 || slices.Contains(axes, axis); named && size == 1 {
			certain = append(certain, axis)
		} else if named && size == tensor.Unknown {
			possible = append(possible, axis)
		}
	}
	switch dropped := x.rank() - c.out().Rank(); {
	case len(possible) == 0:
		return x.squeeze(certain...)
	case dropped == len(certain)+len(possible) && c.rankMatters(c.Op.Result(0)):
		return x.squeeze(append(certain, possible...)...)
	}
	decompose()
	return value{}
}

// rankMatters reports whether a value goes anywhere but through element-wise ops to a fetch.
func (c *call) rankMatters(v *ir.Value) bool {
	for user := v.OnlyUser(); user != nil; user = user.Result(0).OnlyUser() {
		schema := c.context.Registry.Lookup(user.Name)
		if schema == nil || !schema.Traits.Has(op.Elementwise) {
			return schema == nil || !schema.Traits.Has(op.Fetch)
		}
	}
	return true
}

// unsqueeze inserts the axes one after another.
func unsqueeze(c *call) value {
	added := make([]bool, c.x().rank())
	for _, axis := range c.Ints("axis") {
		added = slices.Insert(added, (axis+len(added)+1)%(len(added)+1), true)
	}
	return c.x().unsqueeze(slices.DeleteFunc(prim.Span(0, len(added)), func(axis int) bool { return !added[axis] })...)
}

// expand reads a shape in which -1 keeps a size. In ONNX, 1 does.
func expand(c *call, shape value) value {
	if shape.contents == nil {
		return c.x().expand(shape.abs())
	}
	sizes := shape.contents.Ints()
	for i, size := range sizes {
		sizes[i] = max(size, -size)
	}
	return c.x().expand(c.ints(sizes...))
}

func tile(c *call) value {
	x, times, rank := c.x(), c.integers("repeat_times"), c.out().Rank()
	if rank == 0 {
		return x
	}
	times = c.list(slices.Repeat([]int{1}, rank), times)
	if times.contents != nil {
		list := times.contents.Ints()
		times = c.ints(list[len(list)-rank:]...)
	} else {
		times = times.slice(0, -rank, toEnd)
	}
	return x.unsqueeze(prim.Span(0, rank-x.rank())...).op("Tile", times)
}

// broadcast gives tensors one shape.
func broadcast(items []value) []value {
	frame := items[0].b.constant(tensor.Scalar(false))
	for _, item := range items {
		frame = frame.expand(item.sizes())
	}
	for i, item := range items {
		items[i] = item.expand(frame.sizes())
	}
	return items
}

// joined returns the operands of concat or stack in one dtype, without the empty lists that Paddle passes over.
func (c *call) joined() []value {
	items := c.items("x")
	for i := range items {
		items[i] = computable(items[i].as(c.out().DType))
	}
	if c.Schema.Name == "pd_op.concat" && c.out().Shape.Len() != 0 {
		return slices.DeleteFunc(items, func(item value) bool { return item.shape.Len() == 0 })
	}
	return items
}

// sections gives a size of -1 whatever the others leave.
func sections(c *call) value {
	var known []int
	for _, item := range c.out().Items {
		known = append(known, item.Shape[c.x().axis(c.Int("axis"))])
	}
	if tensor.Shape(known).Known() {
		return c.ints(known...)
	}
	sizes := c.integers("sections")
	return sizes.unless(sizes.less(0), c.x().dim(c.Int("axis")).sub(sizes.max(0).sum(0)))
}

func split(c *call, sizes value) value {
	dtypes := slices.Repeat([]tensor.DType{c.x().dtype}, len(c.out().Items))
	return value{items: c.emit("Split", dtypes, c.x(), sizes, attrs{"axis": c.Int("axis")})}
}

func unstack(c *call) value {
	items := make([]value, len(c.out().Items))
	for i := range items {
		items[i] = c.x().at(c.Int("axis"), i)
	}
	return value{items: items}
}
