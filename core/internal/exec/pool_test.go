package exec

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core/internal/weights"
)

func budgeted(budget int64) *Executable {
	return New(Config{MemoryBudget: budget, Weights: new(weights.Store).NewSet(nil)})
}

func runOn(ctx context.Context, e *Executable) *run { return e.start(ctx, e.runPool) }

func idleBytes(e *Executable) (total int) {
	synctest.Wait()
	e.runPool.mu.Lock()
	defer e.runPool.mu.Unlock()
	for _, w := range e.runPool.idle {
		total += w.size()
	}
	return total
}

func TestRunsWaitForTheBudget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := budgeted(1000)
		first, second := runOn(t.Context(), e), runOn(t.Context(), e)
		require.ErrorIs(t, first.provide(demand{900, 101}, true), ErrOverBudget)
		require.NoError(t, first.provide(demand{arena: 640}, true))
		arena := &first.arena[0]

		impatient, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		require.ErrorIs(t, runOn(impatient, e).provide(demand{arena: 500}, true), context.DeadlineExceeded)

		done := make(chan error, 1)
		go func() { done <- second.provide(demand{arena: 500}, true) }()
		synctest.Wait()
		require.Empty(t, done)
		first.reset()
		require.NoError(t, <-done)
		require.Same(t, arena, &second.arena[0])
		require.Equal(t, 640, second.reserved)
	})
}

func TestARunThatHoldsMemoryNeverWaits(t *testing.T) {
	e := budgeted(1024)
	first, second := runOn(t.Context(), e), runOn(t.Context(), e)
	require.NoError(t, first.provide(demand{arena: 512}, false))
	require.NoError(t, second.provide(demand{arena: 512}, false))
	require.ErrorIs(t, first.provide(demand{arena: 640}, false), errRestart)
	first.reset()
	require.NoError(t, second.provide(demand{arena: 1000}, false))
	require.Len(t, second.arena, 1024)
	second.reset()
	require.NoError(t, first.provide(demand{arena: 64}, false))
	require.Equal(t, 1024, first.reserved, "it starts again with more than it lacked")
}

func TestARunWithEffectsReservesTheWholeBudget(t *testing.T) {
	e := budgeted(1024)
	e.hasEffects = true
	r := runOn(t.Context(), e)
	require.NoError(t, r.provide(demand{arena: 64}, false))
	require.Equal(t, 1024, r.reserved)
}

func TestIdleMemoryCountsTowardsTheBudget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := budgeted(1024)
		first, second := runOn(t.Context(), e), runOn(t.Context(), e)
		require.NoError(t, first.provide(demand{arena: 512}, true))
		require.NoError(t, second.provide(demand{arena: 512}, true))
		first.reset()
		second.reset()
		require.Equal(t, 1024, idleBytes(e))
		require.NoError(t, first.provide(demand{arena: 640}, true))
		require.Zero(t, idleBytes(e))
	})
}

func TestAnArenaIsKeptOnlyWhileRunsNeedIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := New(Config{})
		traffic := func(size int, lasting time.Duration) {
			for range lasting / time.Second {
				r := runOn(t.Context(), e)
				require.NoError(t, r.provide(demand{arena: size}, true))
				r.reset()
				time.Sleep(time.Second)
			}
		}
		traffic(1<<20, 3*idleLife)
		traffic(1<<10, idleLife/2)
		require.Equal(t, 1<<20, idleBytes(e))
		traffic(1<<10, idleLife)
		require.Equal(t, 1<<10, idleBytes(e))
		time.Sleep(idleLife)
		require.Zero(t, idleBytes(e))
	})
}

func TestWhatGrowsIsSeldomMadeAnew(t *testing.T) {
	r, made := runOn(t.Context(), New(Config{})), map[*byte]bool{}
	var state []byte
	for size := 256; size <= 1<<20; size += 256 {
		require.NoError(t, r.provide(demand{size, size}, false))
		next := r.allocate(size)
		r.release(state)
		state, made[&next[0]], made[&r.arena[0]] = next, true, true
		require.LessOrEqual(t, r.held+r.size(), 7*size)
	}
	require.Less(t, len(made), 200, "of 8,192")
}

func TestASlabThatAResultLiesInIsNotRecycled(t *testing.T) {
	r := runOn(t.Context(), New(Config{}))
	require.NoError(t, r.provide(demand{}, false))
	source := r.allocate(256)
	r.adoptResult(source[64:], [][]byte{source})
	r.release(source)
	require.NotSame(t, &source[0], &r.allocate(256)[0])
}
