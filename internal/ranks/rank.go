// Package ranks is what the ranks of a distributed job have in common on every transport, and the transport
// whose ranks are goroutines.
package ranks

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/pir/pir/internal/ctxlock"
	"github.com/pir/pir/internal/driver"
)

// ErrEnded is the error of waiting for a rank that has finished its work.
var ErrEnded = errors.New("has ended")

// ErrOver is the error of using a rank after its job.
var ErrOver = errors.New("the job is over")

// Failure is what ended a job.
type Failure struct {
	Rank int
	Err  error
}

func (f *Failure) Error() string { return fmt.Sprintf("rank %d: %v", f.Rank, f.Err) }

func (f *Failure) Unwrap() error { return f.Err }

// Interruption returns why a wait was cut short: the job's failure, or else the end of the caller's context.
func Interruption(ctx, job context.Context) error { return cmp.Or(context.Cause(job), ctx.Err()) }

// Rank is one rank of a job, for as long as its function runs. All its sessions share it.
type Rank struct {
	driver.Transport
	turn  ctxlock.Lock // keeps the ops of concurrent runs apart
	peers []peer
}

// Main is the work of one rank.
type Main func(ctx context.Context, rank *Rank) error

// Serve runs a rank's function. If that does not return nil, the job fails.
func Serve(ctx context.Context, transport driver.Transport, main Main) {
	err := errors.New("its goroutine panicked or exited")
	defer func() {
		if err != nil {
			transport.Fail(err)
		}
	}()
	rank := &Rank{Transport: transport, turn: ctxlock.New(), peers: make([]peer, transport.Size())}
	if err = main(ctx, rank); err == nil {
		err = rank.settle(ctx)
	}
}

// Everyone returns a new list of the job's ranks.
func (r *Rank) Everyone() []int {
	ids := make([]int, r.Size())
	for id := range ids {
		ids[id] = id
	}
	return ids
}

// First returns the rank as it would be if the job had only its first count ranks.
func (r *Rank) First(count int) *Rank {
	return &Rank{Transport: shrunk{r.Transport, count}, turn: r.turn, peers: r.peers}
}

type shrunk struct {
	driver.Transport
	size int
}

func (s shrunk) Size() int { return s.size }

// ID implements core.Rank.
func (r *Rank) ID() int { return r.Rank() }

// Handle is a rank as users hold it, in a core.Rank.
type Handle interface{ self() *Rank }

func (r *Rank) self() *Rank { return r }

// Of returns the rank behind a handle.
func Of(h Handle) *Rank { return h.self() }
