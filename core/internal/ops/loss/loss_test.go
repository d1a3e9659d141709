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

var floats = optest.Floats

func TestInferenceTakesUnknownDimensions(t *testing.T) {
	types, err := ops.Registry().InferMeta("huber_loss", floats(-1, 3), floats(2, -1), 1)
	require.NoError(t, err)
	assert.Equal(t, []ir.Type{floats(2, 3), floats(2, 3)}, types)

	types, err = ops.Registry().InferMeta("cross_entropy_with_softmax", floats(-1, -1, 5), optest.Ints(-1, -1, -1), ir.Named{"axis": 1})
	require.NoError(t, err)
	assert.Equal(t, []ir.Type{floats(-1, -1, 5), floats(-1, 1, 5)}, types)
}

func TestBadArgumentsAreNamed(t *testing.T) {
	x := floats(2, 3)
	optest.Rejects(t,
		optest.Call("bce_loss", x, floats(3)).Gives("label has the shape [3], want [2, 3]"),
		optest.Call("kldiv_loss", x, x, "median").Gives(`reduction is "median"`),
		optest.Call("cross_entropy_with_softmax", x, optest.Ints(2)).Gives("label has the shape [2], want [2, 1]"),
		optest.Call("cross_entropy_with_softmax", x, floats(2, 1)).Gives("label is float32"),
		optest.Call("nll_loss", x, optest.Ints(2), floats(2)).Gives("weight has the shape [2], want [3]"),
		optest.Call("label_smooth", x, floats(2)).Gives("prior_dist has the shape [2], want 3 elements"),
	)
}

func TestBadDataIsNamed(t *testing.T) {
	x := tensor.Must(tensor.New([]float32{0.5, 2}, 1, 2))
	_, err := optest.Run(t.Context(), "nll_loss", x, tensor.Vector[int64](2))
	require.ErrorContains(t, err, "label 0 is 2, want 0 to 1")
	_, err = optest.Run(t.Context(), "bce_loss", x, x)
	require.ErrorContains(t, err, "element 1 of input is 2")
}
