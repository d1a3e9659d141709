package onnx

import (
	"math"
	"slices"
	"strings"

	"github.com/pir/pir/core/tensor"
)

// These have a twin in ONNX, or a pattern that runtimes fuse. The others are decomposed.
var activationRules = map[string]rule{
	"sigmoid": twin("Sigmoid"), "silu": unary(swish), "swish": unary(swish),
	"relu":     activation(relu),
	"relu6":    activation(func(_ *call, x value) value { return x.op("Clip", 0, 6) }),
	"hardtanh": activation(func(c *call, x value) value { return x.op("Clip", c.Float("t_min"), c.Float("t_max")) }),
	"leaky_relu": activation(func(c *call, x value) value {
		return x.op("LeakyRelu", attrs{"alpha": c.Float("negative_slope")})
	}),
	"hardsigmoid": activation(func(c *call, x value) value {
		return x.op("HardSigmoid", attrs{"alpha": c.Float("slope"), "beta": c.Float("offset")})
	}),
	"hardswish": activation(func(c *call, x value) value {
		if c.opset < 14 {
			return x.mul(x.op("HardSigmoid", attrs{"alpha": 1.0 / 6, "beta": 0.5}))
		}
		return x.op("HardSwish")
	}),
	"elu":   activation(func(c *call, x value) value { return x.op("Elu", attrs{"alpha": c.Float("alpha")}) }),
	"gelu":  activation(gelu),
	"prelu": activation(prelu),
	"rrelu": one(func(c *call) value {
		if !c.Bool("is_test") {
			refuse("it is in training mode")
		}
		x := c.x()
		return x.unless(x.less(0), x.mul((c.Float("lower")+c.Float("upper"))/2))
	}),
	"logit": one(func(c *call) value {
		x := c.x()
		if eps := c.Float("eps"); eps != 0 {
			x = x.op("Clip", eps, 1-eps)
		}
		return x.div(x.from(1)).op("Log")
	}),
	"softmax": one(func(c *call) value {
		if c.x().rank() == 0 {
			decompose()
		}
		return c.x().op("Softmax", attrs{"axis": c.Int("axis")})
	}),
}

// activation decomposes all but the floats for which runtimes have the op.
func activation(f func(c *call, x value) value) rule {
	return one(func(c *call) value {
		if x := c.x(); x.dtype != tensor.Float32 && x.dtype != tensor.Float16 {
			decompose()
		}
		return f(c, c.x())
	})
}

// layers lists the ops that runtimes fuse with the next, or keep in a layout of their own on the way to it.
var layers = []string{
	"conv2d", "depthwise_conv2d", "conv3d", "conv2d_transpose", "depthwise_conv2d_transpose", "conv3d_transpose",
	"batch_norm", "instance_norm", "group_norm", "layer_norm", "affine_channel", "matmul", "add", "softmax",
	"relu", "relu6", "leaky_relu", "prelu", "hardswish", "swish", "silu",
}

// followsLayer reports whether the first operand comes from one of the layers. There an op is written as its plain
// twin, though that leaves to the runtime what becomes of a NaN or an infinity.
func (c *call) followsLayer() bool { return c.follows(layers...) }

func (c *call) follows(names ...string) bool {
	source := c.Op.Operand(0).Op()
	return source != nil && slices.Contains(names, strings.TrimPrefix(source.Name, "pd_op."))
}

// relu gives 0 for NaN in Paddle.
func relu(c *call, x value) value {
	if c.followsLayer() {
		return x.op("Relu")
	}
	return x.where(x.greater(0), 0)
}

func swish(x value) value { return x.mul(x.op("Sigmoid")) }

func gelu(c *call, x value) value {
	switch {
	case c.opset >= 20 && c.Bool("approximate"):
		return x.op("Gelu", attrs{"approximate": "tanh"})
	case c.opset >= 20:
		return x.op("Gelu")
	case c.Bool("approximate"):
		decompose()
	}
	return x.mul(x.div(math.Sqrt2).op("Erf").add(1)).mul(0.5)
}

func prelu(c *call, x value) value {
	alpha := c.in("alpha").as(x.dtype)
	switch {
	case x.rank() == 0 || c.Str("mode") == "element":
		decompose()
	case c.Str("mode") == "channel" && c.Str("data_format")[1] == 'C':
		return x.op("PRelu", alpha.flat().along(1, x.rank()))
	}
	return x.op("PRelu", alpha.flat())
}
