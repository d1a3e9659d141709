//go:build paddle

package conformance_test

import (
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
)

// These tests have real Paddle run what pir writes. With PIR_PADDLE_ALL set they take every real model, not a sample.

func TestPaddle3RunsLegacyModelsAsJSON(t *testing.T) {
	checkInPaddle(t, os.Getenv("PIR_PADDLE3"), "model.json", "ppocrv4-rec", "ppocr-rec-en-v2", "blazeface", "fluid-mtcnn-pnet", "slanet-while")
}

func TestPaddle2RunsJSONModelsAsLegacy(t *testing.T) {
	checkInPaddle(t, os.Getenv("PIR_PADDLE2"), "model.pdmodel", "pir-ppocrv5-mobile-det", "pir-ifelse", "pir-transformer-encoder", "pir-slanet-while")
}

func checkInPaddle(t *testing.T, python, graph string, sample ...string) {
	require.NotEmpty(t, python, "run this through make test-paddle")
	root := t.TempDir()
	var dirs []string
	for _, c := range realModels(t) {
		converts := strings.HasPrefix(c.Name, "pir-") != (path.Ext(graph) == ".json")
		if !c.Judged() || !converts || os.Getenv("PIR_PADDLE_ALL") == "" && !slices.Contains(sample, c.Name) {
			continue
		}
		model := load(t, c)
		if c.Has("params.tsv") {
			seedWeights(t, c, model)
		}
		dir := filepath.Join(root, c.Name)
		require.NoError(t, os.Mkdir(dir, 0o777))
		require.NoError(t, core.Save(model, filepath.Join(dir, graph)), c.Name)
		for _, file := range []string{"inputs.npz", "expected.npz", "../index.tsv"} {
			data, err := fs.ReadFile(c.FS, path.Join(c.Dir, file))
			require.NoError(t, err)
			require.NoError(t, os.WriteFile(filepath.Join(dir, file), data, 0o666))
		}
		dirs = append(dirs, dir)
	}
	require.GreaterOrEqual(t, len(dirs), len(sample))
	runInPaddle(t, python, dirs)
}

func runInPaddle(t *testing.T, python string, cases []string) {
	output, err := exec.CommandContext(t.Context(), python, append([]string{"paddle_cases.py"}, cases...)...).Output()
	t.Log(string(output))
	require.NoError(t, err)
}
