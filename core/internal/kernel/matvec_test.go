package kernel

import (
	"testing"

	"github.com/stretchr/testify/require"
)

// counting returns small whole numbers, whose sums are exact in any order.
func counting(t *testing.T, n int) []float32 {
	t.Helper()
	values := make([]float32, n)
	for i := range values {
		values[i] = float32(i%7 - 3)
	}
	return guarded(t, values)
}

func TestMultiplyInPlaceStaysInsideItsSlices(t *testing.T) {
	forEachSet(t, func(t *testing.T, set Set) {
		for _, rows := range []int{0, 1, 5, 16, 35} {
			for _, columns := range []int{1, 7, 16, 61, 255} {
				x, data := counting(t, rows), counting(t, rows*columns)
				for _, m := range []Plane[float32]{{Data: data, Row: columns, Column: 1}, {Data: data, Row: 1, Column: rows}} {
					got, want := counting(t, columns), make([]float32, columns)
					multiplyStrided(want, x, m, got)
					set.MultiplyInPlace(got, x, m, got)
					require.Equal(t, want, got, "%d by %d", rows, columns)
					multiplyStrided(want, x, m, nil)
					set.MultiplyInPlace(got, x, m, nil)
					require.Equal(t, want, got, "%d by %d", rows, columns)
				}
			}
		}
	})
}
