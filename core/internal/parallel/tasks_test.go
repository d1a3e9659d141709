package parallel_test

import (
	"errors"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core/internal/parallel"
)

func TestTasksDoEachOnce(t *testing.T) {
	for _, threads := range []int{1, 4} {
		for _, count := range []int{0, 1, 100} {
			done, firsts := make([]atomic.Int32, count), 0
			require.NoError(t, parallel.Tasks(t.Context(), threads, count, func() { firsts++ }, func(task int) error {
				done[task].Add(1)
				return nil
			}))
			assert.Equal(t, 1, firsts)
			for i := range done {
				assert.EqualValues(t, 1, done[i].Load())
			}
		}
	}
}

func TestTasksStopAtAFailure(t *testing.T) {
	broken := errors.New("broken")
	var started atomic.Int32
	assert.Equal(t, broken, parallel.Tasks(t.Context(), 4, 1000, nil, func(int) error {
		started.Add(1)
		return broken
	}))
	assert.LessOrEqual(t, started.Load(), int32(4))
	assert.PanicsWithValue(t, "bug", func() { _ = parallel.Tasks(t.Context(), 4, 10, nil, func(int) error { panic("bug") }) })
}
