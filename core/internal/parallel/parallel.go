// Package parallel spreads a step's work over the processor's cores.
package parallel

import (
	"context"
	"sync"
	"sync/atomic"
)

// Job is work in numbered parts that may run in any order, side by side.
type Job interface {
	// Do runs one part. No two parts run at once with the same worker number, which is below the thread count.
	Do(worker, part int)
}

// Func makes a Job of a function.
type Func func(worker, part int)

// Do implements [Job].
func (f Func) Do(worker, part int) { f(worker, part) }

// Run does every part of a job on at most threads threads, the caller's among them. Between parts it passes
// a checkpoint, so a part should take no more than a few milliseconds. A part's panic reaches the caller.
func Run(ctx context.Context, threads, parts int, job Job) error {
	var next atomic.Int64
	work := func(worker int) {
		for part := int(next.Add(1)) - 1; part < parts && Checkpoint(ctx) == nil; part = int(next.Add(1)) - 1 {
			job.Do(worker, part)
		}
	}
	var helpers sync.WaitGroup
	for worker := 1; worker < min(threads, parts); worker++ {
		helpers.Go(func() { work(worker) })
	}
	work(0)
	helpers.Wait()
	return Checkpoint(ctx)
}

// Checkpoint is where long work learns that it has been cancelled.
func Checkpoint(ctx context.Context) error { return ctx.Err() }
