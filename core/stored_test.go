package core_test

import (
	"io/fs"
	"math"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/tensor"
)

// Optimized text has every op of the dialect fused, which only pir defines, and so only this test holds still.
func TestTextSavedByEarlierReleasesRuns(t *testing.T) {
	stored := os.DirFS("testdata/stored")
	names, err := fs.Glob(stored, "optimized-*.pir")
	require.NoError(t, err)
	require.NotEmpty(t, names)
	want := runOnWaves(t, stored, "plain.pir")
	for _, name := range names {
		got := runOnWaves(t, stored, name)
		require.Len(t, got, len(want), name)
		for i := range want {
			require.Equal(t, want[i].String(), got[i].String(), name)
			require.InDeltaSlice(t, tensor.Values[float32](want[i]), tensor.Values[float32](got[i]), 1e-5, name)
		}
	}
}

func runOnWaves(t *testing.T, fsys fs.FS, name string) []*tensor.Tensor {
	model, err := core.LoadFS(fsys, name)
	require.NoError(t, err)
	inputs := feeds{}
	for n, port := range model.Inputs() {
		wave := make([]float64, port.Shape.Len())
		for i := range wave {
			wave[i] = math.Cos(float64(n+i*i)) / 2
		}
		inputs[port.Name] = tensor.Must(tensor.New(wave, port.Shape...)).As(port.DType)
	}
	outputs, err := open(t, model, core.Options{Unoptimized: true}).Run(t.Context(), inputs)
	require.NoError(t, err)
	return outputs
}
