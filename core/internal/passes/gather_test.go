package passes_test

import (
	"testing"

	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

func TestGatherFirst(t *testing.T) {
	pick := func(g *graph, x *ir.Value) {
		g.Fetch(g.Value("gather_nd", x, g.Constant(tensor.Must(tensor.New([]int64{0, 3, 0, 1, 1, 0, 1, -1}, 2, 2, 2)))))
	}
	layer := func(g *graph, rows int) *ir.Value {
		return g.Value("relu", g.Value("add", g.Value("matmul", g.Feed(2, rows, 3), g.Weight(3, 4)), g.Weight(4)))
	}
	check(t, []string{"gather-first"}, []rewriting{
		{"a layer", "gather_nd matmul add relu", func(g *graph) { pick(g, layer(g, 6)) }},
		{"anchors", "gather_nd matmul add relu slice reshape gather_nd add", func(g *graph) { pick(g, g.Value("add", layer(g, 6), g.Weight(1, 6, 4))) }},
		{"not what is read whole too", "matmul add relu gather_nd", func(g *graph) {
			x := layer(g, 6)
			pick(g, x)
			g.Fetch(x)
		}},
		{"not past a sum of rows", "matmul gather_nd", func(g *graph) { pick(g, g.Value("matmul", g.Feed(2, 3, 6), g.Weight(3, 4), true)) }},
		{"not past a softmax of rows", "softmax gather_nd", func(g *graph) { pick(g, g.Value("softmax", g.Feed(2, 6, 3), 1)) }},
		{"not past an operand of each image", "add gather_nd", func(g *graph) { pick(g, g.Value("add", g.Feed(2, 6, 3), g.Feed(2, 1, 3))) }},
	})
}
