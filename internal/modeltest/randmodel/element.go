package randmodel

import (
	"slices"

	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

var elementLayers = []layer{activation, scale, arithmetic, arithmetic, batchNorm, prelu, reduction, selection, inDoublePrecision, inIntegers, overwritten}

func activation(n *network, x *ir.Value) *ir.Value {
	return n.Value(pick(n.Graph,
		"relu", "relu", "relu6", "hardswish", "hardswish", "hardsigmoid", "sigmoid", "swish", "silu", "tanh", "gelu",
		"leaky_relu", "elu", "softplus", "mish", "abs", "sin", "erf", "softmax", "assign"), x)
}

func scale(n *network, x *ir.Value) *ir.Value {
	if n.oneIn(2) { // as a learned number
		return n.Value("add", n.Value("multiply", n.Weight(1), x), n.Weight(1))
	}
	return n.Value("scale", x, pick(n.Graph, 1, 0.5, -1.5, 0), pick(n.Graph, 0, 0.25), n.oneIn(2))
}

func (n *network) anyOrder(a, b *ir.Value) []any { return pick(n.Graph, []any{a, b}, []any{b, a}) }

func arithmetic(n *network, x *ir.Value) *ir.Value {
	return n.Value(pick(n.Graph, "add", "add", "add", "multiply", "subtract", "maximum", "minimum"), n.anyOrder(x, n.partner(x))...)
}

func batchNorm(n *network, x *ir.Value) *ir.Value {
	c := channels(x)
	return n.Value("batch_norm", x, n.Weight(c), n.Value("exp", n.Weight(c)), n.Weight(c), n.Weight(c), true)
}

func prelu(n *network, x *ir.Value) *ir.Value {
	return n.Value("prelu", x, n.Weight(channels(x)), ir.Named{"mode": "channel"})
}

func reduction(n *network, x *ir.Value) *ir.Value {
	axes := pick(n.Graph, []int{1}, []int{2, 3}, []int{-1}, []int{0, 2})
	return n.Value(pick(n.Graph, "mean", "max", "min", "logsumexp"), x, ir.Named{"axis": axes, "keepdim": true})
}

// selection compares an input, which no run has rounded.
func selection(n *network, x *ir.Value) *ir.Value {
	mask := n.Value("greater_than", n.Feed(slices.Clone(x.Type.Shape)...), n.Weight(1))
	return n.Value("where", mask, x, activation(n, x))
}

func inDoublePrecision(n *network, x *ir.Value) *ir.Value {
	return n.Value("cast", activation(n, n.Value("cast", x, tensor.Float64)), tensor.Float32)
}

// overwritten reads a value before and after an in-place op.
func overwritten(n *network, x *ir.Value) *ir.Value {
	y := n.Value("scale", x, 0.5)
	before := activation(n, y)
	n.Op(pick(n.Graph, "relu_", "tanh_"), y)
	return n.Value("subtract", before, y)
}
