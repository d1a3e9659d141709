package kernel

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestMultiplyInPlaceStaysInsideItsSlices(t *testing.T) {
	counting := func(n int) []float32 {
		values := make([]float32, n)
		for i := range values {
			values[i] = float32(i%7 - 3) // whose sums are exact in any order
		}
		return guarded(t, values)
	}
	forEachSet(t, func(t *testing.T, set Set) {
		for _, rows := range []int{0, 1, 5, 16, 35} {
			for _, columns := range []int{1, 7, 16, 61, 255} {
				x, data := counting(rows), counting(rows*columns)
				for _, m := range []Plane[float32]{{Data: data, Row: columns, Column: 1}, {Data: data, Row: 1, Column: rows}} {
					got, want := counting(columns), make([]float32, columns)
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
