package onnx

import (
	"slices"

	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

var controlRules = map[string]rule{
	"data": one(feed), "feed": one(feed), "feed_with_place": one(feed), "fetch": same,
	"assign": same, "assign_array": same, "assign_out_": same, "depend": same, "share_data": same, "nop": same,
	"memcpy": same, "memcpy_d2h": same, "memcpy_h2d": same, "print": same, "lod_reset": same,
	"assert": nothing, "cf.yield": nothing, "builtin.shadow_output": nothing,

	"builtin.combine": one(func(c *call) value { return value{items: append([]value{}, c.operands(0)...)} }),
	"builtin.split":   func(c *call) []value { return c.operands(0)[0].items },
	"builtin.slice":   one(func(c *call) value { return c.in("x").items[c.Int("index")] }),

	"if": func(c *call) []value {
		side := func(region int) func() []value {
			return func() []value { return flatten(c.conformed(c.region(region, nil), c.Op.Results())) }
		}
		return regroup(c.branch(c.in("cond"), side(0), side(1)), c.Op.Results())
	},
	"while":        while,
	"pylayer":      func(c *call) []value { return c.region(0, nil) },
	"select_input": func(c *call) []value { return selectInput(c, 0) },
}

func same(c *call) []value { return c.operands(0)[:1] }

func nothing(*call) []value { return nil }

func feed(c *call) value {
	i := slices.IndexFunc(c.graph.inputs, func(p port) bool { return p.name == c.Str("name") })
	if i < 0 {
		refuse("a feed must stand in the main block, and have a name")
	}
	wantElementType(c.out().DType)
	return c.graph.inputs[i].value
}

// operands returns the op's operands as they are, from some position on.
func (c *call) operands(first int) []value { return c.valuesOf(c.Op.Operands()[first:]) }

func (c *call) valuesOf(list []*ir.Value) []value {
	values := make([]value, len(list))
	for i, v := range list {
		values[i] = c.values[v]
	}
	return values
}

// region converts the body of a region, and returns what it yields.
func (c *call) region(index int, args []value) []value {
	block := c.Op.Regions()[index].Block()
	for i, arg := range block.Args() {
		c.values[arg] = args[i].typed(arg.Type)
	}
	c.convertBlock(block)
	return c.valuesOf(block.Yielded())
}

// conformed gives values the dtypes of those that they flow into. A variable that is set on one path only may have
// a constant of another dtype, or nothing, on the other.
func (c *call) conformed(values []value, into []*ir.Value) []value {
	for i, target := range into {
		switch t := target.Type; {
		case t.Kind == ir.Absent:
			values[i] = c.index(0)
		case t.Kind == ir.TensorArray && !values[i].sequence:
			values[i] = c.emptySequence(elementDType(target))
		case values[i].absent():
			values[i] = c.index(0).as(t.DType)
		default:
			values[i] = values[i].typed(t)
		}
	}
	return values
}

// flatten puts the items of each vector in its place, since a graph's ports are tensors and sequences.
func flatten(values []value) []value {
	var flat []value
	for _, v := range values {
		if v.items != nil {
			flat = append(flat, v.items...)
		} else {
			flat = append(flat, v)
		}
	}
	return flat
}

// regroup is the inverse of flatten.
func regroup(flat []value, like []*ir.Value) []value {
	values := make([]value, len(like))
	for i, v := range like {
		if count := len(v.Type.Items); v.Type.Kind == ir.Vector {
			values[i], flat = value{items: flat[:count]}, flat[count:]
		} else {
			values[i], flat = flat[0], flat[1:]
		}
	}
	return values
}

func while(c *call) []value {
	results := c.Op.Results()
	truth := func(v value) value { return v.reshape().as(tensor.Bool) }
	first := flatten(c.conformed(c.operands(1), results))
	return regroup(c.loop(value{}, truth(c.in("cond")), first, func(_ value, carried []value) []value {
		yielded := c.region(0, regroup(carried, results))
		return append([]value{truth(yielded[0])}, flatten(c.conformed(yielded[1:], results))...)
	}), results)
}

// selectInput chooses among the operands from some position on.
func selectInput(c *call, position int) []value {
	choices := c.operands(1 + position)
	chosen := func() []value { return c.conformed(choices[:1], c.Op.Results()) }
	if len(choices) == 1 {
		return chosen()
	}
	return c.branch(c.number("mask", tensor.Int64).equal(position), chosen, func() []value { return selectInput(c, position+1) })
}
