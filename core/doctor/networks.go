package doctor

import (
	"math"

	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

// networks have steps that pass values to each other, which tries a device's barriers and the layout of its arena.
var networks = []program{
	{"a residual network", func(g *graph) {
		x := g.Value("relu", g.conv(g.Feed(2, 3, 40, 44), 32, 3, 2, 1))
		for range 3 {
			x = g.Value("relu", g.Value("add", x, g.conv(g.Value("relu", g.conv(x, 32, 3, 1, 1)), 32, 3, 1, 1)))
		}
		g.Fetch(g.linear(g.Value("mean", x, []int{2, 3}), 10))
	}},
	{"a text detector", func(g *graph) {
		fine := g.mobileBlock(g.Value("hardswish", g.conv(g.Feed(1, 3, 64, 96), 16, 3, 2, 1)), 24)
		coarse := g.Value("nearest_interp", g.mobileBlock(fine, 24), ir.Named{"out_h": 16, "out_w": 24, "interp_method": "nearest"})
		joined := g.conv(g.Value("concat", []*ir.Value{fine, coarse}, 1), 16, 3, 1, 1)
		g.Fetch(g.Value("sigmoid", g.Value("conv2d_transpose", joined, g.filter(16, 16, 1, 2, 2), []int{2, 2})))
	}},
	{"a transformer", func(g *graph) {
		x := g.Value("embedding", g.indices(50, 2, 33), g.Weight(50, 64))
		g.Fetch(g.encoder(g.encoder(x)))
	}},
	{"a recurrent loop", func(g *graph) {
		start, end := g.Value("full", []int{1}, 0, tensor.Int64), g.holding(tensor.Vector[int64](5))
		first, weight := g.Feed(3, 48), g.filter(48, 48, 48)
		loop := ir.NewOp("pd_op.while", []*ir.Value{g.Value("less_than", start, end), start, first}, nil)
		block := loop.AddRegion().Block()
		body := g.At(block)
		next := body.Value("scale", block.AddArg(start.Type.Bare()), 1, 1)
		body.Yield(body.Value("less_than", next, end), next, body.Value("tanh", body.Value("matmul", block.AddArg(first.Type.Bare()), weight)))
		g.Insert(loop)
		g.Fetch(loop.Result(1))
	}},
}

func (g *graph) linear(x *ir.Value, out int) *ir.Value {
	in := x.Type.Shape[x.Type.Rank()-1]
	return g.Value("add", g.Value("matmul", x, g.filter(in, in, out)), g.Weight(out))
}

// conv has a square window, the padding that centres it, and a bias.
func (g *graph) conv(x *ir.Value, out, side, stride, groups int) *ir.Value {
	in := x.Type.Shape[1] / groups
	sums := g.Value("conv2d", x, g.filter(in*side*side, out, in, side, side), []int{stride, stride}, []int{side / 2, side / 2}, ir.Named{"groups": groups})
	return g.Value("add", sums, g.Weight(1, out, 1, 1))
}

// mobileBlock halves an image, with a depthwise convolution and a squeeze and excitation.
func (g *graph) mobileBlock(x *ir.Value, out int) *ir.Value {
	const wide = 48
	x = g.Value("hardswish", g.conv(g.Value("hardswish", g.conv(x, wide, 1, 1, 1)), wide, 5, 2, wide))
	squeezed := g.Value("relu", g.conv(g.Value("mean", x, []int{2, 3}, true), wide/4, 1, 1, 1))
	return g.conv(g.Value("multiply", x, g.Value("hardsigmoid", g.conv(squeezed, wide, 1, 1, 1))), out, 1, 1, 1)
}

func (g *graph) layerNorm(x *ir.Value) *ir.Value {
	width := x.Type.Shape[2]
	return g.Value("layer_norm", x, g.Weight(width), g.Weight(width), 1e-5, 2)
}

// attention takes a mask that may be nil.
func (g *graph) attention(q, k, v, mask *ir.Value) *ir.Value {
	scores := g.Value("scale", g.Value("matmul", q, k, false, true), 1/math.Sqrt(float64(q.Type.Shape[3])))
	if mask != nil {
		scores = g.Value("add", scores, mask)
	}
	return g.Value("matmul", g.Value("softmax", scores), v)
}

func (g *graph) encoder(x *ir.Value) *ir.Value {
	const heads = 4
	width, normed, swap := x.Type.Shape[2], g.layerNorm(x), []int{0, 2, 1, 3}
	project := func() *ir.Value {
		return g.Value("transpose", g.Value("reshape", g.linear(normed, width), []int{0, 0, heads, width / heads}), swap)
	}
	attended := g.Value("reshape", g.Value("transpose", g.attention(project(), project(), project(), nil), swap), []int{0, 0, width})
	x = g.Value("add", x, g.linear(attended, width))
	return g.Value("add", x, g.linear(g.Value("gelu", g.linear(g.layerNorm(x), 2*width)), width))
}
