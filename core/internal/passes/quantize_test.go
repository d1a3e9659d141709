package passes_test

import (
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/internal/passes"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

// change returns the relative distance of a result from the exact one.
func change(got, want *tensor.Tensor) float64 {
	var distance, size float64
	values := tensor.Values[float64](got)
	for i, exact := range tensor.Values[float64](want) {
		distance, size = distance+(values[i]-exact)*(values[i]-exact), size+exact*exact
	}
	return math.Sqrt(distance / size)
}

func (g *graph) dense(x *ir.Value, channels, size int, attrs ir.Named) *ir.Value {
	return g.Value("conv2d", x, g.Weight(channels, x.Type.Shape[1], size, size), attrs)
}

// slim rounds an input and a filter as PaddleSlim's training leaves them.
func (g *graph) slim(x *ir.Value, bits int) *ir.Value {
	attrs := ir.Named{"is_test": true, "bit_length": bits}
	x = g.Value("fake_quantize_dequantize_moving_average_abs_max", x, g.Constant(tensor.Vector[float32](0.5)), attrs)
	return g.Value("conv2d", x, g.Value("fake_channel_wise_quantize_dequantize_abs_max", g.Weight(8, 8, 1, 1)))
}

func TestQuantize(t *testing.T) {
	images := func(g *graph) *ir.Value { return g.Feed(2, 96, 6, 7) }
	withOutliers := func(g *graph, outlier float32) *ir.Value {
		w := g.Weight(1024, 64).Type.Const.Clone()
		copy(tensor.Values[float32](w), slices.Repeat([]float32{outlier}, 64))
		return g.Value("matmul", g.Feed(3, 1024), g.Constant(w))
	}
	for _, c := range []struct {
		name   string
		layers int
		change float64
		build  func(g *graph) *ir.Value
	}{
		{"matmul", 1, 0.02, func(g *graph) *ir.Value {
			return g.Value("relu", g.Value("matmul", g.Feed(2, 5, 100), g.Weight(100, 90)))
		}},
		{"transposed weights", 1, 0.02, func(g *graph) *ir.Value { return g.Value("matmul", g.Feed(1, 100), g.Weight(90, 100), false, true) }},
		{"pointwise and strided", 2, 0.03, func(g *graph) *ir.Value {
			return g.dense(g.dense(images(g), 64, 1, nil), 64, 3, ir.Named{"strides": []int{2, 2}, "paddings": []int{1, 1}})
		}},
		{"PaddleSlim's scales", 1, 1e-5, func(g *graph) *ir.Value { return g.slim(g.Feed(1, 8, 5, 5), 8) }},
		{"not four bits", 0, 1e-5, func(g *graph) *ir.Value { return g.slim(g.Feed(1, 8, 5, 5), 4) }},
		{"not a thin layer", 0, 1e-5, func(g *graph) *ir.Value { return g.dense(g.Feed(1, 3, 9, 9), 16, 3, nil) }},
		{"not Winograd's", 0, 1e-5, func(g *graph) *ir.Value { return g.dense(images(g), 64, 3, nil) }},
		{"not depthwise", 0, 1e-5, func(g *graph) *ir.Value {
			return g.Value("conv2d", images(g), g.Weight(96, 1, 3, 3), ir.Named{"groups": 96})
		}},
		{"not computed weights", 0, 1e-5, func(g *graph) *ir.Value { return g.Value("matmul", g.Feed(5, 100), g.Feed(100, 90)) }},
		{"not weights with outliers", 0, 1e-5, func(g *graph) *ir.Value { return withOutliers(g, 10) }},
	} {
		t.Run(c.name, func(t *testing.T) {
			g := newGraph(t)
			g.Fetch(c.build(g))
			require.NoError(t, g.Err())
			want := run(t, g.Model, g.Inputs, core.Options{})[0]
			require.NoError(t, g.Model.Apply(append(passes.Optimize(), passes.Quantize(2.4))...))
			require.Equal(t, c.layers, strings.Count(g.Model.String(), `precision:"int8"`), g.Model.String())
			require.Less(t, change(run(t, g.Model, g.Inputs, core.Options{})[0], want), c.change)
			require.NoError(t, g.Model.Apply(core.Decompose(core.DecomposeOptions{})))
			require.Less(t, change(run(t, g.Model, g.Inputs, core.Options{Unoptimized: true})[0], want), max(c.change, 0.01))
		})
	}
}

func TestPrecisionIsAnOption(t *testing.T) {
	g := newGraph(t)
	g.Fetch(g.Value("matmul", g.Feed(9, 100), g.Weight(100, 90)))
	for precision, suffix := range map[core.Precision]string{"": "90", core.Float32: "90", core.Int8: "90, in int8"} {
		session, err := core.NewSession(g.Model, core.Options{Precision: precision})
		require.NoError(t, err)
		timings, err := session.Profile(t.Context(), g.Inputs)
		require.NoError(t, err)
		require.True(t, strings.HasSuffix(timings[0].Step, suffix), timings[0].Step)
	}
	_, err := core.NewSession(g.Model, core.Options{Precision: "int4"})
	require.ErrorContains(t, err, `the precision is "int4"`)
	_, err = core.NewSession(g.Model, core.Options{Precision: core.Int8, Unoptimized: true})
	require.ErrorContains(t, err, "needs the passes")
}

func TestNarrowWeightsStayNarrow(t *testing.T) {
	for dtype, tolerance := range map[tensor.DType]float64{tensor.Float16: 1e-3, tensor.BFloat16: 6e-3, tensor.Int8: 0.02} {
		g := newGraph(t)
		table := g.Weight(600, 64)
		rows := g.Value("embedding", g.Value("argmax", g.Feed(1, 600), 1), table)
		g.Fetch(g.Value("matmul", g.Value("matmul", rows, g.Weight(64, 64)), table, false, true))
		g.Fetch(g.Value("conv2d_transpose", g.dense(g.Feed(1, 16, 5, 5), 32, 3, nil), g.Weight(32, 12, 2, 2)))
		require.NoError(t, g.Err())
		want := run(t, g.Model, g.Inputs, core.Options{})
		require.NoError(t, g.Model.NarrowWeights(dtype))
		path := filepath.Join(t.TempDir(), "narrow.json")
		require.NoError(t, core.Save(g.Model, path))
		model, err := core.Load(path)
		require.NoError(t, err)
		asWritten := run(t, model, g.Inputs, core.Options{Unoptimized: true})
		for i, got := range run(t, model, g.Inputs, core.Options{}) {
			require.Less(t, change(got, want[i]), tolerance, "%v", dtype)
			require.Less(t, change(got, asWritten[i]), 1e-5, "%v", dtype)
		}
		require.NoError(t, model.Apply(passes.Optimize()...))
		for name, weight := range model.Params {
			require.True(t, weight.Len() < 1024 || weight.DType() == dtype, "%s is %v", name, weight.DType())
		}
	}
}

func TestWeightsThatDoNotFitAreLeft(t *testing.T) {
	g := newGraph(t)
	huge := g.Constant(tensor.Must(tensor.Vector(slices.Repeat([]float32{1e6}, 2048)...).Reshape(32, 64)))
	g.Fetch(g.Value("matmul", g.Feed(1, 32), huge))
	require.NoError(t, g.Model.NarrowWeights(tensor.Float16))
	require.Equal(t, "matmul", summary(g.Model.Body))
	require.ErrorContains(t, g.Model.NarrowWeights(tensor.Int32), "want float16, bfloat16 or int8")
}
