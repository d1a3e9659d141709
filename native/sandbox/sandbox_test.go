package sandbox

import (
	"bytes"
	"cmp"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/conformance"
	"github.com/pir/pir/internal/wire"
)

type feeds = map[string]*tensor.Tensor

func guestCode(t testing.TB) []byte {
	code, err := os.ReadFile(cmp.Or(os.Getenv("PIR_GUEST"), "../../build/pir-wasi.wasm"))
	if err != nil {
		t.Skip("run make guests:", err)
	}
	return code
}

func newSandbox(t testing.TB, config Config) *Sandbox {
	config.CacheDir = cmp.Or(config.CacheDir, filepath.Join("..", "..", "build", "wazero"))
	box, err := New(t.Context(), guestCode(t), config)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, box.Close()) })
	return box
}

func load(t testing.TB, box *Sandbox, path string) *Session {
	session, err := box.Load(t.Context(), path, Options{})
	require.NoError(t, err)
	return session
}

func ones(n int) feeds {
	return feeds{"x": tensor.Must(tensor.New(slices.Repeat([]float32{1}, n), n, 1))}
}

func requireResult(t *testing.T, session *Session, inputs feeds, want float32) {
	outputs, err := session.Run(t.Context(), inputs)
	require.NoError(t, err)
	require.Equal(t, []float32{want}, tensor.Values[float32](outputs[0]))
}

func TestModelsGivePaddlesAnswers(t *testing.T) {
	box := newSandbox(t, Config{})
	for _, dir := range []string{"../../examples/sample", cmp.Or(os.Getenv("PIR_MODELS"), "../../../shared/models")} {
		if _, err := os.Stat(dir); err != nil {
			t.Skip("set PIR_MODELS to a folder of real models:", err)
		}
		cases, err := conformance.Find(os.DirFS(dir), ".")
		require.NoError(t, err)
		for _, c := range cases {
			t.Run(c.Name, func(t *testing.T) {
				t.Parallel()
				if !c.Judged() || c.Has("params.tsv") { // it lacks answers or weights
					require.NoError(t, box.Parse(t.Context(), c.FS, c.Dir))
					return
				}
				session, err := box.LoadFS(t.Context(), c.FS, c.Dir, Options{})
				require.NoError(t, err)
				require.NoError(t, c.Check(t.Context(), session))
				require.NoError(t, session.Close())
			})
		}
	}
}

func TestASessionIsLikeANativeOne(t *testing.T) {
	box := newSandbox(t, Config{})
	session := load(t, box, "testdata/square.pir")
	assert.Equal(t, []core.Port{{Name: "x", DType: tensor.Float32, Shape: tensor.Shape{-1, 1}}}, session.Inputs())
	var callers sync.WaitGroup
	for n := range 4 {
		callers.Go(func() { requireResult(t, session, ones(n), float32(n*n*n)) })
	}
	callers.Wait()
	_, err := session.Run(t.Context(), nil)
	require.ErrorIs(t, err, core.ErrInput)
	require.NoError(t, session.Close())
	_, err = session.Run(t.Context(), ones(1))
	require.ErrorIs(t, err, core.ErrClosed)

	_, err = box.Load(t.Context(), "testdata/absent.json", Options{})
	require.ErrorIs(t, err, fs.ErrNotExist)
	_, err = box.LoadFS(t.Context(), fstest.MapFS{"bad.json": {Data: []byte("{")}}, "bad.json", Options{})
	require.ErrorContains(t, err, "bad.json")
}

// Closing a sandbox waits for its guests, so this test ends only if they have really stopped.
func TestADeadlineEndsTheGuest(t *testing.T) {
	box := newSandbox(t, Config{})
	for _, c := range []struct {
		model       string
		long, short feeds
		want        float32
	}{
		{"testdata/endless.pir", feeds{"go": tensor.Scalar(true)}, feeds{"go": tensor.Scalar(false)}, 0},
		{"testdata/square.pir", ones(8000), ones(2), 8},
	} {
		session := load(t, box, c.model)
		ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
		_, err := session.Run(ctx, c.long)
		cancel()
		require.ErrorIs(t, err, context.DeadlineExceeded)
		requireResult(t, session, c.short, c.want)
	}
}

func TestTheMemoryLimitHolds(t *testing.T) {
	session := load(t, newSandbox(t, Config{MemoryLimit: 64 << 20}), "testdata/square.pir")
	for _, n := range []int{5000, 20 << 20, 15 << 20} {
		_, err := session.Run(t.Context(), ones(n))
		require.ErrorIs(t, err, ErrMemoryLimit, n)
		requireResult(t, session, ones(2), 8)
	}
}

func TestACrashIsAnError(t *testing.T) {
	session := load(t, newSandbox(t, Config{}), "testdata/square.pir")
	_, err := session.guest.requests.Write([]byte{1, 0, 0, 0, 0, 0, 0, 0, '?'}) // a message that ends the guest
	require.NoError(t, err)
	<-session.guest.alive.Done()
	require.ErrorIs(t, context.Cause(session.guest.alive), ErrTrap)
	requireResult(t, session, ones(2), 8)
}

func TestOnlyAModelsFilesAreCopied(t *testing.T) {
	fsys := fstest.MapFS{"home/a.json": {}, "home/a.pdiparams": {}, "home/b.pdiparams": {}, "home/diary.txt": {}}
	request, err := loadRequest(fsys, "home/a.json", MinMemoryLimit)
	require.NoError(t, err)
	require.Equal(t, []wire.Array{wire.FromFile("home/a.json", []byte{}), wire.FromFile("home/a.pdiparams", []byte{})}, request.Arrays)
}

func TestOtherGuestsAreRefused(t *testing.T) {
	for _, code := range []string{"not WebAssembly", "\x00asm\x01\x00\x00\x00"} {
		_, err := New(t.Context(), []byte(code), Config{})
		require.ErrorIs(t, err, ErrGuest)
	}
	older := bytes.ReplaceAll(guestCode(t), []byte(wire.Version), bytes.Repeat([]byte("0"), len(wire.Version)))
	_, err := New(t.Context(), older, Config{})
	require.ErrorIs(t, err, ErrGuest)
	require.ErrorContains(t, err, "want "+wire.Version)
}
