package viewer_test

import (
	"archive/tar"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pir/pir/native/internal/viewer"
)

const sample = "../../../examples/sample/reader"

var page = fstest.MapFS{
	"index.html":       {Data: []byte("the page")},
	"sample/hello.png": {Data: []byte("a picture")},
}

func siteOf(t *testing.T, model string) *viewer.Site {
	site, err := viewer.New(page, model)
	require.NoError(t, err)
	return site
}

func ask(site *viewer.Site, method, url string) *httptest.ResponseRecorder {
	reply := httptest.NewRecorder()
	site.ServeHTTP(reply, httptest.NewRequest(method, url, nil))
	return reply
}

func get(site *viewer.Site, path string) *httptest.ResponseRecorder {
	return ask(site, http.MethodGet, "http://127.0.0.1:8000"+path)
}

func TestServesThePageAndTheModel(t *testing.T) {
	archive, err := os.Create(filepath.Join(t.TempDir(), "reader.tar"))
	require.NoError(t, err)
	writer := tar.NewWriter(archive)
	require.NoError(t, writer.AddFS(os.DirFS(filepath.Dir(sample))))
	require.NoError(t, writer.Close())
	require.NoError(t, archive.Close())
	weights, err := os.ReadFile(sample + "/inference.pdiparams")
	require.NoError(t, err)

	for _, model := range []string{sample, sample + "/inference.json", archive.Name() + "/reader"} {
		site := siteOf(t, model)
		assert.Equal(t, "/#model", site.Start())
		assert.Equal(t, "the page", get(site, "/").Body.String())
		assert.Equal(t, "a picture", get(site, "/sample/hello.png").Body.String())
		assert.JSONEq(t, `{"name": "reader", "files": ["inference.json", "inference.pdiparams", "inference.yml", "inputs.npz"]}`,
			get(site, "/model.json").Body.String())
		reply := get(site, "/model/inference.pdiparams")
		assert.Equal(t, weights, reply.Body.Bytes())
		assert.Equal(t, "no-store", reply.Header().Get("Cache-Control"))
	}
}

func TestServesNothingElse(t *testing.T) {
	site := siteOf(t, sample)
	for _, path := range []string{"/model/expected.npz", "/model/", "/sample", "/sample/", "/model/..%2Fhello.png", "/..%2Fviewer.go"} {
		assert.Equal(t, http.StatusNotFound, get(site, path).Code, path)
	}
	assert.Equal(t, http.StatusMethodNotAllowed, ask(site, http.MethodPut, "http://localhost/model/inference.json").Code)

	empty := siteOf(t, "")
	assert.Equal(t, "/", empty.Start())
	assert.Equal(t, http.StatusNotFound, get(empty, "/model.json").Code)
}

func TestAnswersOnlyAsLocalhost(t *testing.T) {
	site := siteOf(t, sample)
	for host, status := range map[string]int{
		"localhost:8000":      http.StatusOK,
		"[::1]:8000":          http.StatusOK,
		"other.test:8000":     http.StatusForbidden,
		"localhost.test:8000": http.StatusForbidden,
	} {
		assert.Equal(t, status, ask(site, http.MethodGet, "http://"+host+"/model.json").Code, host)
	}
}

func TestRefusesWhatIsNoModel(t *testing.T) {
	_, err := viewer.New(page, t.TempDir())
	assert.ErrorContains(t, err, "the folder holds no model")
}

func TestServesAGzippedFileAsItIs(t *testing.T) {
	site, err := viewer.New(fstest.MapFS{"ocr.wasm.gz": {Data: []byte("compressed")}}, "")
	require.NoError(t, err)
	reply := get(site, "/ocr.wasm")
	assert.Equal(t, "compressed", reply.Body.String())
	assert.Equal(t, "gzip", reply.Header().Get("Content-Encoding"))
	assert.Equal(t, "application/wasm", reply.Header().Get("Content-Type"))
}

func TestServesTextWithAnErrorAndTheInputsOfEachRank(t *testing.T) {
	folder := t.TempDir()
	for _, name := range []string{"cut.pir", "cut.pdiparams", "inputs.0.npz", "inputs.1.npz", "expected.0.npz"} {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(`%x = "data"(`), 0o666))
	}
	assert.JSONEq(t, `{"name": "cut", "files": ["cut.pdiparams", "cut.pir", "inputs.0.npz", "inputs.1.npz"]}`,
		get(siteOf(t, folder), "/model.json").Body.String())
}
