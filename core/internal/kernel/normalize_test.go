package kernel

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestNormalizeStaysInsideItsSlices(t *testing.T) {
	const rows, epsilon = 3, 0.5
	forEachSet(t, func(t *testing.T, set Set) {
		random := rand.New(rand.NewPCG(1, 1))
		noise := func(n int) []float32 {
			values := repeated(t, 0, n)
			for i := range values {
				values[i] = float32(2 + random.NormFloat64())
			}
			return values
		}
		for _, width := range []int{1, 3, 16, 21, 64, 91, WidestNormalized} {
			for choices := range 8 {
				n := &Normalization{
					Out: noise(rows * width), X: noise(rows * width), Means: noise(rows), Variances: noise(rows),
					Rows: rows, Width: width, Epsilon: epsilon, RMS: choices&1 != 0,
					Scale: pick(choices&2 != 0, noise(width), nil), Bias: pick(choices&4 != 0, noise(width), nil),
				}
				set.Normalize(n)
				for r := range rows {
					row, mean, variance, worst := n.X[r*width:][:width], 0.0, 0.0, 0.0
					for _, x := range row {
						mean += pick(n.RMS, 0, float64(x)/float64(width))
					}
					for _, x := range row {
						variance += (float64(x) - mean) * (float64(x) - mean) / float64(width)
					}
					for i, x := range row {
						want := (float64(x) - mean) / math.Sqrt(variance+epsilon)
						if n.Scale != nil {
							want *= float64(n.Scale[i])
						}
						worst = max(worst, math.Abs(want+float64(valueOrZero(n.Bias, i))-float64(n.Out[r*width+i])))
					}
					require.Less(t, worst, 1e-5, "width %d, choices %03b", width, choices)
					require.InDelta(t, mean, n.Means[r], 2e-6)
					require.InDelta(t, variance, n.Variances[r], 5e-6)
				}
			}
		}
	})
}
