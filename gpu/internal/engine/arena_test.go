//go:build vulkan

package engine

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/internal/driver"
)

func TestSplitKeepsApartWhatWasApart(t *testing.T) {
	const limit = 16 * driver.BatchAlignment
	random := rand.New(rand.NewPCG(1, 2))
	overlap := func(a, b driver.Place) bool { return max(a.Offset, b.Offset) < min(a.Offset+a.Size, b.Offset+b.Size) }
	for range 100 {
		places := map[int]driver.Place{}
		for i := range 20 {
			places[i] = driver.Place{Offset: random.IntN(50) * driver.BatchAlignment, Size: random.IntN(limit + 1)}
		}
		places[20] = places[0]
		spots, sizes := split(places, limit)
		require.Equal(t, spots[0], spots[20], "a step may write over its operand")
		for i, s := range spots {
			require.Equal(t, places[i].Size, s.Size)
			require.Zero(t, s.Offset%driver.BatchAlignment)
			require.LessOrEqual(t, s.Offset+aligned(s.Size), sizes[s.piece])
			require.LessOrEqual(t, sizes[s.piece], limit)
			for j, other := range spots {
				require.Equal(t, s.piece == other.piece && overlap(places[i], places[j]), s.piece == other.piece && overlap(s.Place, other.Place))
			}
		}
	}
}

func TestAnArenaLargerThanOneAllocation(t *testing.T) {
	const n = 128
	a := open(t, true)
	a.maxPiece, a.device.MaxAllocation = 4*n*n, 4*n*n
	loaded, call := prepare(t, a, programOf(a, square(n)), n*n, n*n)
	require.NoError(t, loaded.Run(t.Context(), call))
	requireAll(t, n, call)
	require.Len(t, a.arena.pieces, 3)
	require.Greater(t, len(a.staging.pieces), 1)
}
