package ranks_test

import (
	"context"
	"fmt"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pir/pir/core"
	"github.com/pir/pir/internal/driver"
	"github.com/pir/pir/internal/ranks"
	"github.com/pir/pir/internal/transporttest"
)

func TestTransport(t *testing.T) {
	for _, size := range []int{2, 4} {
		t.Run(fmt.Sprint(size, " ranks"), func(t *testing.T) {
			transporttest.Run(t, size, func(ctx context.Context, main func(context.Context, core.Rank) error) error {
				return core.RunRanks(ctx, size, main)
			})
		})
	}
}

func TestRunRefusesOddSizes(t *testing.T) {
	for _, size := range []int{-1, 0, ranks.MaxLocal + 1} {
		assert.ErrorContains(t, ranks.Run(t.Context(), size, nil), "want 1 to 1024")
	}
}

func TestAKilledRankEndsACollective(t *testing.T) {
	err := ranks.Run(t.Context(), 2, func(ctx context.Context, rank *ranks.Rank) error {
		if rank.ID() == 1 {
			runtime.Goexit()
		}
		return rank.Collect(ctx, &driver.Collective{Pattern: driver.AllGather, Group: rank.Everyone()})
	})
	assert.EqualError(t, err, "rank 1: its goroutine panicked or exited")
}

func TestARankDoesNotOutliveItsJob(t *testing.T) {
	var kept *ranks.Rank
	assert.NoError(t, ranks.Run(t.Context(), 1, func(_ context.Context, rank *ranks.Rank) error {
		kept = rank
		return nil
	}))
	assert.ErrorIs(t, kept.Send(0, 1, nil), ranks.ErrOver)
}
