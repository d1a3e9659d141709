package table_test

import (
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core/table"
)

var update = flag.Bool("update", false, "write the stored checkpoints that are missing")

// trainee is a kind of table, with a push that depends on the step.
type trainee struct {
	fresh func(t *testing.T) *table.Table
	push  func(t *testing.T, client *table.Client, step int) error
}

func denseTrainee(optimizer table.Optimizer) trainee {
	return trainee{
		func(t *testing.T) *table.Table {
			return dense(t, optimizer, arrays{"w": pairs(1, 2, 3, 4), "b": vector(5, 6)})
		},
		func(t *testing.T, client *table.Client, step int) error {
			x := float32(step)
			return client.Push(t.Context(), 1, arrays{"w": pairs(x, -x*x, 1, 0), "b": vector(3-x, 0.5)})
		},
	}
}

var trainees = map[string]trainee{
	"sgd":  denseTrainee(table.SGD{Rate: 0.125}),
	"adam": denseTrainee(table.Adam{Rate: 0.125}),
	"sparse": {
		func(t *testing.T) *table.Table { return sparse(t, table.Adam{Rate: 0.125}, pairs(1, 2, 3, 4, 5, 6)) },
		func(t *testing.T, client *table.Client, step int) error {
			return client.PushRows(t.Context(), 1, []int{step % 2}, pairs(float32(step), -1))
		},
	},
}

func (tr trainee) train(t *testing.T, trained *table.Table, from, to int) *table.Table {
	alone(t, tables{1: trained}, func(client *table.Client) {
		for step := from; step < to; step++ {
			require.NoError(t, tr.push(t, client, step))
		}
	})
	return trained
}

func TestResumedTrainingHasTheSameBits(t *testing.T) {
	for name, tr := range trainees {
		path, resumed := filepath.Join(t.TempDir(), "table.pdiparams"), tr.fresh(t)
		require.NoError(t, tr.train(t, tr.fresh(t), 0, 3).Save(path))
		require.NoError(t, resumed.Resume(path))
		assert.Equal(t, tr.train(t, tr.fresh(t), 0, 6).Snapshot(), tr.train(t, resumed, 3, 6).Snapshot(), name)
	}
}

// The stored files are never written again: a new format gets new ones beside them.
func TestStoredCheckpointsStillResume(t *testing.T) {
	for name, tr := range trainees {
		path, resumed := filepath.Join("testdata", name+".v1.pdiparams"), tr.fresh(t)
		if _, err := os.Stat(path); err != nil && *update {
			require.NoError(t, tr.train(t, tr.fresh(t), 0, 3).Save(path))
		}
		require.NoError(t, resumed.Resume(path))
		want, got := tr.train(t, tr.fresh(t), 0, 6).Snapshot(), tr.train(t, resumed, 3, 6).Snapshot()
		assert.Equal(t, want.Version, got.Version, name)
		for parameter, values := range want.Values { // some machines fuse a multiplication and an addition
			assert.InDeltaSlice(t, floats(values), floats(got.Values[parameter]), 1e-6, name)
		}
	}
}

func TestAWrongCheckpointChangesNothing(t *testing.T) {
	saved, err := os.ReadFile("testdata/adam.v1.pdiparams")
	require.NoError(t, err)
	refuse := func(into *table.Table, data []byte) error {
		before := into.Snapshot()
		err := into.ResumeFS(fstest.MapFS{"t.pdiparams": {Data: data}}, "t.pdiparams")
		assert.Equal(t, before, into.Snapshot())
		return err
	}
	for size := range saved {
		require.Error(t, refuse(trainees["adam"].fresh(t), saved[:size]))
	}
	renamed := dense(t, table.Adam{Rate: 1}, arrays{"x": pairs(1, 2, 3, 4), "a": vector(5, 6)})
	assert.ErrorContains(t, refuse(renamed, saved), `it holds "pir table 1\nb\nw", want "pir table 1\na\nx"`)
	assert.ErrorContains(t, refuse(trainees["sgd"].fresh(t), saved), "a table with table.SGD from t.pdiparams: parameter b_steps")
	assert.ErrorContains(t, refuse(trainees["sparse"].fresh(t), saved), "parameter rows: the file has")
	assert.ErrorIs(t, renamed.Resume("testdata/absent.pdiparams"), fs.ErrNotExist)
}
