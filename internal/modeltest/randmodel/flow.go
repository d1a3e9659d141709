package randmodel

import (
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

var flowLayers = []layer{branch, loop}

// inside returns the network that builds a region's block. Its images stay there.
func (n *network) inside(block *ir.Block) *network {
	g := *n.Graph
	g.Builder = n.At(block)
	return &network{Graph: &g}
}

// sameShape gives an image of x's shape, and needs no feed.
func sameShape(n *network, x *ir.Value) *ir.Value {
	return epilogue(n, n.conv(x, channels(x), pick(n.Graph, 1, 3), 1, pick(n.Graph, 1, channels(x))))
}

func branch(n *network, x *ir.Value) *ir.Value {
	choice := ir.NewOp("pd_op.if", []*ir.Value{n.Value("greater_than", n.Feed(1), n.Weight(1))}, nil)
	for range 2 {
		arm := n.inside(choice.AddRegion().Block())
		arm.Yield(sameShape(arm, x))
	}
	n.Insert(choice)
	return choice.Result(0)
}

func loop(n *network, x *ir.Value) *ir.Value {
	start, end := n.Value("full", []int{1}, 0, tensor.Int64), n.Value("full", []int{1}, n.random.IntN(4), tensor.Int64)
	repeat := ir.NewOp("pd_op.while", []*ir.Value{n.Value("less_than", start, end), start, x}, nil)
	block := repeat.AddRegion().Block()
	body := n.inside(block)
	next := body.Value("scale", block.AddArg(start.Type.Bare()), 1, 1)
	body.Yield(body.Value("less_than", next, end), next, sameShape(body, block.AddArg(x.Type.Bare())))
	n.Insert(repeat)
	return repeat.Result(1)
}
