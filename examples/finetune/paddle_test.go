//go:build paddle

package main

import (
	"bytes"
	"encoding/json"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/modeltest"
)

func TestPaddleAndTheCommandRunTheSavedFolder(t *testing.T) {
	python := os.Getenv("PIR_PADDLE3")
	require.NotEmpty(t, python, "run this through make test-paddle")
	o, progress := smallCapitals(t, 120), log.New(t.Output(), "", 0)
	_, _, err := run(t.Context(), o, progress)
	require.NoError(t, err)
	tuned, err := loadRecognizer(o.out)
	require.NoError(t, err)
	samples, err := tuned.readLabels(o.labels, filepath.Dir(o.labels), progress)
	require.NoError(t, err)
	shuffle(samples, 0)
	heldOut := samples[:12]

	require.Less(t, editsAfterOCR(t, o.out, heldOut), editsAfterOCR(t, o.model, heldOut)/2)

	batch, err := tuned.batch(heldOut[:2])
	require.NoError(t, err)
	session, err := core.NewSession(tuned.model, core.Options{})
	require.NoError(t, err)
	lines := batch[tuned.input.Name]
	outputs, err := session.Run(t.Context(), map[string]*tensor.Tensor{tuned.input.Name: lines})
	require.NoError(t, err)
	writeArray(t, filepath.Join(o.out, "inputs.npz"), tuned.input.Name, lines)
	writeArray(t, filepath.Join(o.out, "expected.npz"), "0", outputs[0])
	// The tolerances are those of the other real recognizers.
	require.NoError(t, os.WriteFile(filepath.Join(o.out, "..", "index.tsv"), []byte("case\trtol\tatol\nout\t1e-3\t1e-4\n"), 0o666))
	for _, flags := range [][]string{nil, {"--predictor"}} {
		output, err := exec.CommandContext(t.Context(), python, append([]string{"../../internal/conformance/paddle_cases.py", o.out}, flags...)...).CombinedOutput()
		require.NoError(t, err, "%s", output)
	}
}

// editsAfterOCR has the command find and read the text of each image.
func editsAfterOCR(t *testing.T, recognizer string, samples []sample) (edits int) {
	args := []string{"ocr", "--format", "jsonl", "--det", modeltest.Shared(t, "../trained/PP-OCRv6_tiny_det"), "--rec", recognizer}
	for _, s := range samples {
		args = append(args, s.path)
	}
	output, err := exec.CommandContext(t.Context(), "../../bin/pir", args...).Output()
	require.NoError(t, err)
	records := json.NewDecoder(bytes.NewReader(output))
	for _, s := range samples {
		var page struct{ File, Text string }
		require.NoError(t, records.Decode(&page))
		require.Equal(t, s.path, page.File)
		edits += editDistance([]rune(strings.Join(strings.Fields(page.Text), " ")), []rune(s.text))
	}
	t.Logf("%s needs %d edits", recognizer, edits)
	return edits
}

func writeArray(t *testing.T, path, name string, array *tensor.Tensor) {
	var archive bytes.Buffer
	require.NoError(t, tensor.WriteNPZ(&archive, []string{name}, []*tensor.Tensor{array}))
	require.NoError(t, os.WriteFile(path, archive.Bytes(), 0o666))
}
