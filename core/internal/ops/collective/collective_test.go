package collective_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core/internal/ops"
	"github.com/pir/pir/core/internal/ops/optest"
	"github.com/pir/pir/core/ir"
)

var floats = optest.Floats

func TestShapesFollowTheRanks(t *testing.T) {
	for name, want := range map[string]ir.Type{
		"all_gather": floats(-1, 4), "c_concat": floats(-1, 8), "c_split": floats(-1, 2), "c_scatter": floats(-1, 4),
	} {
		types, err := ops.Registry().InferMeta(name, floats(-1, 4), ir.Named{"nranks": 2})
		require.NoError(t, err)
		assert.Equal(t, []ir.Type{want}, types, name)
	}
}

func TestRefusals(t *testing.T) {
	_, err := ops.Registry().InferMeta("push_dense", []ir.Type{})
	assert.ErrorContains(t, err, "Input(Ids) of PushDenseOp can not be null")
	_, err = ops.Registry().InferMeta("push_dense")
	assert.ErrorContains(t, err, "Input(Ids) of PushDenseOp can not be null")
	_, err = ops.Registry().InferMeta("c_scatter", floats(4))
	assert.ErrorContains(t, err, "nranks is 0")
	_, err = ops.Registry().InferMeta("c_split", floats(5), ir.Named{"nranks": 2})
	assert.ErrorContains(t, err, "want a multiple of nranks")
}
