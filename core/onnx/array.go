package onnx

import (
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

// A tensor array is a sequence.
var arrayRules = map[string]rule{
	"create_array": one(func(c *call) value { return c.emptySequence(elementDType(c.Op.Result(0))) }),
	"array_length": one(func(c *call) value { return c.x().length().flat() }),
	"array_read":   one(func(c *call) value { return c.x().op("SequenceAt", c.number("i", tensor.Int64)) }),
	"array_write_": one(writeArray),
	"array_pop": func(c *call) []value {
		index := c.index(c.Int("index"))
		return []value{c.x().edited("SequenceErase", index), c.x().op("SequenceAt", index)}
	},
	"slice_array_dense": one(func(c *call) value { return c.x().op("SequenceAt", c.integers("starts").at(0, 0)) }),
	"slice_array":       one(sliceArray),
	"array_to_tensor":   joinArray,
}

func (b *builder) emptySequence(dtype tensor.DType) value {
	empty := b.emit("SequenceEmpty", []tensor.DType{dtype}, attrs{"dtype": dtype})[0]
	empty.sequence = true
	return empty
}

func (x value) length() value { return x.opAs(tensor.Int64, "SequenceLength").shaped() }

// edited adds an op that gives a sequence.
func (x value) edited(kind string, args ...any) value {
	y := x.op(kind, args...)
	y.sequence = true
	return y
}

// elementDType goes by what is written to an array later: Paddle 2 declares float32 for any empty list.
func elementDType(array *ir.Value) tensor.DType {
	seen := map[*ir.Value]bool{}
	for queue := []*ir.Value{array}; len(queue) > 0; queue = queue[1:] {
		if queue[0] == nil || seen[queue[0]] {
			continue
		}
		seen[queue[0]] = true
		for _, use := range queue[0].Uses() {
			switch o := use.Op; o.Name {
			case "pd_op.array_write", "pd_op.array_write_":
				return o.Operand(1).Type.DType
			case "pd_op.while":
				queue = append(queue, o.Regions()[0].Block().Args()[use.Index-1], o.Result(use.Index-1))
			case ir.YieldOp:
				parent := o.Block().Parent()
				queue = append(queue, parent.Result(use.Index-len(o.Operands())+len(parent.Results())))
			case "pd_op.assign_array", "pd_op.select_input":
				queue = append(queue, o.Result(0))
			}
		}
	}
	if array.Type.DType == tensor.Undefined {
		return tensor.Float32
	}
	return array.Type.DType
}

// writeArray first makes the array long enough.
func writeArray(c *call) value {
	array, x, i := c.x(), c.operands(1)[0], c.number("i", tensor.Int64)
	grown := c.repeat(i.add(1).sub(array.length()).max(0), []value{array}, func(_ value, carried []value) []value {
		return []value{carried[0].edited("SequenceInsert", x)}
	})[0]
	return grown.edited("SequenceInsert", x, i).edited("SequenceErase", i.add(1))
}

func sliceArray(c *call) value {
	array := c.x()
	picked := array.length().iota().slice(0, c.integers("starts").at(0, 0), c.integers("ends").at(0, 0))
	return c.repeat(picked.count(), []value{c.emptySequence(array.dtype)}, func(i value, carried []value) []value {
		return []value{carried[0].edited("SequenceInsert", array.op("SequenceAt", picked.gather(0, i)))}
	})[0]
}

func joinArray(c *call) []value {
	array, axis := c.x(), c.Int("axis")
	sizes := c.repeat(array.length(), nil, func(i value, _ []value) []value {
		if c.Bool("use_stack") && (axis >= c.out().Rank()-1 || axis <= -c.out().Rank()) {
			return []value{c.index(1)}
		}
		return []value{array.op("SequenceAt", i).dim(axis)}
	})[0]
	return []value{array.op("ConcatFromSequence", attrs{"axis": axis, "new_axis": c.Bool("use_stack")}), sizes}
}
