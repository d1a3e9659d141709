package ranks

import (
	"context"
	"errors"

	"golang.org/x/sync/semaphore"
)

// Turn is a mutex that a caller stops waiting for when its context ends.
type Turn struct{ held *semaphore.Weighted }

// NewTurn returns one that is free.
func NewTurn() Turn { return Turn{semaphore.NewWeighted(1)} }

// Do calls do while it holds the turn. If the context ends first it returns the job's failure, if that is the cause,
// or else the context's error.
func (t Turn) Do(ctx context.Context, do func() error) error {
	if err := t.held.Acquire(ctx, 1); err != nil {
		if failure, ok := errors.AsType[*Failure](context.Cause(ctx)); ok {
			return failure
		}
		return err
	}
	defer t.held.Release(1)
	return do()
}
