//go:build paddle

package conformance_test

import (
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/core/train"
	"github.com/pir/pir/internal/files/npzfile"
	"github.com/pir/pir/internal/modeltest"
)

func trainInPaddle(t testing.TB, python string, args ...string) string {
	require.NotEmpty(t, python, "run this through make test-paddle")
	dir := t.TempDir()
	output, err := exec.CommandContext(t.Context(), python, append([]string{"paddle_training.py", dir}, args...)...).CombinedOutput()
	require.NoError(t, err, "%s", output)
	return dir
}

func readArrays(t testing.TB, dir, name string) arrays {
	read, err := npzfile.Read(os.DirFS(dir), name)
	require.NoError(t, err)
	return read
}

func TestPaddlesTrainingProgramsRunStepAfterStep(t *testing.T) {
	for _, version := range []string{"PIR_PADDLE3", "PIR_PADDLE2"} {
		dirs, err := filepath.Glob(filepath.Join(trainInPaddle(t, os.Getenv(version)), "*"))
		require.NoError(t, err)
		require.NotEmpty(t, dirs)
		for _, dir := range dirs {
			t.Run(version+"/"+filepath.Base(dir), func(t *testing.T) { followProgram(t, dir) })
		}
	}
}

func followProgram(t *testing.T, dir string) {
	model, err := core.Load(dir)
	require.NoError(t, err)
	all := slices.Collect(model.Body.Ops())
	loss := all[slices.IndexFunc(all, func(o *ir.Op) bool { return o.Name == "pd_op.mean" })].Result(0)
	s, batch := session(t, model, core.Options{Fetch: []string{model.Labels()[loss]}}), readArrays(t, dir, "inputs.npz")
	for step, want := range tensor.Values[float64](readArrays(t, dir, "losses.npz")["losses"]) {
		got, err := s.Run(t.Context(), batch)
		require.NoError(t, err)
		require.InDelta(t, want, tensor.Values[float64](got[0])[0], 1e-4, "step %d", step)
	}
	statistics := readArrays(t, dir, "state.npz")
	require.NotEmpty(t, statistics)
	for name, want := range statistics {
		require.InDeltaSlice(t, tensor.Values[float64](want), tensor.Values[float64](s.Parameters()[name]), 1e-4, name)
	}
}

// recognizerTrainer returns a trainer, the batch that Paddle has trained the same model on, and Paddle's record.
func recognizerTrainer(t testing.TB, flags ...string) (trainer *train.Trainer, batch, record arrays) {
	folder := modeltest.Shared(t, "../trained/PP-OCRv6_tiny_rec")
	dir := trainInPaddle(t, os.Getenv("PIR_PADDLE3"), append(flags, "--recognizer", folder)...)
	if slices.Contains(flags, "--float64") {
		folder = filepath.Join(dir, "model")
	}
	model, err := core.Load(folder)
	require.NoError(t, err)
	model, err = train.WithCTCLoss(model)
	require.NoError(t, err)
	trainer, err = train.New(model, train.Options{Rate: train.Constant(1e-4)})
	require.NoError(t, err)
	return trainer, readArrays(t, dir, "inputs.npz"), readArrays(t, dir, "losses.npz")
}

// TestPaddlesLossesAreFollowedOnARecognizerInFloat64 leaves out the rounding of float32, which decides the sign of a few
// gradients. Adam's first step moves each weight by the whole rate in that direction: see docs/training.md.
// A step takes seconds in float64, so this follows two, or twenty if PIR_PADDLE_ALL is set.
func TestPaddlesLossesAreFollowedOnARecognizerInFloat64(t *testing.T) {
	steps := "2"
	if os.Getenv("PIR_PADDLE_ALL") != "" {
		steps = "20"
	}
	trainer, batch, record := recognizerTrainer(t, "--float64", "--steps", steps)
	for step, want := range tensor.Values[float64](record["losses"]) {
		got, err := trainer.Step(t.Context(), batch)
		require.NoError(t, err)
		assert.InDelta(t, want, got, 1e-6, "step %d", step)
	}
}

// TestPaddlesFirstLossOnARecognizer fails if the classes' probabilities are summed more exactly than Paddle sums them.
func TestPaddlesFirstLossOnARecognizer(t *testing.T) {
	trainer, batch, record := recognizerTrainer(t, "--steps", "1")
	got, err := trainer.Step(t.Context(), batch)
	require.NoError(t, err)
	require.InDelta(t, tensor.Values[float64](record["losses"])[0], got, 3e-4)
}

// BenchmarkTrainingStep compares the fastest step of each.
func BenchmarkTrainingStep(b *testing.B) {
	trainer, batch, record := recognizerTrainer(b)
	fastest, paddle := math.Inf(1), slices.Min(tensor.Values[float64](record["seconds"]))
	for b.Loop() {
		start := time.Now()
		_, err := trainer.Step(b.Context(), batch)
		fastest = min(fastest, time.Since(start).Seconds())
		require.NoError(b, err)
	}
	b.ReportMetric(1000*fastest, "pir-ms")
	b.ReportMetric(1000*paddle, "paddle-ms")
	b.ReportMetric(paddle/fastest, "times-as-fast")
}
