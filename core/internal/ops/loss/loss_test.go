package loss_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core/internal/ops"
	"github.com/pir/pir/core/internal/ops/optest"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

func floats(shape ...int) ir.Type { return ir.TensorOf(tensor.Float32, shape...) }

func labels(shape ...int) ir.Type { return ir.TensorOf(tensor.Int64, shape...) }

func TestInferenceTakesUnknownDimensions(t *testing.T) {
	types, err := ops.Registry().InferMeta("huber_loss", floats(-1, 3), floats(2, -1), 1)
	require.NoError(t, err)
	assert.Equal(t, []ir.Type{floats(2, 3), floats(2, 3)}, types)

	types, err = ops.Registry().InferMeta("cross_entropy_with_softmax", floats(-1, -1, 5), labels(-1, -1, -1), ir.Named{"axis": 1})
	require.NoError(t, err)
	assert.Equal(t, []ir.Type{floats(-1, -1, 5), floats(-1, 1, 5)}, types)
}

func TestBadArgumentsAreNamed(t *testing.T) {
	x := floats(2, 3)
	for _, c := range []struct {
		op   string
		args []any
		want string
	}{
		{"bce_loss", []any{x, floats(3)}, "label has the shape [3], want [2, 3]"},
		{"kldiv_loss", []any{x, x, "median"}, `reduction is "median"`},
		{"cross_entropy_with_softmax", []any{x, labels(2)}, "label has the shape [2], want [2, 1]"},
		{"cross_entropy_with_softmax", []any{x, floats(2, 1)}, "label is float32"},
		{"nll_loss", []any{x, labels(2), floats(2)}, "weight has the shape [2], want [3]"},
		{"label_smooth", []any{x, floats(2)}, "prior_dist has the shape [2], want 3 elements"},
	} {
		_, err := ops.Registry().InferMeta(c.op, c.args...)
		assert.ErrorContains(t, err, c.want, c.op)
	}
}

func TestBadDataIsNamed(t *testing.T) {
	x := tensor.Must(tensor.New([]float32{0.5, 2}, 1, 2))
	_, err := optest.Run(t.Context(), "nll_loss", x, tensor.Vector[int64](2))
	require.ErrorContains(t, err, "label 0 is 2, want 0 to 1")
	_, err = optest.Run(t.Context(), "bce_loss", x, x)
	require.ErrorContains(t, err, "element 1 of input is 2")
}
