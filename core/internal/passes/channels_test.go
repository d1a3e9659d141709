package passes_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

func TestPruneChannels(t *testing.T) {
	const hidden = 64
	// filter scales the weights of two channels in three along an axis.
	filter := func(g *graph, axis int, scale float32, shape ...int) *ir.Value {
		weights := tensor.Values[float32](g.Noise(shape...))
		for i := range weights {
			if i/tensor.Shape(shape[axis+1:]).Len()%hidden%3 != 0 {
				weights[i] *= scale
			}
		}
		return g.Constant(tensor.Must(tensor.New(weights, shape...)))
	}
	for _, c := range []struct {
		name          string
		written, read float32
		fetched       bool
		want          string
	}{
		{name: "zeros", written: 1, read: 0, want: "4x32x3x3"},
		{name: "decayed", written: 1e-30, read: 1e-30, want: "4x32x3x3"},
		{name: "not merely small", written: 1, read: 1e-16, want: "4x64x3x3"},
		{name: "not where the values are as large", written: 1e25, read: 1e-25, want: "4x64x3x3"},
		{name: "not of a value that is fetched", written: 1, read: 0, fetched: true, want: "4x64x3x3"},
	} {
		build := func(g *graph) {
			x := g.Value("conv2d", g.Feed(1, 3, 4, 4), filter(g, 0, c.written, hidden, 3, 1, 1))
			x = g.Value("relu", g.Value("add", g.Value("multiply", x, g.Weight(hidden, 1, 1)), g.Weight(hidden, 1, 1)))
			g.Fetch(g.Value("conv2d", x, filter(g, 1, c.read, 4, hidden, 3, 3)))
			if c.fetched {
				g.Fetch(x)
			}
		}
		t.Run(c.name, func(t *testing.T) {
			g := newGraph(t)
			build(g)
			want := run(t, g.Model, g.Inputs, core.Options{Unoptimized: true})
			optimize, err := core.Passes("optimize")
			require.NoError(t, err)
			require.NoError(t, g.Model.Apply(optimize...))
			require.Contains(t, g.Model.String(), c.want)
			got := run(t, g.Model, g.Inputs, core.Options{Unoptimized: true})
			require.InDeltaSlice(t, tensor.Values[float32](want[0]), tensor.Values[float32](got[0]), 1e-4)
		})
	}
}
