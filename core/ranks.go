package core

import (
	"context"
	"errors"

	"github.com/pir/pir/core/op"
	"github.com/pir/pir/internal/ranks"
)

// Rank is one of the participants in a distributed job. [RunRanks] makes them in this process, and the package
// native/mpi across processes. A session becomes part of the job through [Options.Rank].
type Rank interface {
	// ID is the rank's number, from 0 to Size - 1.
	ID() int
	// Size is the number of ranks in the job.
	Size() int
	rankHandle
}

type rankHandle = ranks.Handle

// RunRanks runs a job of size ranks in this process: it calls main for each, on a goroutine of its own, and waits for all.
// The first to return an error ends the others' contexts, and that error, with its rank's number, is the result.
func RunRanks(ctx context.Context, size int, main func(ctx context.Context, rank Rank) error) error {
	return ranks.Run(ctx, size, func(ctx context.Context, rank *ranks.Rank) error { return main(ctx, rank) })
}

// membership is a session's place in its job. The zero value is that of a session without a rank.
type membership struct {
	*ranks.Member
	communicates bool
}

func (o *Options) membership(model *Model) (m membership, err error) {
	if o.Rank == nil {
		if len(o.Rings) > 0 {
			err = errors.New("the options have rings and no rank")
		}
		return m, err
	}
	for step := range model.Body.Walk() {
		m.communicates = m.communicates || model.Registry.Lookup(step.Name).Traits.Has(op.Communicates)
	}
	m.Member, err = ranks.NewMember(ranks.Of(o.Rank), o.Rings)
	return m, err
}

func (m membership) attach(ctx context.Context) context.Context {
	if m.Member == nil {
		return ctx
	}
	return m.Attach(ctx)
}

// fail ends the job over a run that stopped half-way: the rank's next op would meet the wrong one of the others.
func (m membership) fail(err error) error {
	if m.communicates {
		m.Fail(err)
	}
	return err
}
