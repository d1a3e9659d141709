package core

import (
	"context"
	"errors"

	"github.com/pir/pir/internal/ranks"
)

// Rank is one of the participants in a distributed job. [RunRanks] makes them in this process, and the package
// native/mpi across processes. A session becomes part of the job through [Options.Rank].
type Rank interface {
	// ID is the rank's number, from 0 to Size - 1.
	ID() int
	// Size is the number of ranks in the job.
	Size() int
	// Internal is for this module alone.
	Internal() *ranks.Rank
}

// RunRanks runs a job of size ranks in this process: it calls main for each, on a goroutine of its own, and waits for all.
// The first to return an error ends the others' contexts, and that error, with its rank's number, is the result.
func RunRanks(ctx context.Context, size int, main func(ctx context.Context, rank Rank) error) error {
	return ranks.Run(ctx, size, func(ctx context.Context, rank *ranks.Rank) error { return main(ctx, rank) })
}

// member returns the session's place in its job, or nil if it has none.
func (o *Options) member() (*ranks.Member, error) {
	switch {
	case o.Rank != nil:
		return ranks.NewMember(o.Rank.Internal(), o.Rings)
	case len(o.Rings) > 0:
		return nil, errors.New("the options have rings and no rank")
	}
	return nil, nil
}
