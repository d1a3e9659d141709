package randmodel

import (
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

var movingLayers = []layer{join, part, transpose, window, gather, shuffle, turn}

func (n *network) axis() int { return n.random.IntN(4) }

func join(n *network, x *ir.Value) *ir.Value {
	return n.Value("concat", []*ir.Value{x, arithmetic(n, x)}, pick(n.Graph, 1, 1, -1, 0))
}

func part(n *network, x *ir.Value) *ir.Value {
	axis := n.axis()
	return pick(n.Graph, n.Split(n.Value("split_with_num", x, n.divisor(x.Type.Shape[axis], 3), axis))...)
}

func transpose(n *network, x *ir.Value) *ir.Value { return n.Value("transpose", x, n.random.Perm(4)) }

func window(n *network, x *ir.Value) *ir.Value {
	axis := n.axis()
	start := n.random.IntN(x.Type.Shape[axis])
	if n.oneIn(2) {
		return n.Value("strided_slice", x, []int{axis}, []int{start}, []int{1 << 30}, []int{2})
	}
	return n.Value("slice", x, []int{axis}, []int{start - x.Type.Shape[axis]}, []int{start + 1 + n.random.IntN(8)})
}

func gather(n *network, x *ir.Value) *ir.Value {
	axis, indices := n.axis(), make([]int64, 1+n.random.IntN(6))
	for i := range indices {
		indices[i] = n.random.Int64N(int64(x.Type.Shape[axis]))
	}
	return n.Value("gather", x, n.Constant(tensor.Vector(indices...)), axis)
}

// shuffle is ShuffleNet's, and measures the image as an exported model does.
func shuffle(n *network, x *ir.Value) *ir.Value {
	groups := n.divisor(channels(x), 4)
	grouped := n.Value("reshape", x, []int{0, groups, channels(x) / groups, -1})
	return n.Value("reshape", n.Value("transpose", grouped, []int{0, 2, 1, 3}), n.Value("shape64", x))
}

func turn(n *network, x *ir.Value) *ir.Value {
	if n.oneIn(2) {
		return n.Value("flip", x, []int{n.axis()})
	}
	return n.Value("roll", x, []int{n.random.IntN(5)}, []int{n.axis()})
}
