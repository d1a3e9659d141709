// Package parallel spreads a step's work over the processor's cores, with one pool of workers for the whole process.
package parallel

import (
	"context"
	"runtime"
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
//
// Run may be called from many goroutines at once, and from a part: it takes only workers that are free.
// It allocates nothing.
func Run(ctx context.Context, threads, parts int, job Job) error {
	if threads > 1 && parts > 1 {
		cores, others := runtime.GOMAXPROCS(0), int(callers.Add(1))-1
		defer callers.Add(-1)
		// Each of the other callers keeps a core busy.
		if size := min(threads, parts, cores-others); size > 1 {
			runInTeam(ctx, cores-1, size, parts, job)
			return Checkpoint(ctx)
		}
	}
	for part := 0; part < parts && Checkpoint(ctx) == nil; part++ {
		job.Do(0, part)
	}
	return Checkpoint(ctx)
}

// Checkpoint is where long work learns that it has been cancelled.
func Checkpoint(ctx context.Context) error {
	yield()
	return ctx.Err()
}
