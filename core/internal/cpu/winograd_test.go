package cpu

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/pir/pir/core/internal/kernel"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// winogradLayers reach each form and both schedules, with and without pieces and lattices.
var winogradLayers = []struct {
	layer
	dilation int
	form     kernel.Winograd
}{
	{layer{35, 37, 20, 27, 3, 1}, 1, kernel.Winograd{Side: 4, Taps: 3}},
	{layer{14, 13, 50, 64, 3, 1}, 1, kernel.Winograd{Side: 4, Taps: 3}},
	{layer{6, 7, 130, 140, 3, 1}, 1, kernel.Winograd{Side: 2, Taps: 3}},
	{layer{23, 21, 32, 48, 3, 1}, 3, kernel.Winograd{Side: 4, Taps: 3}},
	{layer{23, 22, 17, 32, 5, 1}, 1, kernel.Winograd{Side: 4, Taps: 5}},
	{layer{15, 23, 19, 32, 5, 1}, 2, kernel.Winograd{Side: 4, Taps: 5}},
	{layer{19, 20, 16, 32, 7, 1}, 1, kernel.Winograd{Side: 5, Taps: 4}},
	{layer{31, 30, 32, 32, 5, 2}, 1, kernel.Winograd{Side: 4, Taps: 3}},
	{layer{21, 25, 48, 64, 2, 1}, 1, kernel.Winograd{Side: 5, Taps: 2}},
	{layer{40, 42, 16, 48, 4, 2}, 1, kernel.Winograd{Side: 5, Taps: 2}},
}

func (r *rig) dilatedConvOf(l layer, dilation int) *driver.Conv {
	s := r.convOf(l)
	s.Dilation, s.Pad = driver.Extent{1, dilation, dilation}, driver.Extent{0, s.Pad[1] * dilation, s.Pad[2] * dilation}
	return s
}

// winogradMagnitude is four times as much for a patch of 8, as its rounding errors are.
func winogradMagnitude(s *driver.Conv, form kernel.Winograd) float64 {
	down, across := tilingsOf(s, form)
	return map[int]float64{4: 4, 6: 4, 8: 16}[form.Patch()] * sumMagnitude(s.InChannels*down.pieces()*across.pieces()*form.Taps*form.Taps)
}

func TestEachFormOfWinograd(t *testing.T) {
	for i, l := range winogradLayers {
		r := newRig(tensor.Float32, uint64(i))
		s := r.dilatedConvOf(l.layer, l.dilation)
		s.Residual, s.ChannelScale = r.noise(r.tensors[s.Out].Len()), r.noise(s.OutChannels)
		s.Activation = driver.Activation{Kind: []driver.ActivationKind{driver.Relu, driver.Swish}[i%2]}
		constants := r.constants(s.Filter, s.ChannelScale)
		form, _ := (&builder{Backend: &Backend{set: kernel.AVX2}, constants: constants}).winogradForm(s)
		require.Equal(t, l.form, form, l)
		exact, double := *s, r.doubled()
		exact.DType = double.dtype
		double.run(t, &exact)
		r.expectEverywhere(t, s, constants, double.values(s.Out), winogradMagnitude(s, form))
	}
}

func TestWinogradOverAnyWindow(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r, padAfter, form := drawRig(t, tensor.Float32), driver.Extent{}, rapid.SampledFrom(kernel.Winograds[:]).Draw(t, "form")
		s := &driver.Conv{Batch: drawOf(t, "batch", 1, 2), InChannels: drawOf(t, "ins", 3, 17), OutChannels: drawOf(t, "outs", 2, 19), Groups: 1}
		s.Window = driver.Window{Input: unit, Size: unit, Stride: unit, Dilation: unit}
		for axis := 1; axis < 3; axis++ {
			if s.Stride[axis] = drawOf(t, "stride", 1, 2, 1, 3); s.Stride[axis] == 1 {
				s.Dilation[axis] = drawOf(t, "dilation", 1, 2, 1, 5)
			}
			s.Size[axis] = (form.Taps-1)*s.Stride[axis] + drawOf(t, "more taps", 1, 2, 1, 6)
			s.Pad[axis], padAfter[axis] = drawOf(t, "pad", s.Size[axis]/2, 0, 9), drawOf(t, "pad after", s.Size[axis]/2, 0, 9)
			s.Input[axis] = max(0, (s.Size[axis]-1)*s.Dilation[axis]-s.Pad[axis]-padAfter[axis]) + rapid.IntRange(1, 12).Draw(t, "input")
		}
		r.fit(s, padAfter)
		s.Epilogue = r.drawEpilogue(t, s.OutChannels, r.tensors[s.Out].Len())
		r.run(t, s)
		want, sets := r.values(s.Out), kernel.Available()
		clear(r.tensors[s.Out].Bytes())
		b := &builder{Backend: &Backend{threads: 2, set: sets[len(sets)-1]}, constants: r.constants(s.Filter, s.ChannelScale)}
		b.winograd(s, form)
		task := b.task()
		require.NoError(t, task.Run(r.frameFor(task)))
		r.expect(t, s.Out, want, winogradMagnitude(s, form))
	})
}

// TestWinogradKeepsAnOutlierInItsWindow reaches each pixel of a tile.
func TestWinogradKeepsAnOutlierInItsWindow(t *testing.T) {
	for _, l := range winogradLayers {
		r := newRig(tensor.Float32, 0)
		s := r.dilatedConvOf(l.layer, l.dilation)
		s.Residual, s.ChannelScale = r.noise(r.tensors[s.Out].Len()), r.noise(s.OutChannels)
		sets := kernel.Available()
		set, constants := sets[len(sets)-1], r.constants(s.Filter, s.ChannelScale)
		fast, fastFrame := r.prepareOn(t, &Backend{threads: 2, set: set}, s, constants)
		plain, plainFrame := r.prepareOn(t, &Backend{threads: 2, set: set, NoWinograd: true}, s, constants)
		x, outliers := tensor.Values[float32](r.tensors[s.X]), []float64{1e8, math.NaN(), -1e30, math.Inf(1), 1e6}
		for i := range 25 {
			row, column := l.height-1-i/5, l.width-1-i%5
			at := (row*l.width+column)*l.ins + i%l.ins
			x[at] = float32(outliers[i%len(outliers)])
			require.NoError(t, plain.Run(plainFrame))
			want := r.values(s.Out)
			require.NoError(t, fast.Run(fastFrame))
			r.expect(t, s.Out, want, winogradMagnitude(s, l.form))
			x[at] = 1
		}
	}
}
