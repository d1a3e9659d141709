// Package mpi runs a distributed job across processes and machines, on Open MPI, under mpirun or srun.
// It loads the library at run time and needs no cgo; the build tag nompi leaves that out.
package mpi

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/pir/pir/core"
	"github.com/pir/pir/internal/ranks"
)

// World is this process's place among those that the launcher started. Without a launcher it is the only one.
type World struct {
	link *link
	// finalize ends MPI on the thread that started it, as the standard asks.
	finalize func()

	mu   sync.Mutex // held during a job
	jobs int
	// deserted is set once some rank has closed its world, after which no job can run.
	deserted, closed bool
}

var opened atomic.Bool

// Open starts MPI, which a process can do only once. Every rank must call it, and [World.Close] before it exits.
// It fails if a launcher has started another number of processes than Open MPI finds.
func Open() (*World, error) {
	library, err := load()
	if err != nil {
		return nil, err
	}
	if opened.Swap(true) {
		return nil, errors.New("MPI has been opened already, and a process can do that only once")
	}
	w := &World{link: &link{library: library}}
	started, stop, stopped := make(chan error), make(chan struct{}), make(chan struct{})
	go func() {
		runtime.LockOSThread()
		defer close(stopped)
		err := w.link.start()
		if started <- err; err == nil {
			<-stop
		}
		library.call("MPI_Finalize")
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	w.finalize = func() { close(stop); <-stopped }
	return w, nil
}

// ID returns this process's rank, from 0 to Size - 1.
func (w *World) ID() int { return w.link.rank }

// Size returns the number of ranks.
func (w *World) Size() int { return w.link.size }

// Run is [core.RunRanks] with a process for each rank: it calls main for this one, and returns when all have returned.
// If any fails, all get its error. If some rank has not returned 5 seconds after that, the processes are killed.
// Every rank must call Run as often as the others.
func (w *World) Run(ctx context.Context, main func(ctx context.Context, rank core.Rank) error) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed || w.deserted {
		return errClosed
	}
	j := w.nextJob()
	err := j.run(ctx, func(ctx context.Context, rank *ranks.Rank) error { return main(ctx, rank) })
	w.deserted = j.deserted
	return err
}

var errClosed = errors.New("MPI has been closed")

func (w *World) nextJob() *job {
	w.jobs++
	return newJob(w.link, w.jobs)
}

// Close ends MPI, once every rank has called it. A rank that calls [World.Run] in its place gets an error.
func (w *World) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return nil
	}
	if w.closed = true; !w.deserted {
		w.nextJob().desert()
	}
	w.finalize()
	return nil
}
