package kernel

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/internal/driver"
)

func TestActivateFollowsItsDefinition(t *testing.T) {
	x := []float32{float32(math.NaN()), float32(math.Inf(1)), float32(math.Inf(-1)), 1e30, -1e30, 1e-20, 1000, -1000}
	for v := float32(-100); v < 100; v += 0.0137 {
		x = append(x, v)
	}
	forEachSet(t, func(t *testing.T, set Set) {
		for kind := range driver.GeluTanh + 1 {
			f := driver.Activation{Kind: kind, Alpha: 0.25, Beta: 0.5}
			out := make([]float32, len(x))
			set.Activate(out, x, f, 1, 0)
			for i, got := range out {
				want, got := Activation(f, float64(x[i])), float64(got)
				if got != want && (!math.IsNaN(got) || !math.IsNaN(want)) {
					require.InDelta(t, want, got, 6e-7+3e-7*math.Abs(want), "kind %d of %g", kind, x[i])
				}
			}
		}
	})
}

func TestActivateStaysInsideItsSlices(t *testing.T) {
	forEachSet(t, func(t *testing.T, set Set) {
		for n := range 40 {
			out := make([]float32, 64)
			set.Activate(out, slices.Repeat([]float32{2}, n), driver.Activation{Kind: driver.Relu}, 3, 1)
			require.Equal(t, append(slices.Repeat([]float32{7}, n), make([]float32, 64-n)...), out)
		}
	})
}

func BenchmarkActivate(b *testing.B) {
	sets, x := Available(), slices.Repeat([]float32{-3, -0.5, 1, 2}, 512)
	out := make([]float32, len(x))
	for name, kind := range map[string]driver.ActivationKind{"gelu": driver.Gelu, "swish": driver.Swish} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				sets[len(sets)-1].Activate(out, x, driver.Activation{Kind: kind}, 1, 0)
			}
		})
	}
}
