package passes_test

import (
	"testing"

	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

func TestFuseEpilogue(t *testing.T) {
	product := func(g *graph) *ir.Value { return g.Value("matmul", g.Feed(2, 3), g.Weight(3, 4)) }
	check(t, []string{"simplify", "layout", "cse", "fuse-epilogue"}, []rewriting{
		{"batch norm, learnable scales and activation", "transpose fused.conv2d transpose", func(g *graph) {
			affine := func(x *ir.Value) *ir.Value { return g.Value("add", g.Value("multiply", g.Weight(1), x), g.Weight(1)) }
			g.Fetch(affine(g.Value("hardswish", affine(g.batchNorm(g.conv(g.Feed(1, 3, 5, 5)), true)))))
		}},
		{"a residual", "transpose conv2d fused.conv2d transpose", func(g *graph) {
			x := g.conv(g.Feed(1, 3, 5, 5))
			g.Fetch(g.Value("relu", g.Value("add", x, g.conv(x))))
		}},
		{"a residual that is broadcast after all", "slice fused.matmul", func(g *graph) {
			residual := g.Value("data", "r", []int{-1, 4}, tensor.Float32)
			g.Inputs["r"] = g.Noise(5, 4)
			x := g.Value("slice", residual, []int{0}, []int{0}, []int{1})
			g.Fetch(g.Value("scale", g.Value("relu", g.Value("add", g.Value("matmul", x, g.Weight(4, 4)), residual)), 2, 1))
		}},
		{"not a residual whose sizes come from another input", "matmul add relu scale", func(g *graph) {
			residual := g.Value("data", "r", []int{-1, 4}, tensor.Float32)
			x := g.Value("data", "x", []int{-1, 3}, tensor.Float32)
			g.Inputs["r"], g.Inputs["x"] = g.Noise(5, 4), g.Noise(1, 3)
			g.Fetch(g.Value("scale", g.Value("relu", g.Value("add", g.Value("matmul", x, g.Weight(3, 4)), residual)), 2, 1))
		}},
		{"silu and a hard swish, written out", "fused.matmul fused.matmul", func(g *graph) {
			x, y := product(g), product(g)
			g.Fetch(g.Value("multiply", x, g.Value("sigmoid", x)), g.Value("multiply", g.Value("hardsigmoid", y, 0.3, 0.4), y))
		}},
		{"not the gate of another value", "matmul sigmoid multiply", func(g *graph) {
			x := product(g)
			g.Fetch(x, g.Value("multiply", x, g.Value("sigmoid", g.Feed(2, 4))))
		}},
		{"shared weights", "fused.matmul fused.matmul", func(g *graph) {
			x, w := g.Feed(2, 3), g.Weight(3, 4)
			g.Fetch(g.Value("scale", g.Value("matmul", x, w), 2), g.Value("subtract", g.Weight(4), g.Value("matmul", g.Feed(1, 3), w)))
		}},
		{"not past a value that is fetched", "matmul relu", func(g *graph) {
			x := product(g)
			g.Fetch(x, g.Value("relu", x))
		}},
		{"not a bias along rows", "matmul add", func(g *graph) { g.Fetch(g.Value("add", product(g), g.Weight(2, 1))) }},
		{"not a second activation", "fused.matmul tanh", func(g *graph) { g.Fetch(g.Value("tanh", g.Value("relu", product(g)))) }},
		{"not a gain for each column after the activation", "fused.matmul multiply", func(g *graph) {
			g.Fetch(g.Value("multiply", g.Value("relu", product(g)), g.Weight(4)))
		}},
		{"not a gain after the residual", "fused.matmul multiply", func(g *graph) {
			g.Fetch(g.Value("multiply", g.Value("add", product(g), g.Feed(2, 4)), g.Weight(4)))
		}},
		{"not gains whose product overflows", "scale fused.matmul scale", func(g *graph) {
			x := g.Value("matmul", g.Value("scale", g.Feed(2, 3), 1e-30), g.Weight(3, 4))
			for range 3 {
				x = g.Value("scale", x, 1e20)
			}
			g.Fetch(x)
		}},
		{"not a division by the sums", "matmul divide", func(g *graph) { g.Fetch(g.Value("divide", g.Weight(4), product(g))) }},
	})
}

func TestFuseElementwise(t *testing.T) {
	check(t, []string{"fuse-elementwise"}, []rewriting{
		{"a chain with a fork", "fused.map", func(g *graph) {
			x := g.Value("add", g.Feed(2, 3), g.Weight(3))
			g.Fetch(g.Value("scale", g.Value("multiply", x, g.Value("sigmoid", x)), 2, 1))
		}},
		{"not past a value that is fetched", "exp tanh", func(g *graph) {
			x := g.Value("exp", g.Feed(3))
			g.Fetch(x, g.Value("tanh", x))
		}},
		{"not an operand that is broadcast", "sigmoid multiply", func(g *graph) {
			g.Fetch(g.Value("multiply", g.Feed(5, 3), g.Value("sigmoid", g.Feed(3))))
		}},
		{"not 16-bit floats", "cast exp tanh", func(g *graph) {
			g.Fetch(g.Value("tanh", g.Value("exp", g.Value("cast", g.Feed(3), tensor.Float16))))
		}},
	})
}

func TestFuseAttention(t *testing.T) {
	heads := func(g *graph) *ir.Value { return g.Value("transpose", g.Feed(2, 5, 3, 4), []int{0, 2, 1, 3}) }
	scores := func(g *graph) *ir.Value {
		return g.Value("matmul", g.Value("scale", heads(g), 0.5), heads(g), false, true)
	}
	check(t, []string{"fuse-attention"}, []rewriting{
		{"with a mask and transposes", "fused.attention", func(g *graph) {
			weights := g.Value("softmax", g.Value("add", g.Feed(2, 1, 1, 5), scores(g)), -1)
			g.Fetch(g.Value("transpose", g.Value("matmul", weights, heads(g)), []int{0, 2, 1, 3}))
		}},
		{"keys that the heads share, scaled afterwards", "fused.attention", func(g *graph) {
			product := g.Value("matmul", heads(g), g.Feed(2, 1, 4, 7))
			g.Fetch(g.Value("matmul", g.Value("softmax", g.Value("scale", product, 0.3), 3), g.Feed(1, 1, 7, 6)))
		}},
		{"with the heads in the batch", "unsqueeze unsqueeze unsqueeze fused.attention squeeze", func(g *graph) {
			product := g.Value("bmm", g.Value("scale", g.Feed(6, 5, 4), 0.5), g.Value("transpose", g.Feed(6, 7, 4), []int{0, 2, 1}))
			g.Fetch(g.Value("matmul", g.Value("softmax", g.Value("add", product, g.Feed(6, 1, 7)), 2), g.Feed(1, 3, 7), false, true))
		}},
		{"not if the weights are fetched", "transpose scale transpose matmul softmax matmul", func(g *graph) {
			weights := g.Value("softmax", scores(g), -1)
			g.Fetch(weights, g.Value("matmul", weights, g.Feed(2, 3, 5, 4)))
		}},
		{"not a softmax over the queries", "transpose scale transpose matmul softmax matmul", func(g *graph) {
			g.Fetch(g.Value("matmul", g.Value("softmax", scores(g), 2), g.Feed(2, 3, 5, 4)))
		}},
	})
}
