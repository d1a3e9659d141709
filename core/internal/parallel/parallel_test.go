package parallel

import (
	"context"
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func withCores(t *testing.T, cores int) {
	t.Helper()
	before := runtime.GOMAXPROCS(cores)
	t.Cleanup(func() { runtime.GOMAXPROCS(before) })
}

// checkRun counts without atomics, so that the race detector sees two parts that share a worker number.
func checkRun(t *testing.T, threads, parts int, inside func()) {
	t.Helper()
	runs, perWorker := make([]int, parts), make([]int, threads)
	assert.NoError(t, Run(t.Context(), threads, parts, Func(func(worker, part int) {
		runs[part]++
		perWorker[worker]++
		inside()
	})))
	for part, n := range runs {
		assert.Equal(t, 1, n, "runs of part %d", part)
	}
}

func checkEachPartRunsOnce(t *testing.T) {
	for round := range 1000 {
		checkRun(t, 1+round%6, round%23, func() {})
	}
}

func TestEachPartRunsOnceOnOneCore(t *testing.T) {
	withCores(t, 1)
	checkEachPartRunsOnce(t)
}

func TestCancellationStopsAtTheNextPart(t *testing.T) {
	for threads := 1; threads <= 2; threads++ {
		ctx, cancel := context.WithCancel(t.Context())
		var started atomic.Int32
		err := Run(ctx, threads, 1000, Func(func(_, _ int) {
			cancel()
			started.Add(1)
		}))
		require.ErrorIs(t, err, context.Canceled)
		require.LessOrEqual(t, int(started.Load()), threads)
	}
}
