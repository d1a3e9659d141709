package train_test

import (
	"maps"
	"math"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/core/train"
)

type arrays = map[string]*tensor.Tensor

// regression is a line through a batch norm in training mode and a dropout, with its squared errors and its prediction.
func regression(t *testing.T, dropout float64) *core.Model {
	m, err := core.NewModel()
	require.NoError(t, err)
	b := m.Builder()
	parameter := func(name string, value float32) *ir.Value { return m.AddParameter(name, tensor.Vector(value)) }
	x, target := b.Value("data", "x", []int{-1, 1}, tensor.Float32), b.Value("data", "target", []int{-1, 1}, tensor.Float32)
	y := b.Value("batch_norm_", x, parameter("mean", 0), parameter("variance", 1), parameter("w", 1), parameter("b", 0), ir.Named{"epsilon": 0})
	y = b.Value("dropout", y, nil, dropout)
	b.Op("fetch", b.Value("square", b.Value("subtract", y, target)), "errors", 0)
	b.Op("fetch", y, "y", 1)
	require.NoError(t, b.Err())
	return m
}

func column(values ...float32) *tensor.Tensor { return tensor.Must(tensor.New(values, len(values), 1)) }

// batch is normalized to -1 and 1, so the gradients of w and b are 2(w - 4) and 2(b - 4) at first.
var batch = arrays{"x": column(1, 3, 1, 3), "target": column(0, 8, 0, 8)}

func newTrainer(t *testing.T, m *core.Model, options train.Options) *train.Trainer {
	trainer, err := train.New(m, options)
	require.NoError(t, err)
	return trainer
}

func take(t *testing.T, trainer *train.Trainer, steps int) (loss float64) {
	for range steps {
		var err error
		loss, err = trainer.Step(t.Context(), batch)
		require.NoError(t, err)
	}
	return loss
}

func TestOneStep(t *testing.T) {
	for name, c := range map[string]struct {
		options train.Options
		w, b    float64
	}{
		"descent":       {train.Options{Optimizer: train.SGD{}}, 1.6, 0.8},
		"weight decay":  {train.Options{Optimizer: train.SGD{WeightDecay: 1}}, 1.5, 0.8},
		"Nesterov":      {train.Options{Optimizer: train.SGD{Momentum: 0.5, Nesterov: true}}, 1.9, 1.2},
		"clipped norm":  {train.Options{Optimizer: train.SGD{}, ClipNorm: 5}, 1.3, 0.4},
		"clipped value": {train.Options{Optimizer: train.SGD{}, ClipValue: 7}, 1.6, 0.7},
		"Adam":          {train.Options{}, 1.1, 0.1},
		"AdamW":         {train.Options{Optimizer: train.Adam{WeightDecay: 0.5}}, 1.05, 0.1},
		"only b":        {train.Options{Parameters: []string{"b"}}, 1, 0.1},
	} {
		m := regression(t, 0)
		c.options.Rate = train.Constant(0.1)
		trainer := newTrainer(t, m, c.options)
		assert.InDelta(t, 25, take(t, trainer, 1), 1e-5, name)
		maps.Copy(m.Params, trainer.Parameters())
		for parameter, want := range map[string]float64{"w": c.w, "b": c.b, "mean": 0.2} {
			assert.InDelta(t, want, tensor.Values[float64](m.Params[parameter])[0], 1e-5, "%s: %s", name, parameter)
		}
		assert.Len(t, m.Params, 4)
	}
}

func TestACheckpointResumesToTheBit(t *testing.T) {
	options, path := train.Options{Rate: train.Warmup(2, train.Cosine(0.1, 8))}, filepath.Join(t.TempDir(), "checkpoint.npz")
	whole, resumed := newTrainer(t, regression(t, 0.3), options), newTrainer(t, regression(t, 0.3), options)
	take(t, whole, 4)
	require.NoError(t, whole.Save(path))
	require.NoError(t, resumed.Restore(path))
	require.Equal(t, 4, resumed.Steps())
	require.InDelta(t, take(t, whole, 5), take(t, resumed, 5), 0)
	require.Equal(t, whole.Parameters(), resumed.Parameters())

	options.Optimizer = train.SGD{}
	require.ErrorContains(t, newTrainer(t, regression(t, 0), options).Restore(path), "lacks b@velocity")
	options.Optimizer, options.Parameters = nil, []string{"w"}
	require.ErrorContains(t, newTrainer(t, regression(t, 0), options).Restore(path), "another model, optimizer or choice")
}

func TestABatchThatIsNotFiniteChangesNothing(t *testing.T) {
	trainer := newTrainer(t, regression(t, 0), train.Options{Rate: train.Constant(0.1)})
	before := trainer.Parameters()
	_, err := trainer.Step(t.Context(), arrays{"x": column(1, float32(math.NaN())), "target": column(0, 8)})
	require.ErrorIs(t, err, core.ErrNotFinite)
	require.Equal(t, before, trainer.Parameters())
	require.Zero(t, trainer.Steps())
}

func TestBadOptionsAreNamed(t *testing.T) {
	rate := train.Constant(1)
	for want, options := range map[string]train.Options{
		"no Rate":         {},
		`"cost" is not`:   {Rate: rate, Loss: "cost"},
		"a parameter v":   {Rate: rate, Parameters: []string{"v"}},
		"ClipNorm is -1":  {Rate: rate, ClipNorm: -1},
		"between 0 and 1": {Rate: rate, Optimizer: train.Adam{Beta1: 1}},
	} {
		_, err := train.New(regression(t, 0), options)
		assert.ErrorContains(t, err, want)
	}
}

func TestSchedules(t *testing.T) {
	schedule := train.Warmup(3, train.Cosine(8, 2))
	for step, want := range []float64{2, 4, 6, 8, 4, 0, 0} {
		assert.InDelta(t, want, schedule(step), 1e-12, "step %d", step)
	}
}
