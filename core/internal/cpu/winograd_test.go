package cpu

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core/internal/kernel"
	"github.com/pir/pir/core/tensor"
)

// TestWinogradKeepsAnOutlierInItsWindow reaches both sides and both schedules, and each pixel of a patch.
func TestWinogradKeepsAnOutlierInItsWindow(t *testing.T) {
	for _, l := range []layer{{35, 37, 20, 27, 3, 1}, {14, 13, 50, 64, 3, 1}, {5, 6, 130, 140, 3, 1}} {
		r := newRig(tensor.Float32, 0)
		s := r.convOf(l)
		s.Residual, s.ChannelScale = r.noise(r.tensors[s.Out].Len()), r.noise(s.OutChannels)
		sets := kernel.Available()
		set, constants := sets[len(sets)-1], r.constants(s.Filter, s.ChannelScale)
		fast, fastFrame := r.prepareOn(t, &Backend{threads: 2, set: set}, s, constants)
		plain, plainFrame := r.prepareOn(t, &Backend{threads: 2, set: set, NoWinograd: true}, s, constants)
		x, outliers := tensor.Values[float32](r.tensors[s.X]), []float64{1e8, math.NaN(), -1e30, math.Inf(1), 1e6}
		for i := range 17 {
			row, column := l.height-1-i/4, l.width-1-i%4
			at := (row*l.width+column)*l.ins + i
			x[at] = float32(outliers[i%len(outliers)])
			require.NoError(t, plain.Run(plainFrame))
			want := r.values(s.Out)
			require.NoError(t, fast.Run(fastFrame))
			r.expect(t, s.Out, want, 4*sumMagnitude(l.ins*s.Size.Len()))
			x[at] = 1
		}
	}
}
