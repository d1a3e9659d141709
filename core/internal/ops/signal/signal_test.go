package signal_test

import (
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core/internal/ops/optest"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

var floats = optest.Floats

func complexes(shape ...int) ir.Type { return ir.TensorOf(tensor.Complex64, shape...) }

func TestInferenceTakesUnknownDimensions(t *testing.T) {
	optest.Infers(t,
		optest.Call("fft_r2c", floats(9, -1), []int{1, 0}, "ortho", true, true).Gives("tensor<5x-1xc64>"),
		optest.Call("fft_c2r", complexes(-1, -1), []int{1}, "ortho", false).Gives("tensor<-1x-1xf32>"),
		optest.Call("fft_c2r", complexes(-1, -1), []int{1}, "ortho", false, 7).Gives("tensor<-1x7xf32>"),
		optest.Call("stft", floats(-1, -1), floats(-1), 16, 4, false, true).Gives("tensor<-1x9x-1xc64>"),
		optest.Call("frame", floats(-1, 2), 4, 2, 0).Gives("tensor<-1x4x2xf32>"),
		optest.Call("overlap_add", floats(3, 4, -1), 2).Gives("tensor<3x-1xf32>"),
	)
}

func TestBadArgumentsAreNamed(t *testing.T) {
	optest.Rejects(t,
		optest.Call("fft_c2c", complexes(4), []int{0}, "none", true).Gives(`normalization is "none"`),
		optest.Call("fft_c2c", complexes(4), []int{0, -1}, "ortho", true).Gives("want one or more distinct axes"),
		optest.Call("fft_c2r", complexes(1), []int{0}, "ortho", false).Gives("no points to transform"),
		optest.Call("stft", floats(1, 32), floats(8), 16, 4, false, true).Gives("window has the shape [8], want [16]"),
		optest.Call("frame", floats(3), 4, 2).Gives("x has 3 samples, want at least the 4 of a frame"),
		optest.Call("frame", floats(8, 8), 4, 2, 1).Gives("axis is 1, want 0 or -1"),
		optest.Call("overlap_add", floats(4, 2), 0).Gives("hop_length is 0"),
	)
}

// The recorded cases have too few lines to fill a batch.
func TestALineHasTheSameSpectrumInAnyBatch(t *testing.T) {
	const outer, points, inner = 37, 22, 35
	random, values := rand.New(rand.NewPCG(1, 2)), make([]float32, outer*points*inner)
	for i := range values {
		values[i] = random.Float32()
	}
	run := func(name string, args ...any) *tensor.Tensor {
		results, err := optest.Run(t.Context(), name, args...)
		require.NoError(t, err)
		return results[0]
	}
	x := tensor.Must(tensor.New(values, outer, points, inner))
	for axis, size := range x.Shape() {
		spectra := run("fft_r2c", x, []int{axis}, "backward", true, true)
		back := run("fft_c2r", spectra, []int{axis}, "backward", false, size)
		require.InDeltaSlice(t, values, tensor.Values[float32](back), 1e-5, "axis %d", axis)
		others := slices.Delete([]int{0, 1, 2}, axis, axis+1)
		lastLine := func(of *tensor.Tensor) *tensor.Tensor {
			return run("slice", of, others, []int{-1, -1}, []int{outer, outer})
		}
		want := tensor.Values[complex128](run("fft_r2c", lastLine(x), []int{axis}, "backward", true, true))
		for k, got := range tensor.Values[complex128](lastLine(spectra)) {
			require.Less(t, cmplx.Abs(got-want[k]), 1e-5, "axis %d", axis)
		}
	}
}
