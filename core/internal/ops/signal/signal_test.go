package signal_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core/internal/ops"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

func floats(shape ...int) ir.Type { return ir.TensorOf(tensor.Float32, shape...) }

func complexes(shape ...int) ir.Type { return ir.TensorOf(tensor.Complex64, shape...) }

func TestInferenceTakesUnknownDimensions(t *testing.T) {
	for _, c := range []struct {
		op   string
		args []any
		want ir.Type
	}{
		{"fft_r2c", []any{floats(9, -1), []int{1, 0}, "ortho", true, true}, complexes(5, -1)},
		{"fft_c2r", []any{complexes(-1, -1), []int{1}, "ortho", false}, floats(-1, -1)},
		{"fft_c2r", []any{complexes(-1, -1), []int{1}, "ortho", false, 7}, floats(-1, 7)},
		{"stft", []any{floats(-1, -1), floats(-1), 16, 4, false, true}, complexes(-1, 9, -1)},
		{"frame", []any{floats(-1, 2), 4, 2, 0}, floats(-1, 4, 2)},
		{"overlap_add", []any{floats(3, 4, -1), 2}, floats(3, -1)},
	} {
		types, err := ops.Registry().InferMeta(c.op, c.args...)
		require.NoError(t, err, c.op)
		assert.Equal(t, []ir.Type{c.want}, types, c.op)
	}
}

func TestBadArgumentsAreNamed(t *testing.T) {
	for _, c := range []struct {
		op   string
		args []any
		want string
	}{
		{"fft_c2c", []any{complexes(4), []int{0}, "none", true}, `normalization is "none"`},
		{"fft_c2c", []any{complexes(4), []int{0, -1}, "ortho", true}, "want one or more distinct axes"},
		{"fft_c2r", []any{complexes(1), []int{0}, "ortho", false}, "no points to transform"},
		{"stft", []any{floats(1, 32), floats(8), 16, 4, false, true}, "window has the shape [8], want [16]"},
		{"frame", []any{floats(3), 4, 2}, "x has 3 samples, want at least the 4 of a frame"},
		{"frame", []any{floats(8, 8), 4, 2, 1}, "axis is 1, want 0 or -1"},
		{"overlap_add", []any{floats(4, 2), 0}, "hop_length is 0"},
	} {
		_, err := ops.Registry().InferMeta(c.op, c.args...)
		assert.ErrorContains(t, err, c.want, c.op)
	}
}
