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
	"github.com/pir/pir/internal/ranks/transporttest"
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

func TestRanksThatWaitInACircleAreTold(t *testing.T) {
	// Rank 0 waits for the circle, and is no part of it.
	awaited := []int{2, 3, 1, 2}
	err := ranks.Run(t.Context(), len(awaited), func(ctx context.Context, rank *ranks.Rank) error {
		_, _, err := rank.Take(ctx, awaited[rank.ID()], ranks.Intent{Op: "receive"}, false)
		return err
	})
	assert.ErrorIs(t, err, ranks.ErrDisagree)
	assert.ErrorContains(t, err, "each of the ranks [1 3 2] waits for the next")
}

func TestRanksThatAreBothTooFarAheadAreTold(t *testing.T) {
	err := ranks.Run(t.Context(), 2, func(ctx context.Context, rank *ranks.Rank) error {
		for {
			if err := rank.Give(ctx, 1-rank.ID(), &ranks.Intent{Op: "send"}, nil); err != nil {
				return err
			}
		}
	})
	assert.ErrorContains(t, err, "each of the ranks [0 1] waits for the next")
}

// All ranks but one wait for their neighbours at any time, and that one keeps changing.
func TestATokenThatGoesRoundIsNoCircle(t *testing.T) {
	const size, laps = 3, 2000
	assert.NoError(t, ranks.Run(t.Context(), size, func(ctx context.Context, rank *ranks.Rank) (err error) {
		for turn := 0; turn < size*laps && err == nil; turn++ {
			switch giver, taker := turn%size, (turn+1)%size; rank.ID() {
			case giver:
				err = rank.Give(ctx, taker, &ranks.Intent{}, nil)
			case taker:
				_, _, err = rank.Take(ctx, giver, ranks.Intent{}, false)
			}
		}
		return err
	}))
}
