package randmodel

import (
	"slices"

	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

// inIntegers adds to an image the result of integer arithmetic on a feed, which no run has rounded.
func inIntegers(n *network, x *ir.Value) *ir.Value {
	dtype := pick(n.Graph, tensor.Int32, tensor.Int64)
	whole := n.Value("cast", n.Value("scale", n.Feed(slices.Clone(x.Type.Shape)...), 8), dtype)
	operand := func() *ir.Value { return n.Value("full", []int{1}, pick(n.Graph, 2, 3, -2), dtype) }
	for range n.random.IntN(3) {
		whole = n.Value(pick(n.Graph, "add", "subtract", "multiply", "maximum", "minimum", "floor_divide", "remainder"), whole, operand())
	}
	// The two quotients differ only in the type that is declared, as an older Paddle did for the one that it truncated.
	divisor := operand()
	truncated := ir.NewOp("pd_op.divide", []*ir.Value{whole, divisor}, nil, whole.Type.Bare())
	n.Insert(truncated)
	fraction := n.Value("subtract", n.Value("divide", whole, divisor), n.Value("cast", truncated.Result(0), tensor.Float32))
	return n.Value("add", x, fraction)
}
