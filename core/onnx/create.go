package onnx

import (
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

var createRules = map[string]rule{
	"full": one(full), "full_": one(full), "full_with_tensor": one(fullWithTensor),
	"full_like": one(fullLike), "fill": one(fullLike),
	"empty":      one(func(c *call) value { return c.filled(c.index(0), c.integers("shape")) }),
	"empty_like": one(func(c *call) value { return c.filled(c.index(0), c.x().sizes()) }),
	"full_batch_size_like": one(func(c *call) value {
		shape, at := c.Ints("shape"), c.Int("output_dim_idx")
		return c.filled(c.number("value", c.out().DType), c.list(shape[:at], c.x().dim(c.Int("input_dim_idx")), shape[at+1:]))
	}),
	"assign_value": one(literal), "assign_value_": one(literal),
	"arange": one(arange), "linspace": one(func(c *call) value { return spaced(c, "number") }),
	"logspace": one(func(c *call) value {
		return power(c.number("base", c.out().DType).as(tensor.Float64), spaced(c, "num"))
	}),
	"eye": one(func(c *call) value {
		rows, columns := c.number("num_rows", tensor.Int64), c.number("num_columns", tensor.Int64)
		return rows.iota().unsqueeze(1).equal(columns.unless(columns.equal(-1), rows).iota())
	}),
	"sequence_mask": one(sequenceMask),

	"uniform": one(func(c *call) value {
		low, high := c.number("min", tensor.Float32), c.number("max", tensor.Float32)
		return c.random("RandomUniformLike", c.integers("shape")).mul(high.sub(low)).add(low)
	}),
	"gaussian": one(func(c *call) value {
		return c.random("RandomNormalLike", c.integers("shape")).mul(c.Float("std")).add(c.Float("mean"))
	}),
	"bernoulli": one(func(c *call) value {
		return c.random("RandomUniformLike", c.x().sizes()).less(c.x().as(tensor.Float32))
	}),
}

func (c *call) filled(number, sizes value) value {
	return computable(number.as(c.out().DType)).expand(sizes)
}

func full(c *call) value {
	return c.filled(c.number("value", c.out().DType), c.integers("shape"))
}

func fullWithTensor(c *call) value {
	if c.Shape("value").Len() != 1 {
		return c.filled(c.in("value"), c.integers("shape"))
	}
	return full(c)
}

func fullLike(c *call) value { return c.filled(c.number("value", c.out().DType), c.x().sizes()) }

func literal(c *call) value { return c.literal(c.out().DType) }

// literal returns the tensor that the attributes values and shape spell.
func (c *call) literal(dtype tensor.DType) value {
	t, err := infermeta.Literal(ir.AsArray(c.Attr("values")), dtype, c.Ints("shape"))
	if err != nil {
		refuse("%w", err)
	}
	return c.constant(t)
}

func arange(c *call) value {
	bound := func(name string) value {
		v := c.number(name, c.out().DType).wide()
		if tensor.Halves.Has(v.dtype) {
			return v.as(tensor.Float32)
		}
		return v
	}
	return bound("start").op("Range", bound("end"), bound("step"))
}

// spaced counts from both ends, so that each is exact.
func spaced(c *call, number string) value {
	start, stop := c.number("start", c.out().DType).as(tensor.Float64), c.number("stop", c.out().DType).as(tensor.Float64)
	count := c.number(number, tensor.Int64)
	i, last := count.iota(), count.sub(1)
	step := stop.sub(start).div(last.max(1).as(tensor.Float64))
	return start.add(step.mul(i.as(tensor.Float64))).where(i.less(count.div(2).max(1)), stop.sub(step.mul(last.sub(i).as(tensor.Float64))))
}

func sequenceMask(c *call) value {
	lengths, width := c.indices("x"), c.number("max_len", tensor.Int64)
	if !c.Known("max_len") || c.Int("max_len") < 0 {
		width = width.unless(width.less(0), concat(0, lengths.flat(), c.ints(0)).reduce("ReduceMax", false, 0))
	}
	return width.iota().less(lengths.unsqueeze(-1))
}

func (c *call) random(kind string, sizes value) value {
	if c.Schema.Param("seed") != nil && c.Int("seed") != 0 {
		refuse("ONNX would draw other numbers from its seed")
	}
	return c.index(0).as(tensor.Float32).expand(sizes).op(kind)
}
