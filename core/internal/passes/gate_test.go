package passes_test

import (
	"testing"

	"github.com/pir/pir/core/ir"
)

func TestFoldGates(t *testing.T) {
	pointwise := func(g *graph) *ir.Value { return g.Value("conv2d", g.Feed(2, 3, 4, 5), g.Weight(6, 3, 1, 1)) }
	excite := func(g *graph, x *ir.Value, pooling string) *ir.Value {
		squeezed := g.Value("pool2d", x, []int{1, 1}, ir.Named{"pooling_type": pooling, "adaptive": pooling == "avg", "global_pooling": pooling == "max"})
		return g.Value("multiply", x, g.Value("sigmoid", squeezed))
	}
	const folded, kept = "transpose pool2d conv2d sigmoid multiply matmul transpose", "transpose conv2d pool2d sigmoid multiply transpose"
	check(t, []string{"layout", "cse", "fold-gates"}, []rewriting{
		{"a gate for each image", folded, func(g *graph) { g.Fetch(excite(g, pointwise(g), "avg")) }},
		{"with a shortcut", "transpose pool2d conv2d sigmoid scale multiply matmul transpose", func(g *graph) {
			x := pointwise(g)
			g.Fetch(g.Value("add", x, excite(g, x, "avg")))
		}},
		{"weights that another convolution shares", "transpose pool2d conv2d sigmoid multiply matmul transpose transpose conv2d transpose", func(g *graph) {
			filter := g.Weight(6, 3, 1, 1)
			g.Fetch(excite(g, g.Value("conv2d", g.Feed(2, 3, 4, 5), filter), "avg"), g.Value("conv2d", g.Feed(1, 3, 2, 2), filter))
		}},
		{"not a maximum", kept, func(g *graph) { g.Fetch(excite(g, pointwise(g), "max")) }},
		{"not a 3x3 convolution", kept, func(g *graph) { g.Fetch(excite(g, g.conv(g.Feed(2, 3, 4, 5)), "avg")) }},
		{"not a padded one", kept, func(g *graph) {
			g.Fetch(excite(g, g.Value("conv2d", g.Feed(2, 3, 4, 5), g.Weight(6, 3, 1, 1), ir.Named{"paddings": []int{1, 1}}), "avg"))
		}},
		{"not past a value that is fetched", "transpose conv2d transpose pool2d sigmoid multiply transpose", func(g *graph) {
			x := pointwise(g)
			g.Fetch(x, excite(g, x, "avg"))
		}},
	})
}
