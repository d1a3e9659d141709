// WebAssembly has one thread, and so never forms a team.

//go:build !wasm

package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core/internal/abort"
)

func TestEachPartRunsOnceOnFourCores(t *testing.T) {
	withCores(t, 4)
	checkEachPartRunsOnce(t)
}

func TestConcurrentAndNestedCallers(t *testing.T) {
	withCores(t, 8)
	var group sync.WaitGroup
	for range 3 {
		group.Go(func() {
			for range 50 {
				checkRun(t, 3, 5, func() { checkRun(t, 4, 7, runtime.Gosched) })
			}
		})
	}
	group.Wait()
}

// onWorker returns a job in which the caller waits until a worker has started on do.
func onWorker(do func()) Job {
	started := make(chan struct{})
	announce := sync.OnceFunc(func() { close(started) })
	return Func(func(worker, _ int) {
		if worker == 0 {
			<-started
			return
		}
		announce()
		do()
	})
}

func TestWorkersSleepAndWake(t *testing.T) {
	withCores(t, 2)
	for range 3 {
		finished := false
		require.NoError(t, Run(t.Context(), 2, 2, onWorker(func() {
			time.Sleep(10 * spinTime)
			finished = true
		})))
		require.True(t, finished)
		for _, w := range growPool(1) {
			require.Eventually(t, func() bool { return w.mailbox.Load() == asleep }, time.Minute, time.Millisecond)
		}
	}
}

func TestPanicReachesTheCaller(t *testing.T) {
	withCores(t, 2)
	for parts, job := range map[int]Job{2: onWorker(func() { panic("no luck") }), 100: Func(func(_, _ int) { panic("no luck") })} {
		err := abort.Guard(func() error { return Run(t.Context(), 2, parts, job) })
		require.ErrorContains(t, err, "internal error: no luck")
		require.Regexp(t, `(?s)panic\(.*team_test.go`, err.Error(), "the stack is that of the part")
	}
	checkRun(t, 2, 10, func() {})
}

// BenchmarkHandOff times a run in which both threads must take part.
func BenchmarkHandOff(b *testing.B) {
	if runtime.GOMAXPROCS(0) < 2 {
		b.Skip("needs two cores")
	}
	var arrived atomic.Int32
	job := Func(func(_, _ int) {
		for arrived.Add(1); arrived.Load()%2 != 0; {
			continue
		}
	})
	b.ReportAllocs()
	for b.Loop() {
		_ = Run(b.Context(), 2, 2, job)
	}
}
