package table_test

import (
	"context"
	"errors"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/table"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/ranks"
)

// counter returns a table whose rows count the pushes of tick.
func counter(t *testing.T, rows int) *table.Table {
	return sparse(t, table.SGD{Rate: 1}, tensor.Must(tensor.Zeros(tensor.Float32, rows, 2)))
}

func tick(ctx context.Context, client *table.Client, id, row int) error {
	return client.PushRows(ctx, id, []int{row}, pairs(-1, -1))
}

func count(s table.Snapshot, row int) int { return int(floats(s.Values["rows"])[2*row]) }

func TestAFlushFindsEveryPushAppliedOnce(t *testing.T) {
	const size, threads, pushes = 4, 3, 50
	counters := []*table.Table{counter(t, size), counter(t, size)}
	require.NoError(t, core.RunRanks(t.Context(), size, func(ctx context.Context, rank core.Rank) error {
		hosted := map[int]tables{0: {0: counters[0]}, 2: {1: counters[1]}}[rank.ID()]
		return table.Serve(ctx, rank, hosted, func(client *table.Client) error {
			var pushing sync.WaitGroup
			for range threads {
				pushing.Go(func() {
					for i := range 2 * pushes {
						assert.NoError(t, tick(ctx, client, i%2, rank.ID()))
					}
				})
			}
			pushing.Wait()
			assert.NoError(t, client.Flush(ctx))
			for _, c := range counters {
				assert.Equal(t, threads*pushes, count(c.Snapshot(), rank.ID()))
			}
			assert.NoError(t, client.Sync(ctx))
			for _, c := range counters {
				assert.EqualValues(t, size*threads*pushes, c.Snapshot().Version)
			}
			return nil
		})
	}))
}

func TestCancelledCallsNeitherLoseNorRepeatPushes(t *testing.T) {
	counted := counter(t, 2)
	require.NoError(t, serve(t.Context(), 2, tables{1: counted}, func(ctx context.Context, rank core.Rank, client *table.Client) error {
		sent := 0
		for range 200 {
			doomed, cancel := context.WithCancel(ctx)
			go cancel()
			if tick(doomed, client, 1, rank.ID()) == nil {
				sent++
			}
			_, _ = client.Pull(doomed, 1) // may leave its reply behind
			<-doomed.Done()
			assert.ErrorIs(t, tick(doomed, client, 1, rank.ID()), context.Canceled)
			assert.NoError(t, tick(ctx, client, 1, rank.ID()))
			sent++
			pulled, err := client.Pull(ctx, 1)
			if err != nil {
				return err
			}
			assert.Equal(t, sent, count(pulled, rank.ID()))
		}
		return nil
	}))
}

func TestServeNeedsARank(t *testing.T) {
	assert.ErrorContains(t, table.Serve(t.Context(), nil, nil, nil), "core.RunRanks")
}

func TestARankCanServeAgain(t *testing.T) {
	counted := counter(t, 1)
	require.NoError(t, core.RunRanks(t.Context(), 3, func(ctx context.Context, rank core.Rank) error {
		for host := range rank.Size() {
			err := table.Serve(ctx, rank, map[int]tables{host: {1: counted}}[rank.ID()], func(client *table.Client) error {
				assert.ErrorContains(t, table.Serve(ctx, rank, nil, nil), "serves tables already")
				return tick(ctx, client, 1, 0)
			})
			if err != nil {
				return err
			}
		}
		return nil
	}))
	assert.Equal(t, 9, count(counted.Snapshot(), 0))
}

func TestAFailureEndsEveryRank(t *testing.T) {
	failure := errors.New("out of data")
	for failing := range 3 {
		err := serve(t.Context(), 3, tables{1: counter(t, 1)}, func(ctx context.Context, rank core.Rank, client *table.Client) error {
			if rank.ID() == failing {
				return failure
			}
			for { // not even the context tells them
				if err := tick(context.WithoutCancel(ctx), client, 1, 0); err != nil {
					return err
				}
			}
		})
		assert.ErrorIs(t, err, failure)
	}
}

func TestRanksThatDisagree(t *testing.T) {
	idle := func(*table.Client) error { return nil }
	for want, main := range map[string]func(ctx context.Context, rank core.Rank) error{
		"table 1 lives on rank 0 and on rank 1": func(ctx context.Context, rank core.Rank) error {
			return table.Serve(ctx, rank, tables{1: counter(t, 1)}, idle)
		},
		"table 1 is neither from Dense nor from Sparse": func(ctx context.Context, rank core.Rank) error {
			return table.Serve(ctx, rank, tables{1: nil}, idle)
		},
		"rank 1 has ended": func(ctx context.Context, rank core.Rank) error {
			if rank.ID() == 1 {
				return nil
			}
			return table.Serve(ctx, rank, nil, idle)
		},
		"rank 0 has the end of Serve, and rank 1 has a collective": func(ctx context.Context, rank core.Rank) error {
			return table.Serve(ctx, rank, nil, func(*table.Client) error {
				if rank.ID() == 0 {
					return nil
				}
				return ranks.Of(rank).Barrier(ctx, "a collective")
			})
		},
		"rank 0 has the end of Serve, and rank 1 has Sync": func(ctx context.Context, rank core.Rank) error {
			return table.Serve(ctx, rank, nil, func(client *table.Client) error {
				if rank.ID() == 0 {
					return nil
				}
				return client.Sync(ctx)
			})
		},
	} {
		assert.ErrorContains(t, core.RunRanks(t.Context(), 2, main), want)
	}
}
