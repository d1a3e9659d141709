package kernel

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestRaiseMaxima(t *testing.T) {
	forEachSet(t, func(t *testing.T, set Set) {
		for _, n := range lengths {
			const start, pixels = 5, 40
			s := source{t, rand.New(rand.NewPCG(uint64(n), 1)), true}
			x, maxima, places, taps := s.floats(start+pixels), guarded(t, make([]float32, n)), make([]int32, n), make([]int32, 3*n)
			want, wantPlaces := slices.Clone(maxima), slices.Clone(places)
			for i := range taps {
				if taps[i] = s.random.Int32N(pixels); x[start+taps[i]] > want[i%n] {
					want[i%n], wantPlaces[i%n] = x[start+taps[i]], start+taps[i]
				}
			}
			RaiseMaxima(set, maxima, places, x, start, taps)
			require.Equal(t, want, maxima)
			require.Equal(t, wantPlaces, places)
		}
	})
}
