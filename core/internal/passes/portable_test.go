package passes_test

import (
	"testing"

	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

func TestFold(t *testing.T) {
	check(t, []string{"fold"}, []rewriting{
		{"a chain on weights", "add", func(g *graph) {
			g.Fetch(g.Value("add", g.Feed(2, 3), g.Value("exp", g.Value("reshape", g.Weight(6), []int{2, 3}))))
		}},
		{"through a vector", "add", func(g *graph) {
			g.Fetch(g.Value("add", g.Feed(4), g.Value("concat", []*ir.Value{g.Value("exp", g.Weight(1)), g.Weight(3)})))
		}},
		{"not a declared size", "shape scale", func(g *graph) { g.Fetch(g.Value("scale", g.Value("shape", g.Feed(2, 3)), 2)) }},
		{"not what would grow", "expand", func(g *graph) { g.Fetch(g.Value("expand", g.Weight(1), []int{1 << 17})) }},
		{"not what is random", "uniform", func(g *graph) {
			g.Fetch(g.Value("uniform", ir.Named{"shape": []int{3}, "dtype": tensor.Float32, "min": 0, "max": 1, "seed": 7}))
		}},
	})
}

func TestSimplify(t *testing.T) {
	check(t, []string{"simplify"}, []rewriting{
		{"ops that change nothing", "exp", func(g *graph) {
			x := g.Value("cast", g.Value("scale", g.Value("assign", g.Feed(3)), 1), tensor.Float32)
			g.Fetch(g.Value("exp", g.Value("dropout", x, ir.Named{"is_test": true, "mode": "upscale_in_train"})))
		}},
		{"dropout that scales in inference", "scale", func(g *graph) {
			g.Fetch(g.Value("dropout", g.Feed(3), ir.Named{"is_test": true, "p": 0.25}))
		}},
		{"transposes", "transpose", func(g *graph) {
			g.Fetch(g.Value("transpose", g.Value("transpose", g.Feed(2, 3, 4), []int{1, -1, 0}), []int{0, 2, 1}))
		}},
		{"reshapes", "reshape", func(g *graph) {
			g.Fetch(g.Value("reshape", g.Value("reshape", g.Feed(2, 6), []int{3, 4}), []int{-1}))
		}},
		{"not a reshape that copies a size", "reshape reshape", func(g *graph) {
			g.Fetch(g.Value("reshape", g.Value("reshape", g.Feed(2, 6), []int{3, 4}), []int{0, 2, 2}))
		}},
		{"batch norm", "conv2d multiply add", func(g *graph) { g.Fetch(g.batchNorm(g.conv(g.Feed(1, 2, 5, 5)), true)) }},
		{"not batch norm in training", "conv2d batch_norm", func(g *graph) { g.Fetch(g.batchNorm(g.conv(g.Feed(1, 2, 5, 5)), false)) }},
	})
}

func TestCommonSubexpressions(t *testing.T) {
	check(t, []string{"cse"}, []rewriting{
		{"twins", "scale exp add", func(g *graph) {
			x := g.Feed(3)
			g.Fetch(g.Value("add", g.Value("exp", g.Value("scale", x, 2)), g.Value("exp", g.Value("scale", x, 2))))
		}},
		{"not numbers that only print alike", "cast multiply multiply subtract scale", func(g *graph) {
			x := g.Value("cast", g.Feed(3), tensor.Float64)
			times := func(factor ir.Attr) *ir.Value {
				attrs := ir.Attrs{"shape": ir.IntArray{1}, "value": factor, "dtype": ir.DataType(tensor.Float64)}
				return g.Value("multiply", x, g.Insert(ir.NewOp("pd_op.full", nil, attrs)).Result(0))
			}
			g.Fetch(g.Value("scale", g.Value("subtract", times(ir.Float32(0.1)), times(ir.Float64(0.1))), 1e9))
		}},
		{"not other attributes", "softmax softmax add", func(g *graph) {
			x := g.Feed(3, 3)
			g.Fetch(g.Value("add", g.Value("softmax", x, 0), g.Value("softmax", x, 1)))
		}},
	})
}

func TestDeadCode(t *testing.T) {
	check(t, []string{"dce"}, []rewriting{
		{"a chain, but no side effect", "nop exp", func(g *graph) {
			x := g.Feed(3)
			g.Value("tanh", g.Value("add", x, g.Weight(3)))
			g.Value("nop", x)
			g.Fetch(g.Value("exp", x))
		}},
	})
}

func TestHoist(t *testing.T) {
	loop := func(g *graph, step func(body *ir.Builder, carried *ir.Value) *ir.Value) {
		zero, three := g.Value("full", []int{}, 0), g.Value("full", []int{}, 3)
		while := ir.NewOp("pd_op.while", []*ir.Value{g.Value("less_than", zero, three), zero, g.Feed(2, 2)}, nil)
		block := while.AddRegion().Block()
		body, i := g.At(block), block.AddArg(zero.Type.Bare())
		next := body.Value("scale", i, 1, 1)
		body.Yield(body.Value("less_than", next, three), next, step(body, block.AddArg(ir.TensorOf(tensor.Float32, 2, 2))))
		g.Fetch(g.Insert(while).Result(1))
	}
	check(t, []string{"hoist"}, []rewriting{
		{"an invariant product", "less_than matmul tanh while {scale less_than add}", func(g *graph) {
			x := g.Feed(2, 2)
			loop(g, func(body *ir.Builder, carried *ir.Value) *ir.Value {
				return body.Value("add", carried, body.Value("tanh", body.Value("matmul", x, x)))
			})
		}},
		{"not what may fail", "less_than while {scale less_than inverse add}", func(g *graph) {
			x := g.Feed(2, 2)
			loop(g, func(body *ir.Builder, carried *ir.Value) *ir.Value {
				return body.Value("add", carried, body.Value("inverse", x))
			})
		}},
	})
}

func TestLayout(t *testing.T) {
	check(t, []string{"layout", "cse"}, []rewriting{
		{"element-wise ops and pools", "transpose conv2d add relu pool2d conv2d transpose", func(g *graph) {
			x := g.Value("relu", g.Value("add", g.conv(g.Feed(2, 3, 6, 8)), g.Weight(4, 1, 1)))
			g.Fetch(g.conv(g.Value("pool2d", x, []int{2, 2}, ir.Named{"pooling_type": "max"})))
		}},
		{"a row vector stays on its axis", "transpose conv2d multiply transpose", func(g *graph) {
			g.Fetch(g.Value("multiply", g.conv(g.Feed(1, 3, 4, 4)), g.Weight(4)))
		}},
		{"split and concat", "transpose conv2d split_with_num builtin.split concat conv2d transpose", func(g *graph) {
			parts := g.Split(g.Value("split_with_num", g.conv(g.Feed(1, 3, 4, 5)), 2, 1))
			g.Fetch(g.conv(g.Value("concat", []*ir.Value{parts[1], parts[0]}, -3)))
		}},
		{"a reduction", "transpose conv2d mean transpose", func(g *graph) {
			g.Fetch(g.Value("mean", g.conv(g.Feed(1, 3, 4, 5)), ir.Named{"axis": []int{1, -1}, "keepdim": true}))
		}},
		{"a reduction that drops the pixels", "transpose conv2d sum", func(g *graph) {
			g.Fetch(g.Value("sum", g.conv(g.Feed(2, 3, 4, 5)), []int{-1, 2}))
		}},
		{"not one that drops only the rows", "transpose conv2d transpose sum", func(g *graph) {
			g.Fetch(g.Value("sum", g.conv(g.Feed(2, 3, 4, 5)), []int{0, 2}))
		}},
		{"group and instance norms", "transpose conv2d group_norm conv2d group_norm conv2d transpose", func(g *graph) {
			x := g.Value("group_norm", g.conv(g.Feed(2, 3, 4, 5)), g.Weight(4), g.Weight(4), 1e-5, 2)
			g.Fetch(g.conv(g.Value("instance_norm", g.conv(x), g.Weight(4))))
		}},
		{"a norm whose moments are read", "transpose conv2d group_norm transpose", func(g *graph) {
			for _, result := range g.Op("group_norm", g.conv(g.Feed(2, 3, 4, 5)), nil, nil, 1e-5, 2).Results() {
				g.Fetch(result)
			}
		}},
		{"not a norm whose other image is read", "transpose conv2d transpose lrn", func(g *graph) {
			g.Fetch(g.Op("lrn", g.conv(g.Feed(1, 3, 4, 5)), 3).Result(1))
		}},
		{"an image padded as a volume", "transpose conv2d unsqueeze pad3d squeeze conv2d transpose", func(g *graph) {
			volume := g.Value("unsqueeze", g.conv(g.Feed(2, 3, 4, 5)), []int{2})
			g.Fetch(g.conv(g.Value("squeeze", g.Value("pad3d", volume, []int{1, 2, 3, 0, 0, 0}, "reflect"), []int{2})))
		}},
		{"other ops on images", "transpose conv2d pad lrn affine_channel channel_shuffle temporal_shift pixel_shuffle pixel_unshuffle min transpose", func(g *graph) {
			x := g.Value("lrn", g.Value("pad", g.conv(g.Feed(2, 3, 4, 5)), []int{0, 0, 3, 1, 0, 1, 2, 0}), 3)
			x = g.Value("channel_shuffle", g.Value("affine_channel", x, g.Weight(8), g.Weight(8)), 2)
			x = g.Value("pixel_unshuffle", g.Value("pixel_shuffle", g.Value("temporal_shift", x, 2), 2), 2)
			g.Fetch(g.Value("min", x, []int{2}, true))
		}},
		{"pixels shuffled one way", "transpose conv2d pixel_shuffle transpose", func(g *graph) {
			g.Fetch(g.Value("pixel_shuffle", g.Value("conv2d", g.Feed(1, 3, 4, 5), g.Weight(8, 3, 1, 1)), 2))
		}},
		{"not a pool alone", "pool2d", func(g *graph) {
			g.Fetch(g.Value("pool2d", g.Feed(1, 3, 4, 4), []int{2, 2}, ir.Named{"pooling_type": "avg"}))
		}},
	})
}
