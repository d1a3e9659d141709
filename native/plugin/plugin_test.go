package plugin_test

import (
	"context"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/testenv"
	"github.com/pir/pir/native/internal/wasmfile"
	"github.com/pir/pir/native/plugin"
)

func faultyDefs(tb testing.TB, options plugin.Options) []op.Def {
	p, err := plugin.Open(tb.Context(), testenv.BuildPlugin(tb, "./testdata/faulty"), options)
	require.NoError(tb, err)
	tb.Cleanup(func() { require.NoError(tb, p.Close()) })
	return p.Defs()
}

// withFaulty runs a model, and then the op of testdata/faulty on a vector v.
func withFaulty(tb testing.TB, model *core.Model) *core.Session {
	b := model.Builder()
	b.Op("fetch", b.Value("custom_op.faulty", b.Value("data", "v", []int{tensor.Unknown}, tensor.Float32)), "y", len(model.Outputs()))
	require.NoError(tb, b.Err())
	session, err := core.NewSession(model, core.Options{})
	require.NoError(tb, err)
	return session
}

func feed(x ...float32) map[string]*tensor.Tensor {
	return map[string]*tensor.Tensor{"v": tensor.Vector(x...)}
}

func TestSessionOutlivesFaults(t *testing.T) {
	model, err := core.NewModel(faultyDefs(t, plugin.Options{MemoryLimit: 64 << 20, Timeout: 3 * time.Second})...)
	require.NoError(t, err)
	session := withFaulty(t, model)
	doubles := func(x float32) {
		got, err := session.Run(t.Context(), feed(x))
		if assert.NoError(t, err) {
			assert.Equal(t, []float32{2 * x}, tensor.Values[float32](got[0]))
		}
	}
	for fault, want := range map[float32]string{
		-1: "out of bounds memory access",
		-2: "took longer than 3s",
		-3: "out of memory",
		-4: "panicked: no luck",
		-5: "gives Out as float32",
		-6: "refused",
		-7: "the plug-in failed",
	} {
		_, err := session.Run(t.Context(), feed(fault))
		assert.ErrorContains(t, err, want)
		assert.ErrorContains(t, err, "custom_op.faulty")
		doubles(1)
	}

	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err = session.Run(ctx, feed(-2))
	require.ErrorIs(t, err, context.DeadlineExceeded)

	var callers sync.WaitGroup
	for i := range 32 {
		callers.Go(func() { doubles(float32(i)) })
	}
	callers.Wait()
}

// function is an export of a hand-made module.
type function struct {
	name string
	kind byte // 0 is () i32, 1 is (i32) i32, and 2 is (i32) i64
	code []byte
}

// module assembles a module with one page of zeros for its memory.
func module(functions ...function) []byte {
	sized := func(data ...byte) []byte { return wasmfile.AppendSized(nil, data) }
	n := byte(len(functions))
	kinds, bodies, exports := []byte{n}, []byte{n}, slices.Concat([]byte{n + 1}, sized([]byte("memory")...), []byte{2, 0})
	for i, f := range functions {
		kinds = append(kinds, f.kind)
		exports = slices.Concat(exports, sized([]byte(f.name)...), []byte{0, byte(i)})
		bodies = append(bodies, sized(slices.Concat([]byte{0}, f.code, []byte{0x0b})...)...)
	}
	return slices.Concat([]byte("\x00asm\x01\x00\x00\x00"),
		[]byte{1}, sized(3, 0x60, 0, 1, 0x7f, 0x60, 1, 0x7f, 1, 0x7f, 0x60, 1, 0x7f, 1, 0x7e),
		[]byte{3}, sized(kinds...), []byte{5}, sized(1, 0, 1), []byte{7}, sized(exports...), []byte{10}, sized(bodies...))
}

func TestOpenNamesWhatIsWrong(t *testing.T) {
	const i32, i64, minusOne = 0x41, 0x42, 0x7f // two instructions that give a constant, and one constant
	version, reserve := function{"pir_abi_version", 0, []byte{i32, 1}}, function{"pir_reserve", 1, []byte{i32, 0}}
	for want, wasm := range map[string][]byte{
		"cannot compile":                  []byte("text"),
		"does not export pir_abi_version": module(),
		"ABI version 2, want 1":           module(function{"pir_abi_version", 0, []byte{i32, 2}}),
		"does not export pir_call":        module(version, reserve),
		"want pir_call(i32) i64":          module(version, reserve, function{"pir_call", 1, []byte{i32, 0}}),
		"outside its memory":              module(version, reserve, function{"pir_call", 2, []byte{i64, minusOne}}),
		"cut off":                         module(version, reserve, function{"pir_call", 2, []byte{i64, 3}}),
	} {
		_, err := plugin.Open(t.Context(), wasm, plugin.Options{})
		assert.ErrorContains(t, err, want)
	}
}
