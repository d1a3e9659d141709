package hub_test

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pir/pir/native/hub"
	"github.com/pir/pir/native/internal/hubtest"
)

const model = "hf:PaddlePaddle/reader"

// TestMain gives the example a hub that has the sample model.
func TestMain(m *testing.M) {
	files, err := hubtest.FilesOf("../../examples/sample/reader")
	if err != nil {
		log.Fatal(err)
	}
	cache, err := os.MkdirTemp("", "hub")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(cache) //nolint:errcheck // it is temporary
	mock := hubtest.New(files)
	defer mock.Close()
	for name, value := range mock.Environment(cache) {
		if err := os.Setenv(name, value); err != nil {
			log.Fatal(err)
		}
	}
	m.Run()
}

func start(t *testing.T) *hubtest.Hub {
	return hubtest.Start(t, map[string]string{
		"inference.json": "graph", "inference.pdiparams": "weights",
		"README.md": "", ".gitattributes": "", "onnx/config.json": "", "../outside.txt": "",
	})
}

// fetch returns the files of a model, as "name=contents ...".
func fetch(t *testing.T, name string) string {
	t.Helper()
	folder, err := hub.Fetch(t.Context(), name, hub.Options{})
	assert.NoError(t, err)
	entries, err := os.ReadDir(folder)
	assert.NoError(t, err)
	var files []string
	for _, entry := range entries {
		contents, err := os.ReadFile(filepath.Join(folder, entry.Name()))
		assert.NoError(t, err)
		files = append(files, fmt.Sprintf("%s=%s", entry.Name(), contents))
	}
	return strings.Join(files, " ")
}

const whole = "inference.json=graph inference.pdiparams=weights"

func TestFetchDownloadsOnce(t *testing.T) {
	mock := start(t)
	var last [2]int64
	_, err := hub.Fetch(t.Context(), model, hub.Options{Progress: func(done, total int64) { last = [2]int64{done, total} }})
	require.NoError(t, err)
	assert.Equal(t, [2]int64{12, 12}, last)
	for _, revision := range []string{"", "@main", "@refs/pr/1", "@" + mock.Commit} {
		assert.Equal(t, whole, fetch(t, model+revision))
	}
	assert.EqualValues(t, 2, mock.Downloads.Load())
}

func TestFetchLeavesAPathAlone(t *testing.T) {
	path, err := hub.Fetch(t.Context(), "models/hf:reader", hub.Options{})
	require.NoError(t, err)
	assert.Equal(t, "models/hf:reader", path)
}

func TestFetchFollowsABranch(t *testing.T) {
	mock := start(t)
	old := mock.Commit
	fetch(t, model)
	mock.Commit, mock.Files["inference.pdiparams"] = strings.Repeat("b", 40), "better"
	t.Setenv("HF_HUB_OFFLINE", "1")
	assert.Equal(t, whole, fetch(t, model))
	t.Setenv("HF_HUB_OFFLINE", "0")
	assert.Contains(t, fetch(t, model), "=better")
	assert.Equal(t, whole, fetch(t, model+"@"+old))
	mock.Close()
	assert.Contains(t, fetch(t, model), "=better")
}

func TestFetchFromManyCallers(t *testing.T) {
	mock := start(t)
	var callers sync.WaitGroup
	for range 4 {
		callers.Go(func() { assert.Equal(t, whole, fetch(t, model)) })
	}
	callers.Wait()
	assert.EqualValues(t, 2, mock.Downloads.Load())
}

func TestFetchSendsTheTokenToTheHubAlone(t *testing.T) {
	start(t).Token = "made-up"
	_, err := hub.Fetch(t.Context(), model, hub.Options{})
	require.ErrorContains(t, err, "HF_TOKEN")
	t.Setenv("HF_TOKEN", "made-up")
	assert.Equal(t, whole, fetch(t, model))
}

func TestFetchReadsTheTokenOfALogin(t *testing.T) {
	for variable, path := range map[string]string{
		"HOME": ".cache/huggingface/token", "XDG_CACHE_HOME": "huggingface/token", "HF_HOME": "token", "HF_TOKEN_PATH": "",
	} {
		t.Run(variable, func(t *testing.T) {
			start(t).Token = "made-up"
			for _, name := range []string{"XDG_CACHE_HOME", "HF_HOME", "HF_TOKEN_PATH"} {
				t.Setenv(name, "")
			}
			place := filepath.Join(t.TempDir(), "place")
			t.Setenv(variable, place)
			require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(place, path)), 0o700))
			require.NoError(t, os.WriteFile(filepath.Join(place, path), []byte("made-up\r\n"), 0o600))
			t.Setenv("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1")
			_, err := hub.Fetch(t.Context(), model, hub.Options{})
			require.ErrorContains(t, err, "401")
			t.Setenv("HF_HUB_DISABLE_IMPLICIT_TOKEN", "")
			assert.Equal(t, whole, fetch(t, model))
		})
	}
}

func TestANewCommitDownloadsOnlyWhatHasChanged(t *testing.T) {
	mock := start(t)
	fetch(t, model)
	mock.Commit, mock.Files["inference.json"] = strings.Repeat("b", 40), "GRAPH"
	assert.Equal(t, "inference.json=GRAPH inference.pdiparams=weights", fetch(t, model))
	assert.EqualValues(t, 3, mock.Downloads.Load())
}

func TestFetchExplains(t *testing.T) {
	mock := start(t)
	fails := func(name, message string) {
		t.Helper()
		_, err := hub.Fetch(t.Context(), name, hub.Options{})
		assert.ErrorContains(t, err, message)
	}
	for _, name := range []string{"hf:reader", "hf:../reader", "hf:a/b/c", model + "@", model + "@.."} {
		fails(name, "want hf:OWNER/NAME")
	}
	fails("hf:nobody/reader", "hf:nobody/reader: the hub says 401 Unauthorized: check the name")
	fails(model+"@v9", "no such revision")
	mock.Files = map[string]string{"config.json": "{}", "model.safetensors": ""}
	fails(model, "holds no Paddle inference model")
	mock.Commit = "../.."
	fails(model, "the reply does not describe a model")
	mock.Close()
	fails(model, "the hub cannot be reached")
	t.Setenv("HF_HUB_OFFLINE", "true")
	fails(model, "HF_HUB_OFFLINE forbids")
}
