package table_test

import (
	"context"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/table"
	"github.com/pir/pir/core/tensor"
)

type (
	arrays = map[string]*tensor.Tensor
	tables = map[int]*table.Table
)

func vector(values ...float32) *tensor.Tensor { return tensor.Vector(values...) }

// pairs returns a matrix of two columns.
func pairs(values ...float32) *tensor.Tensor {
	return tensor.Must(tensor.New(values, len(values)/2, 2))
}

func floats(t *tensor.Tensor) []float32 { return tensor.Values[float32](t) }

func dense(t *testing.T, optimizer table.Optimizer, values arrays) *table.Table {
	made, err := table.Dense(values, optimizer)
	require.NoError(t, err)
	return made
}

func sparse(t *testing.T, optimizer table.Optimizer, rows *tensor.Tensor) *table.Table {
	made, err := table.Sparse("rows", rows, optimizer)
	require.NoError(t, err)
	return made
}

type work func(ctx context.Context, rank core.Rank, client *table.Client) error

// serve runs a job whose last rank hosts the tables.
func serve(ctx context.Context, size int, hosted tables, do work) error {
	return core.RunRanks(ctx, size, func(ctx context.Context, rank core.Rank) error {
		var own tables
		if rank.ID() == size-1 {
			own = hosted
		}
		return table.Serve(ctx, rank, own, func(client *table.Client) error { return do(ctx, rank, client) })
	})
}

// alone runs a job of one rank, in which a failed requirement ends the test.
func alone(t *testing.T, hosted tables, do func(client *table.Client)) {
	require.NoError(t, serve(t.Context(), 1, hosted, func(_ context.Context, _ core.Rank, client *table.Client) error {
		do(client)
		return nil
	}))
}

func TestOptimizersTakeTheStepsOfPaddle(t *testing.T) {
	// Paddle 3.2.2's optimizers gave these.
	for optimizer, want := range map[table.Optimizer][]float32{
		table.SGD{Rate: 0.1}:  {1.05, -2.675, 2.99999},
		table.Adam{Rate: 0.1}: {0.9669674, -1.8721018, 2.8680856},
		table.Adam{Rate: 0.5, Beta1: 0.5, Beta2: 0.75, Epsilon: 1e-3}: {0.85118586, -1.5462186, 2.9554935},
	} {
		made := dense(t, optimizer, arrays{"w": vector(1, -2, 3)})
		alone(t, tables{1: made}, func(client *table.Client) {
			for _, gradient := range []*tensor.Tensor{vector(0.5, -1, 0), vector(-2, -0.25, 1e-4), vector(1, 8, 0)} {
				require.NoError(t, client.Push(t.Context(), 1, arrays{"w": gradient}))
			}
		})
		assert.InDeltaSlice(t, want, floats(made.Snapshot().Values["w"]), 2e-6, "%+v", optimizer)
	}
}

func TestEachPartTakesItsOwnSteps(t *testing.T) {
	// Whatever the gradient's size, Adam's steps are the rate for as long as it stays the same.
	adam := table.Adam{Rate: 1}
	hosted := tables{1: dense(t, adam, arrays{"a": vector(0), "b": vector(0), "c": vector(7)}), 2: sparse(t, adam, pairs(0, 0, 0, 0, 7, 7))}
	alone(t, hosted, func(client *table.Client) {
		ctx := t.Context()
		require.NoError(t, client.Push(ctx, 1, arrays{"a": vector(3)}))
		require.NoError(t, client.Push(ctx, 1, arrays{"a": tensor.Vector(3.0), "b": vector(-5)}))
		pulled, err := client.Pull(ctx, 1)
		require.NoError(t, err)
		assert.Equal(t, table.Snapshot{Values: arrays{"a": vector(-2), "b": vector(1), "c": vector(7)}, Version: 2}, pulled)

		require.NoError(t, client.PushRows(ctx, 2, []int{0}, pairs(3, -3)))
		require.NoError(t, client.PushRows(ctx, 2, []int{1, 0, 1}, pairs(-1, 4, 3, -3, 3, -5)))
		rows, err := client.PullRows(ctx, 2, []int{2, 1, 0, 2})
		require.NoError(t, err)
		assert.Equal(t, pairs(7, 7, -1, 1, -2, 2, 7, 7), rows)
	})
}

func TestCallsWithNoRows(t *testing.T) {
	alone(t, tables{1: sparse(t, table.SGD{Rate: 1}, pairs(1, 2))}, func(client *table.Client) {
		require.NoError(t, client.PushRows(t.Context(), 1, nil, pairs()))
		rows, err := client.PullRows(t.Context(), 1, nil)
		require.NoError(t, err)
		assert.Equal(t, tensor.Shape{0, 2}, rows.Shape())
	})
}

func TestATableSharesNoMemory(t *testing.T) {
	initial, gradient := vector(1), vector(1)
	made := dense(t, table.SGD{Rate: 1}, arrays{"w": initial})
	alone(t, tables{1: made}, func(client *table.Client) {
		require.NoError(t, client.Push(t.Context(), 1, arrays{"w": gradient}))
		floats(gradient)[0] = 100
		pulled, err := client.Pull(t.Context(), 1)
		require.NoError(t, err)
		floats(pulled.Values["w"])[0], floats(made.Snapshot().Values["w"])[0] = 100, 100
	})
	assert.Equal(t, vector(0), made.Snapshot().Values["w"])
	assert.Equal(t, vector(1), initial)
}

func TestBadTablesAreRefused(t *testing.T) {
	good, failure := arrays{"w": vector(1)}, func(_ *table.Table, err error) error { return err }
	for want, err := range map[string]error{
		"needs an optimizer":          failure(table.Dense(good, nil)),
		"at least one parameter":      failure(table.Dense(nil, table.SGD{Rate: 1})),
		"learning rate is 0":          failure(table.Dense(good, table.SGD{})),
		"learning rate is NaN":        failure(table.Dense(good, table.Adam{Rate: math.NaN()})),
		"want betas from 0":           failure(table.Dense(good, table.Adam{Rate: 1, Beta2: 1})),
		"w is int64[1], want float32": failure(table.Dense(arrays{"w": tensor.Vector[int64](1)}, table.SGD{Rate: 1})),
		"w is <nil>":                  failure(table.Dense(arrays{"w": nil}, table.SGD{Rate: 1})),
		"want a matrix":               failure(table.Sparse("w", vector(1), table.SGD{Rate: 1})),
	} {
		assert.ErrorContains(t, err, want)
	}
}

func TestBadCallsChangeNothing(t *testing.T) {
	sgd := table.SGD{Rate: 1}
	hosted := tables{1: dense(t, sgd, arrays{"a": vector(1), "b": vector(1, 2)}), 2: sparse(t, sgd, pairs(1, 2))}
	var kept *table.Client
	alone(t, hosted, func(c *table.Client) {
		ctx, failure := t.Context(), func(_ any, err error) error { return err }
		for want, err := range map[string]error{
			"cannot push to table 3: no rank has it; the tables are [1 2]": c.Push(ctx, 3, nil),
			`no parameter c; it has ["a" "b"]`:                             c.Push(ctx, 1, arrays{"a": vector(1), "c": vector(1)}),
			"of b is float32[1], want floats of the shape [2]":             c.Push(ctx, 1, arrays{"a": vector(1), "b": vector(1)}),
			"of a is int32[1]":                             c.Push(ctx, 1, arrays{"a": tensor.Vector[int32](1)}),
			"it is sparse":                                 c.Push(ctx, 2, arrays{"rows": pairs(1, 1)}),
			"it is dense":                                  c.PushRows(ctx, 1, []int{0}, pairs(1, 1)),
			"rows has no row 1; it has 1":                  c.PushRows(ctx, 2, []int{0, 1}, pairs(1, 1, 1, 1)),
			"want floats of the shape [2, 2]":              c.PushRows(ctx, 2, []int{0, 0}, pairs(1, 1)),
			"cannot pull from table 2: rows has no row -1": failure(c.PullRows(ctx, 2, []int{-1})),
		} {
			assert.ErrorContains(t, err, want)
		}
		kept = c
	})
	assert.ErrorContains(t, kept.Push(t.Context(), 1, nil), "no longer served")
	assert.ErrorContains(t, kept.Flush(t.Context()), "no longer served")
	assert.Zero(t, hosted[1].Snapshot().Version+hosted[2].Snapshot().Version)
}
