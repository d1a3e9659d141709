//go:build onnx

package conformance_test

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/onnx"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/conformance"
	"github.com/pir/pir/internal/files/npzfile"
	"github.com/pir/pir/internal/modeltest/randmodel"
)

// These tests have onnx.checker check what core/onnx writes, and ONNX Runtime run it. With PIR_ONNX_ALL set they take
// every case and real model, not a sample.

var everythingAsONNX = os.Getenv("PIR_ONNX_ALL") != ""

// These cases record the order in which Paddle's unstable sorts leave equal elements. ONNX keeps them in their own.
var tiesInPaddlesOrder = []string{"sorts-unlucky-pivots", "topk-ties"}

// onnxRuntime is one process of onnx_runner.py. As a conformance.Runner it runs the model that was saved last.
type onnxRuntime struct {
	dir      string
	requests io.Writer
	answers  *bufio.Reader
}

func startONNXRuntime(t *testing.T) *onnxRuntime {
	require.NotEmpty(t, os.Getenv("PIR_ONNX_PYTHON"), "run this through make test-onnx")
	python := exec.CommandContext(t.Context(), os.Getenv("PIR_ONNX_PYTHON"), "onnx_runner.py")
	python.Stderr = os.Stderr
	requests, err := python.StdinPipe()
	require.NoError(t, err)
	answers, err := python.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, python.Start())
	t.Cleanup(func() { _ = python.Wait() }) // the context has ended it
	return &onnxRuntime{t.TempDir(), requests, bufio.NewReader(answers)}
}

func (r *onnxRuntime) save(model *core.Model, options onnx.Options) error {
	return onnx.Save(model, filepath.Join(r.dir, "model.onnx"), options)
}

func (r *onnxRuntime) Run(_ context.Context, inputs map[string]*tensor.Tensor) ([]*tensor.Tensor, error) {
	names := slices.Sorted(maps.Keys(inputs))
	tensors := make([]*tensor.Tensor, len(names))
	for i, name := range names {
		tensors[i] = inputs[name]
	}
	var archive bytes.Buffer
	if err := errors.Join(tensor.WriteNPZ(&archive, names, tensors), os.WriteFile(filepath.Join(r.dir, "inputs.npz"), archive.Bytes(), 0o666)); err != nil {
		return nil, err
	}
	if _, err := fmt.Fprintln(r.requests, r.dir); err != nil {
		return nil, err
	}
	if answer, err := r.answers.ReadString('\n'); answer != "\n" {
		return nil, errors.Join(err, errors.New(strings.TrimSpace(answer)))
	}
	arrays, err := npzfile.Read(os.DirFS(r.dir), "outputs.npz")
	outputs := make([]*tensor.Tensor, len(arrays))
	for i := range outputs {
		outputs[i] = arrays[fmt.Sprint(i)]
	}
	return outputs, err
}

// checkCasesAsONNX takes one case in so many, after prepare has changed its model. Package onnx's own tests say which are refused.
func checkCasesAsONNX(t *testing.T, options onnx.Options, every int, prepare func(name string, model *core.Model)) {
	runtime, checked := startONNXRuntime(t), 0
	for _, suite := range []string{"ops-pir", "ops-pir33", "ops-legacy", "ops-more", "translate", "decompose", "backward"} {
		cases, err := conformance.Find(os.DirFS("testdata"), suite+".zip")
		require.NoError(t, err)
		for i, c := range cases {
			if !c.Judged() || slices.Contains(tiesInPaddlesOrder, c.Dir) || !everythingAsONNX && i%every != 0 {
				continue
			}
			model := load(t, c)
			if prepare(c.Dir, model); runtime.save(model, options) == nil {
				if err := c.Check(t.Context(), runtime); err != nil {
					t.Errorf("%s: %v", c.Name, err)
				}
				checked++
			}
		}
	}
	assert.Positive(t, checked)
	t.Logf("%d cases were written and run", checked)
}

func TestONNXRuntimeGivesTheAnswersOfCases(t *testing.T) {
	checkCasesAsONNX(t, onnx.Options{}, 5, asLoaded)
}

func asLoaded(string, *core.Model) {}

// Most cases declare their sizes, and many rules have another way for sizes that only the run knows.
func TestONNXWithOpenSizes(t *testing.T) {
	checkCasesAsONNX(t, onnx.Options{}, 11, func(name string, model *core.Model) {
		// Only a size tells that boxes are polygons, which are refused, or that a sum is long enough to need float64.
		if slices.Contains([]string{"multiclass_nms3-x1", "multiclass_nms3-x2", "sum-21"}, name) {
			return
		}
		for _, input := range model.Inputs() {
			shape := slices.Clone(input.Shape)
			for axis, size := range shape {
				if size > 1 && tensor.Floats.Has(input.DType) {
					shape[axis] = tensor.Unknown
				}
			}
			_ = model.FixInput(input.Name, shape...) // a model that needs its sizes keeps them
		}
	})
}

func TestONNXOfRandomPrograms(t *testing.T) {
	runtime, count := startONNXRuntime(t), uint64(16)
	if everythingAsONNX {
		count = 300
	}
	optimize, err := core.Passes("optimize")
	require.NoError(t, err)
	for seed := range count {
		model, inputs, err := randmodel.New(seed)
		require.NoError(t, err)
		want, err := session(t, model, core.Options{Unoptimized: true}).Run(t.Context(), inputs)
		require.NoError(t, err)
		if seed%2 == 1 { // which leaves fused ops, and images in NHWC
			require.NoError(t, model.Apply(optimize...))
		}
		if err := runtime.save(model, onnx.Options{}); err != nil {
			assert.ErrorContains(t, err, "but not float64", "seed %d", seed)
			continue
		}
		got, err := runtime.Run(t.Context(), inputs)
		require.NoError(t, err, "seed %d", seed)
		for i := range want {
			assert.NoError(t, conformance.DefaultTolerance.Compare(got[i], want[i]), "seed %d, output %d", seed, i)
		}
	}
}

func TestONNXInEachOpset(t *testing.T) {
	for _, opset := range []int{onnx.MinOpset, onnx.MaxOpset} {
		t.Run(fmt.Sprint(opset), func(t *testing.T) { checkCasesAsONNX(t, onnx.Options{Opset: opset}, 16, asLoaded) })
	}
}

func TestONNXRuntimeGivesTheAnswersOfModels(t *testing.T) {
	sample := []string{"pir-ppocrv5-mobile-det", "ppocr-cls-v2-slim", "ppocr-rec-en-v2", "blazeface", "lac-gru-crf", "slanet-while"}
	runtime := startONNXRuntime(t)
	for i, c := range realModels(t) {
		if !c.Judged() || !everythingAsONNX && !slices.Contains(sample, c.Name) {
			continue
		}
		t.Run(c.Name, func(t *testing.T) {
			model := load(t, c)
			if c.Has("params.tsv") {
				seedWeights(t, c, model)
			}
			require.NoError(t, runtime.save(model, onnx.Options{ExternalData: i%2 == 0}))
			require.NoError(t, c.Check(t.Context(), runtime))
		})
	}
}
