package passes_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

func (g *graph) resized(x *ir.Value, method string, scale float64) *ir.Value {
	return g.Value(method+"_interp", ir.Named{"x": x, "interp_method": method, "scale": []float64{scale, scale}, "align_corners": false})
}

// pointwise is a 1×1 convolution to four channels.
func (g *graph) pointwise(x *ir.Value) *ir.Value {
	return g.Value("conv2d", x, g.Weight(4, x.Type.Shape[1], 1, 1))
}

func TestSinkUpsampling(t *testing.T) {
	up := func(g *graph, method string) *ir.Value { return g.resized(g.conv(g.Feed(2, 3, 3, 4)), method, 2) }
	large := func(g *graph) *ir.Value { return g.Feed(2, 3, 6, 8) }
	layer := func(g *graph, items ...*ir.Value) {
		x := items[0]
		if len(items) > 1 {
			x = g.Value("concat", items, 1)
		}
		g.Fetch(g.Value("relu", g.batchNorm(g.pointwise(x), true)))
	}
	check(t, []string{"simplify", "layout", "cse", "fuse-epilogue", "sink-upsampling", "dce"}, []rewriting{
		{"with its epilogue", "transpose conv2d fused.conv2d nearest_interp transpose", func(g *graph) { layer(g, up(g, "nearest")) }},
		{"a blend, without an activation", "transpose conv2d fused.conv2d bilinear_interp transpose", func(g *graph) {
			g.Fetch(g.batchNorm(g.pointwise(up(g, "bilinear")), true))
		}},
		{"through a concat", "transpose conv2d transpose fused.conv2d nearest_interp fused.conv2d transpose", func(g *graph) {
			layer(g, up(g, "nearest"), large(g))
		}},
		{"a blend in the middle of a concat", "transpose conv2d transpose transpose fused.conv2d bilinear_interp concat fused.conv2d transpose", func(g *graph) {
			layer(g, large(g), up(g, "bilinear"), large(g))
		}},
		{"not a blend past an activation", "transpose conv2d bilinear_interp fused.conv2d transpose", func(g *graph) { layer(g, up(g, "bilinear")) }},
		{"not a downsampling", "transpose conv2d nearest_interp fused.conv2d transpose", func(g *graph) {
			layer(g, g.resized(g.conv(large(g)), "nearest", 0.5))
		}},
		{"not a wider window", "transpose conv2d nearest_interp conv2d transpose", func(g *graph) { g.Fetch(g.conv(up(g, "nearest"))) }},
		{"not a concat of rows", "transpose conv2d nearest_interp transpose concat conv2d transpose", func(g *graph) {
			g.Fetch(g.pointwise(g.Value("concat", []*ir.Value{up(g, "nearest"), g.Feed(2, 4, 1, 8)}, 2)))
		}},
	})
}

func TestSinkRepeats(t *testing.T) {
	head := func(method string, scales ...float64) func(g *graph) {
		return func(g *graph) {
			var levels []*ir.Value
			for _, scale := range scales {
				level := g.conv(g.Feed(2, 3, int(24/scale), int(48/scale)))
				if scale > 1 {
					level = g.resized(level, method, scale)
				}
				levels = append(levels, level)
			}
			g.Fetch(g.Value("relu", g.batchNorm(g.conv(g.Value("concat", levels, 1)), true)))
		}
	}
	const level = "transpose conv2d "
	check(t, []string{"simplify", "layout", "cse", "fuse-epilogue", "sink-repeats", "dce"}, []rewriting{
		{"one level", level + level + "fused.conv2d_transpose fused.conv2d transpose", head("nearest", 1, 4)},
		{
			"four levels", level + level + "nearest_interp " + level + level + "nearest_interp concat fused.conv2d_transpose concat fused.conv2d transpose",
			head("nearest", 8, 2, 4, 1),
		},
		{"not six repeats", level + "nearest_interp " + level + "concat fused.conv2d transpose", head("nearest", 6, 1)},
		{"not a blend", level + "bilinear_interp " + level + "concat fused.conv2d transpose", head("bilinear", 4, 1)},
	})
}

func TestSunkUpsamplingRefusesSizesThatTheConcatWould(t *testing.T) {
	g := newGraph(t)
	small, large := g.Feed(1, 3, 2, 2), g.Feed(1, 3, 4, 4)
	g.Fetch(g.pointwise(g.Value("concat", []*ir.Value{g.resized(g.conv(small), "nearest", 2), large}, 1)))
	session, err := core.NewSession(g.Model, core.Options{})
	require.NoError(t, err)
	for name, input := range g.Inputs {
		if input.Shape()[2] == 4 {
			g.Inputs[name] = tensor.Must(tensor.Zeros(tensor.Float32, 1, 3, 1, 4))
		}
	}
	_, err = session.Run(t.Context(), g.Inputs)
	require.ErrorContains(t, err, "concat")
}
