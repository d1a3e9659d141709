package passes_test

import (
	"testing"

	"github.com/pir/pir/core/ir"
)

func TestMergeBranches(t *testing.T) {
	conv := func(g *graph, x *ir.Value, height, width, stride, dilation int) *ir.Value {
		return g.Value("conv2d", x, g.Weight(4, 3, height, width), ir.Named{
			"paddings": []int{height / 2 * dilation, width / 2 * dilation}, "strides": []int{stride, stride}, "dilations": []int{dilation, dilation},
		})
	}
	sum := func(first, second func(g *graph, x *ir.Value) *ir.Value) func(g *graph) {
		return func(g *graph) {
			x := g.Feed(2, 3, 7, 6)
			g.Fetch(g.Value("add", first(g, x), second(g, x)))
		}
	}
	window := func(height, width, dilation int) func(g *graph, x *ir.Value) *ir.Value {
		return func(g *graph, x *ir.Value) *ir.Value { return conv(g, x, height, width, 1, dilation) }
	}
	const merged, kept = "transpose conv2d add transpose", "transpose conv2d conv2d add transpose"
	check(t, []string{"simplify", "layout", "cse", "merge-branches", "dce"}, []rewriting{
		{"three, with batch norms and a stride", merged, func(g *graph) {
			x := g.Feed(2, 3, 7, 6)
			normed := func(height, width int) *ir.Value { return g.batchNorm(conv(g, x, height, width, 2, 1), true) }
			g.Fetch(g.Value("add", g.Value("add", normed(1, 1), normed(5, 3)), normed(3, 1)))
		}},
		{"dilated", merged, sum(window(3, 3, 2), window(1, 3, 2))},
		{"not a cross", kept, sum(window(3, 1, 1), window(1, 3, 1))},
		{"not other dilations", kept, sum(window(3, 3, 1), window(3, 3, 2))},
		{"not past an activation", "transpose conv2d conv2d relu add transpose", sum(window(3, 3, 1), func(g *graph, x *ir.Value) *ir.Value {
			return g.Value("relu", conv(g, x, 1, 1, 1, 1))
		})},
		{"not of two images", "transpose conv2d transpose conv2d add transpose", sum(window(3, 3, 1), func(g *graph, _ *ir.Value) *ir.Value {
			return conv(g, g.Feed(2, 3, 7, 6), 1, 1, 1, 1)
		})},
	})
}
