package index_test

import (
	"context"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pir/pir/core/internal/ops/optest"
	"github.com/pir/pir/core/tensor"
)

// countdown is a context that ends after some checkpoints, so that the test depends on no timer.
type countdown struct {
	context.Context
	left int
}

func (c *countdown) Err() error {
	if c.left--; c.left < 0 {
		return context.Canceled
	}
	return nil
}

// TestOneLongLaneCanBeCancelled cancels at a checkpoint that only the work within the lane can reach.
func TestOneLongLaneCanBeCancelled(t *testing.T) {
	const length, inSort, inSweep = 1 << 18, 40, 6
	random, values, places := rand.New(rand.NewPCG(0, 0)), make([]float32, length), make([]int64, length)
	for i := range values {
		values[i], places[i] = random.Float32(), random.Int64N(length)
	}
	x, ids := tensor.Vector(values...), tensor.Vector(places...)
	matrix := tensor.Must(x.Reshape(1<<9, 1<<9))
	for checkpoint, calls := range map[int][][]any{
		inSort: {
			{"unique", x}, {"median", x}, {"nanmedian", x}, {"argsort", x}, {"argsort", x, -1, false, true}, {"mode", x},
			{"topk", x, length / 2}, {"multinomial", x, length / 2}, {"bipartite_match", matrix},
		},
		inSweep: {
			{"unique_consecutive", ids}, {"index_add", x, ids, x}, {"scatter", x, ids, x}, {"bincount", ids},
			{"kthvalue", x, length / 2}, {"logcumsumexp", x}, {"cummax", x}, {"randperm", length}, {"bernoulli", x},
			{"multinomial", x, 2}, {"cumsum", x}, {"histogram", x},
		},
	} {
		for _, call := range calls {
			name, _ := call[0].(string)
			_, err := optest.Run(&countdown{t.Context(), checkpoint}, name, call[1:]...)
			assert.ErrorIs(t, err, context.Canceled, name)
		}
	}
}
