package kernel

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestButterflies(t *testing.T) {
	forEachSet(t, func(t *testing.T, set Set) {
		for _, n := range lengths {
			roots := []complex128{1, 9, 2 + 3i, 9, -1 + 4i, 9, 5 - 2i}
			x, got, want := counting(t, 16*n), counting(t, 16*n), make([]float32, 16*n)
			Butterflies(set, got, x, n, roots, 2)
			for i := range 8 * n {
				run, k, sum := i/n/4, i/n%4, complex128(0)
				for j := range 4 {
					at := (2*j+run)*n + i%n
					sum += complex(float64(x[at]), float64(x[8*n+at])) * [4]complex128{1, -1i, -1, 1i}[j*k%4]
				}
				sum *= roots[2*run*k]
				want[i], want[8*n+i] = float32(real(sum)), float32(imag(sum))
			}
			require.Equal(t, want, got, "length %d", n)
		}
	})
}
