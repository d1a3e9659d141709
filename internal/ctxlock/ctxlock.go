// Package ctxlock has a mutex that a caller stops waiting for when its context ends.
package ctxlock

import (
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/semaphore"
)

// Lock gives its callers turns, in the order in which they came. A copy is the same lock.
type Lock struct{ held *semaphore.Weighted }

// New returns one that is free.
func New() Lock { return Lock{semaphore.NewWeighted(1)} }

// Do calls do while it holds the lock, unless the context has ended first. The error is then the context's, with its cause.
func (l Lock) Do(ctx context.Context, do func() error) error {
	if err := l.held.Acquire(ctx, 1); err != nil {
		if cause := context.Cause(ctx); !errors.Is(cause, err) {
			return fmt.Errorf("%w: %w", err, cause)
		}
		return context.Cause(ctx)
	}
	defer l.held.Release(1)
	return do()
}
