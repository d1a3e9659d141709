package parallel

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

// Tasks does numbered tasks, each as long as a model's run, on at most threads threads, and stops at the first that fails.
// Unless first is nil, the caller's thread calls that before it joins in. A panic reaches the caller.
//
// The threads count as busy only while there are tasks, so a [Run] within first gets each core that falls idle.
func Tasks(ctx context.Context, threads, count int, first func(), do func(task int) error) error {
	var next atomic.Int64
	var failure atomic.Pointer[error]
	var panicked atomic.Pointer[any]
	work := func() {
		for task := int(next.Add(1)) - 1; task < count && failure.Load() == nil && Checkpoint(ctx) == nil; task = int(next.Add(1)) - 1 {
			if err := do(task); err != nil {
				failure.CompareAndSwap(nil, &err)
			}
		}
	}
	busy := func(work func()) {
		callers.Add(1)
		defer callers.Add(-1)
		work()
	}
	var helpers sync.WaitGroup
	if first == nil {
		threads = min(threads, count)
	}
	for range min(threads, runtime.GOMAXPROCS(0)) - 1 {
		helpers.Go(func() {
			defer func() {
				if value := recover(); value != nil {
					panicked.Store(&value)
				}
			}()
			busy(work)
		})
	}
	func() {
		defer helpers.Wait()
		if first != nil {
			first()
		}
		if threads > 1 {
			busy(work)
		} else {
			work()
		}
	}()
	if value := panicked.Load(); value != nil {
		panic(*value)
	}
	if err := failure.Load(); err != nil {
		return *err
	}
	return Checkpoint(ctx)
}
