package kernel

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

// Small integers make every sum exact, in whatever order it is taken.
func TestEveryDepthwiseTileStaysInsideItsSlices(t *testing.T) {
	forEachSet(t, func(t *testing.T, set Set) {
		random, lanes := rand.New(rand.NewPCG(1, 1)), set.Lanes()
		integers := func(n int) []float32 {
			values := repeated(t, 0, n)
			for i := range values {
				values[i] = float32(random.IntN(19) - 9)
			}
			return values
		}
		check := func(width, stride, pixels, channels int) {
			columns := (pixels-1)*stride + 1
			d := &Depthwise{
				X: integers(columns * channels), Lines: []Line{set.Line(0, 0)}, Column: -(width / 2), Columns: columns, Step: channels,
				Width: width, Stride: stride, Pixels: pixels, Channels: channels, NextX: columns * channels,
				Weights: integers(set.Padded(channels) * width), Taps: width, OutStride: channels,
				Output: Output{Out: integers(pixels * channels), Residual: integers(pixels * channels), Bias: integers(channels), Finish: &Finish{}},
			}
			set.Depthwise(d)
			want := make([]float32, len(d.Out))
			for i := range want {
				pixel, c := i/channels, i%channels
				vector, lane := c/lanes, c%lanes
				if c >= channels-lanes {
					vector, lane = (channels-1)/lanes, c-channels+lanes
				}
				want[i] = d.Bias[c] + d.Residual[i]
				for k := range width {
					if column := d.Column + pixel*stride + k; column >= 0 && column < columns {
						want[i] += d.X[column*channels+c] * d.Weights[(vector*width+k)*lanes+lane]
					}
				}
			}
			require.Equal(t, want, d.Out, "width %d, stride %d, %d pixels of %d channels", width, stride, pixels, channels)
		}
		for _, window := range [][2]int{{1, 1}, {3, 1}, {3, 2}, {5, 1}, {5, 2}, {7, 1}, {9, 1}} {
			require.True(t, HasDepthwise(window[0], window[1]))
			for pixels := 1; pixels <= 11; pixels++ {
				check(window[0], window[1], pixels, lanes+3)
				check(window[0], window[1], pixels, 4*lanes)
			}
		}
	})
}
