package onnx

import (
	"slices"

	"github.com/pir/pir/core/internal/ops/nn"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/tensor"
)

// Where ONNX's op cannot give a result that is read, such as the mean, the op is decomposed.
var normRules = map[string]rule{
	"batch_norm": batchNorm, "sync_batch_norm_": batchNorm,
	"layer_norm": one(layerNorm),
	"instance_norm": one(func(c *call) value {
		x := c.x()
		if x.rank() < 3 || x.dtype == tensor.Float64 {
			decompose()
		}
		return x.op("InstanceNormalization", c.orElse("scale", 1, x.dims(1, 2)), c.orElse("bias", 0, x.dims(1, 2)), attrs{"epsilon": c.Float("epsilon")})
	}),
	"lrn": onImages(func(c *call, x value) value {
		n := c.Int("n")
		return x.op("LRN", attrs{"size": n, "bias": c.Float("k"), "alpha": c.Float("alpha") * float64(n), "beta": c.Float("beta")})
	}),
	"norm": func(c *call) []value {
		x := c.x()
		length := x.mul(x).reduce("ReduceSum", true, c.Int("axis")).add(c.Float("epsilon")).op("Sqrt")
		return []value{x.div(length), length}
	},
	"clip_by_norm": one(func(c *call) value {
		x, limit := c.x(), c.Float("max_norm")
		length := x.mul(x).flat().sum(0).op("Sqrt")
		return x.mul(x.operand(limit).div(length).where(length.greater(limit), 1))
	}),
	"renorm": one(func(c *call) value {
		x, p, limit := c.x(), c.Float("p"), c.Float("max_norm")
		others := slices.Delete(prim.Span(0, x.rank()), x.axis(c.Int("axis")), x.axis(c.Int("axis"))+1)
		length := x.abs().op("Pow", p).reduce("ReduceSum", true, others...).op("Pow", 1/p)
		return x.mul(x.operand(limit).div(length).where(length.greater(limit), 1))
	}),
}

// orElse returns an optional operand in the dtype of x and with these sizes, or else a number repeated.
func (c *call) orElse(name string, number int, sizes value) value {
	v := c.in(name)
	switch {
	case v.absent():
		return c.x().operand(number).expand(sizes)
	case sizes.shape.Len() == 1:
		return v.as(c.x().dtype).flat()
	}
	return v.as(c.x().dtype).reshape(sizes)
}

func batchNorm(c *call) []value {
	if !nn.UsesRunningStatistics(c.Args) || c.x().rank() < 2 || c.x().dtype == tensor.Float16 {
		decompose()
	}
	x, restore := c.channelsFirst()
	channels := c.in("mean").flat().sizes()
	y := x.op("BatchNormalization", c.orElse("scale", 1, channels), c.orElse("bias", 0, channels),
		c.orElse("mean", 0, channels), c.orElse("variance", 1, channels), attrs{"epsilon": c.Float("epsilon")})
	return []value{restore(y), c.in("mean"), c.in("variance")}
}

func layerNorm(c *call) value {
	x := c.x()
	if c.opset < 17 || x.dtype == tensor.Float64 || x.rank() == 0 {
		decompose()
	}
	axis := x.axis(c.Int("begin_norm_axis"))
	sizes := x.dims(axis, x.rank())
	return x.op("LayerNormalization", c.orElse("scale", 1, sizes), c.orElse("bias", 0, sizes), attrs{"axis": axis, "epsilon": c.Float("epsilon")})
}
