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
	"github.com/pir/pir/internal/modeltest"
	"github.com/pir/pir/internal/testenv"
	"github.com/pir/pir/internal/wire"
)

type feeds = map[string]*tensor.Tensor

const builtGuest = "../../build/pir-wasi.wasm"

func TestMain(m *testing.M) {
	_, missing := os.Stat(builtGuest)
	testenv.RunExamples(m, missing)
}

func guestPath(t testing.TB) string {
	path := cmp.Or(os.Getenv("PIR_GUEST"), builtGuest)
	if _, err := os.Stat(path); err != nil {
		t.Skip("run make wasi-guest:", err)
	}
	return path
}

func guestCode(t testing.TB) []byte {
	code, err := os.ReadFile(guestPath(t))
	require.NoError(t, err)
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

// loadOneOp makes a session that applies an op to a line of ones, of the length that [line] asks for,
// and gives the greatest result.
func loadOneOp(t testing.TB, box *Sandbox, op string) *Session {
	text := `
		%shape = "data"() {name:"shape",shape:[2],dtype:int64}
		%one = "full"() {shape:[1],value:1}
		%x = "full_with_tensor"(%one, %shape)
		` + op + `
		%greatest = "max"(%y)
		%out = "fetch"(%greatest) {name:"greatest",col:0}`
	session, err := box.LoadFS(t.Context(), fstest.MapFS{"op.pir": {Data: []byte(text)}}, "op.pir", Options{})
	require.NoError(t, err)
	return session
}

func line(length int64) feeds { return feeds{"shape": tensor.Vector(1, length)} }

// Ops that cannot cut a line into parts: two kernels in assembly, and a host kernel.
const (
	softmaxOp = `%y = "softmax"(%x)`
	normOp    = `%y, %mean, %variance = "layer_norm"(%x)`
	sortOp    = `%y, %indices = "argsort"(%x)`
)

func ones(n int) feeds {
	return feeds{"x": tensor.Must(tensor.New(slices.Repeat([]float32{1}, n), n, 1))}
}

func requireResult(t *testing.T, session *Session, inputs feeds, want float32) {
	outputs, err := session.Run(t.Context(), inputs)
	require.NoError(t, err)
	require.Equal(t, []float32{want}, tensor.Values[float32](outputs[0]))
}

func TestNoPassesAreAppliedUnlessNamed(t *testing.T) {
	text := `
		%x = "data"() {name:"x",shape:[1,1],dtype:float32}
		%unread = "sign"(%x)
		%y = "exp"(%x)
		%out = "fetch"(%y) {name:"y",col:0}`
	files := fstest.MapFS{"m.pir": {Data: []byte(text)}}
	session, err := newSandbox(t, Config{}).LoadFS(t.Context(), files, "m.pir", Options{Fetch: []string{"unread"}})
	require.NoError(t, err)
	requireResult(t, session, ones(1), 1)
}

func TestTheSampleGivesPaddlesAnswers(t *testing.T) { checkModels(t, "../../examples/sample") }

func TestRealModelsGivePaddlesAnswers(t *testing.T) { checkModels(t, modeltest.Shared(t, "")) }

func checkModels(t *testing.T, dir string) {
	box := newSandbox(t, Config{})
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

	session, err = box.Load(t.Context(), "testdata/square.pir", Options{Passes: []string{"dce"}, Fetch: []string{"x"}})
	require.NoError(t, err)
	requireResult(t, session, ones(1), 1)
	assert.Equal(t, "x", session.Outputs()[0].Name)

	_, err = box.Load(t.Context(), "testdata/absent.json", Options{})
	require.ErrorIs(t, err, fs.ErrNotExist)
	_, err = box.LoadFS(t.Context(), fstest.MapFS{"bad.json": {Data: []byte("{")}}, "bad.json", Options{})
	require.ErrorContains(t, err, "bad.json")
}

// Closing a sandbox waits for its guests, so this test ends only if they have really stopped.
func TestADeadlineEndsTheGuest(t *testing.T) {
	box := newSandbox(t, Config{})
	for _, c := range []struct {
		session     *Session
		long, short feeds
		want        float32
	}{
		{load(t, box, "testdata/endless.pir"), feeds{"go": tensor.Scalar(true)}, feeds{"go": tensor.Scalar(false)}, 0},
		{load(t, box, "testdata/square.pir"), ones(8000), ones(2), 8},
		{loadOneOp(t, box, sortOp), line(20e6), line(4), 1},
	} {
		ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
		_, err := c.session.Run(ctx, c.long)
		cancel()
		require.ErrorIs(t, err, context.DeadlineExceeded)
		requireResult(t, c.session, c.short, c.want)
	}
}

func TestTheTimeLimitIsNamed(t *testing.T) {
	session := load(t, newSandbox(t, Config{}), "testdata/endless.pir")
	session.box.config.Timeout = 50 * time.Millisecond // too short for a load on a busy machine
	_, err := session.Run(t.Context(), feeds{"go": tensor.Scalar(true)})
	require.ErrorIs(t, err, context.DeadlineExceeded)
	require.ErrorContains(t, err, "time limit of 50ms")
}

func TestThereIsATimeLimitByDefault(t *testing.T) {
	session, endless := load(t, newSandbox(t, Config{}), "testdata/endless.pir"), feeds{"go": tensor.Scalar(true)}
	defer func(usual time.Duration) { defaultTimeout = usual }(defaultTimeout)
	defaultTimeout = 20 * time.Millisecond
	_, err := session.Run(t.Context(), endless)
	require.ErrorContains(t, err, "time limit of 20ms")

	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	_, err = session.Run(ctx, endless)
	require.EqualError(t, err, context.DeadlineExceeded.Error(), "a deadline takes the place of the default")
}

func TestTheMemoryLimitHolds(t *testing.T) {
	session := load(t, newSandbox(t, Config{MemoryLimit: 64 << 20}), "testdata/square.pir")
	for _, n := range []int{5000, 50000, 20 << 20, 15 << 20} {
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
	request, err := withFiles(wire.Load, fsys, "home/a.json", minMemoryLimit)
	require.NoError(t, err)
	require.Equal(t, []wire.Array{wire.FromFile("home/a.json", []byte{}), wire.FromFile("home/a.pdiparams", []byte{})}, request.Arrays)
}

func TestAPathIntoAnArchiveSendsTheArchive(t *testing.T) {
	request, err := withFiles(wire.Load, fstest.MapFS{"home/all.tar": {}, "home/diary.txt": {}}, "home/all.tar/v5/det", minMemoryLimit)
	require.NoError(t, err)
	require.Equal(t, "home/all.tar/v5/det", request.Path)
	require.Equal(t, []wire.Array{wire.FromFile("home/all.tar", []byte{})}, request.Arrays)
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
