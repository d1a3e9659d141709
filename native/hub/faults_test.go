package hub_test

import (
	"context"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pir/pir/native/hub"
	"github.com/pir/pir/native/internal/hubtest"
)

type interceptor = func(http.ResponseWriter, *http.Request) bool

// refusing answers with a status, and with headers given as name, value, ...
func refusing(status int, headers ...string) interceptor {
	return func(w http.ResponseWriter, _ *http.Request) bool {
		for i := 0; i < len(headers); i += 2 {
			w.Header().Set(headers[i], headers[i+1])
		}
		w.WriteHeader(status)
		return true
	}
}

func cutOff(w http.ResponseWriter, _ *http.Request) bool {
	w.Header().Set("Content-Length", "1000")
	_, _ = fmt.Fprint(w, "{")
	return true
}

func hangUp(http.ResponseWriter, *http.Request) bool { panic(http.ErrAbortHandler) }

func on(path string, fault interceptor) interceptor {
	return func(w http.ResponseWriter, r *http.Request) bool {
		return strings.Contains(r.URL.Path, path) && fault(w, r)
	}
}

func atFirst(times int32, fault interceptor) interceptor {
	var seen atomic.Int32
	return func(w http.ResponseWriter, r *http.Request) bool { return seen.Add(1) <= times && fault(w, r) }
}

// leftInCache returns the contents of each file in the cache, by name.
func leftInCache(t *testing.T) map[string]string {
	left, cache := map[string]string{}, os.DirFS(os.Getenv("PIR_CACHE"))
	require.NoError(t, fs.WalkDir(cache, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		contents, err := fs.ReadFile(cache, path)
		left[entry.Name()] = string(contents)
		return err
	}))
	return left
}

func TestTheCacheServesWhateverGoesWrong(t *testing.T) {
	for name, fault := range map[string]interceptor{
		"401": refusing(401), "403": refusing(403, "X-Error-Code", "GatedRepo"), "404": refusing(404), "407": refusing(407),
		"429": refusing(429, "Retry-After", "200"), "503": refusing(503), "empty": refusing(200), "cut off": cutOff, "hung up": hangUp,
	} {
		for _, path := range []string{"api", "resolve"} {
			t.Run(name+" at "+path, func(t *testing.T) {
				mock := start(t)
				fetch(t, model)
				mock.Commit, mock.Files["inference.pdiparams"], mock.Intercept = strings.Repeat("b", 40), "better", on(path, fault)
				var warning error
				_, err := hub.Fetch(t.Context(), model, hub.Options{Warn: func(err error) { warning = err }})
				require.NoError(t, err)
				assert.ErrorContains(t, warning, model+": using the cached copy")
				assert.Equal(t, whole, fetch(t, model))
				mock.Intercept = nil
				assert.Contains(t, fetch(t, model), "=better")
			})
		}
	}
}

func TestARevisionThatIsGoneIsNotServed(t *testing.T) {
	mock := start(t)
	fetch(t, model)
	mock.Intercept = refusing(404, "X-Error-Code", "RevisionNotFound")
	_, err := hub.Fetch(t.Context(), model, hub.Options{})
	require.ErrorContains(t, err, "no such revision")
}

func TestASilentHubIsWaitedForOnce(t *testing.T) {
	mock, models := start(t), []string{model, "hf:PaddlePaddle/detector", "hf:PaddlePaddle/classifier"}
	for _, name := range models {
		fetch(t, name)
	}
	hub.Hurry(t)
	var asked atomic.Int32
	mock.Intercept = func(_ http.ResponseWriter, r *http.Request) bool {
		asked.Add(1)
		<-r.Context().Done()
		return true
	}
	for _, name := range models {
		assert.Equal(t, whole, fetch(t, name))
	}
	assert.EqualValues(t, 1, asked.Load())
}

func TestPassingFaultsAreTriedAgain(t *testing.T) {
	for name, fault := range map[string]interceptor{"408": refusing(408), "429": refusing(429), "502": refusing(502), "hung up": hangUp} {
		for _, path := range []string{"api", "resolve"} {
			t.Run(name+" at "+path, func(t *testing.T) {
				start(t).Intercept = on(path, atFirst(3, fault))
				assert.Equal(t, whole, fetch(t, model))
			})
		}
	}
}

func TestTheHubSaysHowLongToWait(t *testing.T) {
	mock := start(t)
	for want, fault := range map[string]interceptor{
		"trying again in 7s":  refusing(503, "Retry-After", "7"),
		"trying again in 55s": refusing(429, "RateLimit", `"api";r=0;t=55`, "Retry-After", "1"),
		"trying again in 2m":  refusing(429, "Retry-After", time.Now().Add(170*time.Second).UTC().Format(http.TimeFormat)),
	} {
		mock.Intercept = fault
		ctx, interrupt := context.WithCancel(t.Context())
		_, err := hub.Fetch(ctx, model, hub.Options{Warn: func(err error) {
			assert.ErrorContains(t, err, want)
			interrupt()
		}})
		require.ErrorIs(t, err, context.Canceled)
	}
	mock.Intercept = refusing(429, "Retry-After", "3600")
	_, err := hub.Fetch(t.Context(), model, hub.Options{})
	require.ErrorContains(t, err, "429 Too Many Requests, and asks to wait 1h")
}

func TestAnExpiredTokenDoesNotBarAPublicModel(t *testing.T) {
	start(t).Intercept = func(w http.ResponseWriter, r *http.Request) bool {
		return r.Header.Get("Authorization") != "" && refusing(401)(w, r)
	}
	t.Setenv("HF_TOKEN", "made-up")
	assert.Equal(t, whole, fetch(t, model))
}

// sendOneByte promises the rest of a file.
func sendOneByte(w http.ResponseWriter, r *http.Request, contents string) {
	start := 0
	_, _ = fmt.Sscanf(r.Header.Get("Range"), "bytes=%d-", &start)
	w.Header().Set("Content-Length", strconv.Itoa(len(contents)-start))
	if start > 0 {
		w.Header().Set("Content-Range", fmt.Sprintf("bytes %d-%d/%d", start, len(contents)-1, len(contents)))
		w.WriteHeader(http.StatusPartialContent)
	}
	_, _ = fmt.Fprint(w, contents[start:start+1])
	_ = http.NewResponseController(w).Flush()
}

func TestADownloadThatKeepsBreakingIsResumed(t *testing.T) {
	mock := start(t)
	mock.Send = sendOneByte
	assert.Equal(t, whole, fetch(t, model))
	assert.EqualValues(t, len("graphweights"), mock.Downloads.Load())
}

func TestAStalledDownloadIsResumed(t *testing.T) {
	mock := hubtest.Start(t, map[string]string{"inference.pdiparams": "weights"})
	hub.Hurry(t)
	mock.Send = func(w http.ResponseWriter, r *http.Request, contents string) {
		if r.Header.Get("Range") != "" {
			hubtest.SendRange(w, r, contents)
			return
		}
		sendOneByte(w, r, contents)
		<-r.Context().Done()
	}
	assert.Equal(t, "inference.pdiparams=weights", fetch(t, model))
}

// interruptWeights leaves the first byte of the weights in the cache.
func interruptWeights(t *testing.T) *hubtest.Hub {
	mock := hubtest.Start(t, map[string]string{"inference.pdiparams": "weights"})
	mock.Send = func(w http.ResponseWriter, r *http.Request, contents string) {
		sendOneByte(w, r, contents)
		<-r.Context().Done()
	}
	ctx, interrupt := context.WithCancel(t.Context())
	_, err := hub.Fetch(ctx, model, hub.Options{Progress: func(_, _ int64) { interrupt() }})
	require.ErrorIs(t, err, context.Canceled)
	require.Equal(t, map[string]string{"inference.pdiparams": "w"}, leftInCache(t))
	mock.Send = hubtest.SendRange
	return mock
}

func TestAnInterruptedDownloadIsResumed(t *testing.T) {
	mock := interruptWeights(t)
	mock.Send = func(w http.ResponseWriter, r *http.Request, contents string) {
		assert.Equal(t, "bytes=1-", r.Header.Get("Range"))
		hubtest.SendRange(w, r, contents)
	}
	assert.Equal(t, "inference.pdiparams=weights", fetch(t, model))
	assert.Equal(t, map[string]string{"inference.pdiparams": "weights", "main.ref": mock.Commit}, leftInCache(t))
}

func TestWhatCannotBeResumedStartsAgain(t *testing.T) {
	mock := interruptWeights(t)
	mock.Send = func(w http.ResponseWriter, _ *http.Request, contents string) { _, _ = fmt.Fprint(w, contents) }
	assert.Equal(t, "inference.pdiparams=weights", fetch(t, model), "the server ignores Range")

	for _, name := range []string{"inference.pdiparams", "renamed.pdiparams"} {
		mock = interruptWeights(t)
		mock.Commit, mock.Files = strings.Repeat("b", 40), map[string]string{name: "better"}
		assert.Equal(t, name+"=better", fetch(t, model))
	}
}

func TestADownloadWithNothingToResumeLeavesNothing(t *testing.T) {
	for message, send := range map[string]func(http.ResponseWriter, *http.Request, string){
		"the checksum is": func(w http.ResponseWriter, _ *http.Request, contents string) {
			_, _ = fmt.Fprint(w, strings.ToUpper(contents))
		},
		"503": func(w http.ResponseWriter, r *http.Request, _ string) { refusing(503)(w, r) },
	} {
		start(t).Send = send
		_, err := hub.Fetch(t.Context(), model, hub.Options{})
		require.ErrorContains(t, err, message)
		left, err := os.ReadDir(filepath.Join(os.Getenv("PIR_CACHE"), "hub", "PaddlePaddle", "reader"))
		require.NoError(t, err)
		assert.Empty(t, left)
	}
}
