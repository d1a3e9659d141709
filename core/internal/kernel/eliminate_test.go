package kernel

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSubtractProduct(t *testing.T) {
	forEachSet(t, func(t *testing.T, set Set) {
		for _, rows := range []int{1, 4, 11} {
			for _, depth := range []int{1, 6} {
				for _, columns := range lengths {
					stride := columns + 3
					out, a, b := counting(t, rows*stride-3), counting(t, rows*depth), counting(t, depth*columns)
					want := slices.Clone(out)
					for i := range rows * depth * columns {
						row, k, column := i%rows, i/rows%depth, i/rows/depth
						want[row*stride+column] -= a[row*depth+k] * b[k*columns+column]
					}
					SubtractProduct(set, out, a, b, &Blocks{rows, depth, columns, stride, depth, columns})
					require.Equal(t, want, out, "%d by %d by %d", rows, depth, columns)
				}
			}
		}
	})
}

func TestRotate(t *testing.T) {
	forEachSet(t, func(t *testing.T, set Set) {
		for _, n := range lengths {
			both := counting(t, 2*n)
			want := make([]float32, 2*n)
			for i := range n {
				want[i], want[n+i] = 2*both[i]+3*both[n+i], 2*both[n+i]-3*both[i]
			}
			set.Rotate(both[:n], both[n:], 2, 3)
			require.Equal(t, want, both)
		}
	})
}
