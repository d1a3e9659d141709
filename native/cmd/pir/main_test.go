package main

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core/tensor"
)

const (
	sampleModel  = "../../../examples/sample/reader"
	sampleInputs = sampleModel + "/inputs.npz"
)

// invoke runs the command line, and returns its exit status, stdout and stderr.
func invoke(t *testing.T, args ...string) (status int, out, log string) {
	var stdout, stderr bytes.Buffer
	status = execute(&console{ctx: t.Context(), out: &stdout, log: &stderr}, args)
	return status, stdout.String(), stderr.String()
}

func succeed(t *testing.T, args ...string) string {
	t.Helper()
	status, out, log := invoke(t, args...)
	require.Equal(t, done, status, log)
	return out
}

func decoded[T any](t *testing.T, args ...string) (report T) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(succeed(t, append(args, "--json")...)), &report))
	return report
}

func saveArray(t *testing.T, name string, array *tensor.Tensor) string {
	var archive bytes.Buffer
	require.NoError(t, tensor.WriteNPZ(&archive, []string{name}, []*tensor.Tensor{array}))
	path := filepath.Join(t.TempDir(), "in.npz")
	require.NoError(t, os.WriteFile(path, archive.Bytes(), 0o666))
	return path
}

func copySample(t *testing.T) string {
	dir := filepath.Join(t.TempDir(), "modèle one")
	require.NoError(t, os.CopyFS(dir, os.DirFS(sampleModel)))
	return dir
}

func TestRunWritesWhatCheckAccepts(t *testing.T) {
	dir := copySample(t)
	out := succeed(t, "run", dir, "--inputs", sampleInputs, "--output", filepath.Join(dir, "expected.npz"))
	require.Contains(t, out, "float32[")
	require.Contains(t, succeed(t, "check", dir, "--rtol=0", "--atol=0"), "1 passed, 0 failed")
}

func TestCheckFailsOnOtherValues(t *testing.T) {
	dir := copySample(t)
	require.NoError(t, os.Rename(saveArray(t, "0", tensor.Vector[float32](1)), filepath.Join(dir, "expected.npz")))
	status, out, _ := invoke(t, "check", dir)
	require.Equal(t, failed, status)
	require.Contains(t, out, "want float32[1]")
}

func TestCheckFollowsALinkToACase(t *testing.T) {
	dir := t.TempDir()
	if err := os.Symlink(copySample(t), filepath.Join(dir, "linked")); err != nil {
		t.Skip("this user cannot make links:", err)
	}
	require.Contains(t, succeed(t, "check", dir), "1 passed")
}

func TestCheckReadsAnArchive(t *testing.T) {
	require.Contains(t, succeed(t, "check", "../../../internal/conformance/testdata/ops-pir33.zip"), " passed, 0 failed")
}

func TestRunTakesFloat64AndFetchesAnyValue(t *testing.T) {
	inputs := saveArray(t, "x", tensor.Must(tensor.Zeros(tensor.Float64, 1, 3, 32, 8)))
	reports := decoded[[]outputReport](t, "run", sampleModel, "--inputs", inputs, "--fetch", "x")
	require.Equal(t, []outputReport{{"x", "float32", []int{1, 3, 32, 8}, strings.Fields(strings.Repeat("0 ", shownValues))}}, reports)
}

func TestConvertKeepsTheAnswers(t *testing.T) {
	for _, name := range []string{"model.json", "model.pdmodel", "model.pir"} {
		dir := copySample(t)
		require.NoError(t, os.Remove(filepath.Join(dir, "inference.json")))
		require.NoError(t, os.Remove(filepath.Join(dir, "inference.pdiparams")))
		succeed(t, "convert", sampleModel, filepath.Join(dir, name), "--passes", "fold,simplify,layout,dce")
		succeed(t, "check", dir)
	}
}

func TestGradSavesTheBackwardProgram(t *testing.T) {
	path := filepath.Join(t.TempDir(), "backward.json")
	succeed(t, "grad", sampleModel, path)
	report := decoded[infoReport](t, "info", path)
	require.Equal(t, []string{"x", "cotangent.0"}, []string{report.Inputs[0].Name, report.Inputs[1].Name})
	require.Len(t, report.Outputs, 1)
	require.Equal(t, "x@GRAD", report.Outputs[0].Name)
	require.Empty(t, report.Unsupported)
}

func TestInfo(t *testing.T) {
	report := decoded[infoReport](t, "info", sampleModel)
	require.Equal(t, "PIR JSON version 3", report.Format)
	require.Equal(t, []portReport{{"x", "float32", []int{-1, 3, 32, -1}, []string{"x_0", "3", "32", "x_3"}}}, report.Inputs)
	require.Nil(t, report.FLOPs)
	require.Empty(t, report.Unsupported)
	require.Positive(t, *decoded[infoReport](t, "info", sampleModel, "--shape", "x=1,3,32,100").FLOPs)
	require.Contains(t, succeed(t, "info", sampleModel), "every op can run")
}

func TestPrintAfterPasses(t *testing.T) {
	require.NotContains(t, succeed(t, "print", sampleModel), "fused.conv2d")
	status, out, log := invoke(t, "print", sampleModel, "--passes", "optimize", "--trace")
	require.Equal(t, done, status)
	require.Contains(t, out, "fused.conv2d")
	require.Contains(t, log, "simplify: batch-norm replaces pd_op.batch_norm")
}

func TestBench(t *testing.T) {
	report := decoded[benchReport](t, "bench", sampleModel, "--inputs", sampleInputs, "--seconds=0", "--concurrency=2", "--profile")
	require.Equal(t, 2*minRuns, report.Runs)
	require.LessOrEqual(t, report.MinMS, report.MedianMS)
	require.NotEmpty(t, report.Profile.Steps)
}

func TestOps(t *testing.T) {
	require.Contains(t, succeed(t, "ops"), "pd_op.squeeze(Tensor x, IntArray axis")
	require.Equal(t, "pd_op.squeeze", decoded[opReport](t, "ops", "squeeze2").Name)
}

func TestFailuresGiveOneLine(t *testing.T) {
	cutOff := copySample(t)
	require.NoError(t, os.Truncate(filepath.Join(cutOff, "inference.pdiparams"), 1000))
	bare := copySample(t)
	require.NoError(t, os.Remove(filepath.Join(bare, "inference.pdiparams")))
	image := func(name string, shape ...int) string {
		return saveArray(t, name, tensor.Must(tensor.Zeros(tensor.Float32, shape...)))
	}
	for _, c := range []struct {
		status int
		want   string
		args   []string
	}{
		{failed, "nowhere", []string{"info", "nowhere"}},
		{failed, "cut off", []string{"info", cutOff}},
		{failed, "has no weights", []string{"run", bare, "--inputs", sampleInputs}},
		{failed, "--inputs", []string{"run", sampleModel}},
		{failed, "missing feed x", []string{"run", sampleModel, "--inputs", image("y", 1)}},
		{failed, "cannot take x of shape [1, 1, 32, 8]", []string{"run", sampleModel, "--inputs", image("x", 1, 1, 32, 8)}},
		{failed, "no op nothing", []string{"ops", "nothing"}},
		{wrongUsage, "unknown pass", []string{"print", sampleModel, "--passes", "nothing"}},
		{wrongUsage, "--threads", []string{"run", sampleModel, "--threads=-1"}},
		{wrongUsage, "must end in", []string{"convert", sampleModel, "model.tflite"}},
		{wrongUsage, "(see pir run --help)", []string{"run"}},
		{wrongUsage, "give arrays with --inputs", []string{"run", sampleModel, sampleInputs}},
		{wrongUsage, "--trace needs --passes", []string{"print", sampleModel, "--trace"}},
		{wrongUsage, "--gpu needs --device vulkan", []string{"bench", sampleModel, "--gpu=0"}},
		{wrongUsage, "do not go with --sandbox", []string{"run", sampleModel, "--sandbox", "--passes=decompose", "--decompose-strict"}},
		{wrongUsage, "want a number, 0 or more", []string{"check", sampleModel, "--atol=nan"}},
		{wrongUsage, "want a number, 0 or more", []string{"bench", sampleModel, "--seconds=inf"}},
		{wrongUsage, "as in x=1,3,640,640", []string{"info", sampleModel, "--shape=1,3"}},
		{wrongUsage, "--unclip-ratio is 0", []string{"ocr", "--det", inkDetector, "--rec", sampleModel, sampleImage, "--unclip-ratio=0"}},
	} {
		status, out, log := invoke(t, c.args...)
		require.Equal(t, c.status, status, c.args)
		require.Empty(t, out)
		require.Contains(t, log, c.want)
		require.Equal(t, 1, strings.Count(log, "\n"), log)
	}
}

func TestHelp(t *testing.T) {
	require.Equal(t, succeed(t, "run", "--help"), succeed(t, "help", "run"))
	status, out, log := invoke(t)
	require.Equal(t, wrongUsage, status)
	require.Empty(t, out)
	require.Contains(t, log, succeed(t, "help"))
}

func TestResultsThatCannotBeWrittenFailTheCommand(t *testing.T) {
	reader, closed := io.Pipe()
	require.NoError(t, reader.Close())
	var log strings.Builder
	require.Equal(t, failed, execute(&console{ctx: t.Context(), out: closed, log: &log}, []string{"info", sampleModel}))
	require.Contains(t, log.String(), "closed pipe")
}

func TestAnInterruptIsNamed(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	interrupt()
	var log strings.Builder
	require.Equal(t, failed, execute(&console{ctx: ctx, out: io.Discard, log: &log}, []string{"run", sampleModel, "--inputs", sampleInputs}))
	require.Equal(t, "pir: interrupted\n", log.String())
}

func TestVersionNamesTheBuild(t *testing.T) {
	require.Contains(t, succeed(t, "--version"), runtime.Version())
}
