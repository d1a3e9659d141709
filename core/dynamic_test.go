package core_test

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/modeltest/randmodel"
)

// selecting returns a model that picks, for each of 0, 1, ... count-1, the elements of its input that are greater,
// and joins them at the end. Each pick ends a plan, and its result outlives all the later ones.
func selecting(t *testing.T, count int) *core.Model {
	model, err := core.NewModel()
	require.NoError(t, err)
	g := randmodel.NewGraph(model, 0)
	x := g.Value("data", "x", []int{tensor.Unknown}, tensor.Float32)
	picks := make([]*ir.Value, count)
	for i := range picks {
		picks[i] = g.Value("masked_select", x, g.Value("greater_than", x, g.Value("full", []int{1}, i, tensor.Float32)))
	}
	g.Fetch(g.Value("concat", picks, 0))
	require.NoError(t, g.Err())
	return model
}

func TestLaterPlansSeeTheSizesOfThisRun(t *testing.T) {
	session := open(t, selecting(t, 3), core.Options{})
	for range 2 { // the second time, each plan is found ready
		assert.Equal(t, []float32{1, 3, 3, 3}, first(t, session, feeds{"x": tensor.Vector[float32](1, 3)}))
		assert.Equal(t, []float32{3, 3, 3}, first(t, session, feeds{"x": tensor.Vector[float32](0, 3)}))
		assert.Equal(t, []float32{2, 3, 2, 3, 3}, first(t, session, feeds{"x": tensor.Vector[float32](2, 3)}))
	}
}

func TestAChainOfPlansTakesLinearMemory(t *testing.T) {
	allocated := func(count int) uint64 {
		session := open(t, selecting(t, count), core.Options{Unoptimized: true})
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		first(t, session, feeds{"x": tensor.Vector[float32](1, 3)})
		runtime.ReadMemStats(&after)
		return after.TotalAlloc - before.TotalAlloc
	}
	assert.Less(t, allocated(500), 15*allocated(50))
}
