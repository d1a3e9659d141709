package ctxlock_test

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/internal/ctxlock"
)

func TestACallerStopsWaitingWhenItsContextEnds(t *testing.T) {
	lock, cause := ctxlock.New(), errors.New("out of paper")
	ctx, cancel := context.WithCancelCause(t.Context())
	err := lock.Do(ctx, func() error {
		go cancel(cause)
		return lock.Do(ctx, nil)
	})
	require.ErrorIs(t, err, context.Canceled)
	require.ErrorIs(t, err, cause)
	require.Error(t, lock.Do(ctx, nil), "though the lock is free")
	require.NoError(t, lock.Do(t.Context(), func() error { return nil }))
}
