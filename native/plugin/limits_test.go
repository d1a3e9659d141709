package plugin_test

import (
	"context"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pir/pir/native/plugin"
)

// describing returns a module that runs code when it is asked for its ops. Its function 3, of type (i32) i32, is helper.
func describing(code, helper string) []byte {
	return module(function{"pir_abi_version", 0, []byte("\x41\x01")}, function{"pir_reserve", 1, []byte("\x41\x00")},
		function{"pir_call", 2, []byte(code + "\x42\x00")}, function{"helper", 1, []byte(helper)})
}

// Each of these would run for minutes or years, and has no loop.
func TestCodeWithoutLoopsIsStopped(t *testing.T) {
	const (
		callWith60 = "\x41\x3c\x10\x03\x1a"
		fibonacci  = "\x20\x00\x41\x02\x48\x04\x7f\x20\x00\x05" + "\x20\x00\x41\x01\x6b\x10\x03" + "\x20\x00\x41\x02\x6b\x10\x03" + "\x6a\x0b"
		grow32MiB  = "\x41\x80\x04\x40\x00\x1a"
		fill32MiB  = "\x41\x00\x41\x01\x41\x80\x80\x80\x10\xfc\x0b\x00"
		// if n != 0 { helper(n-1); fill }
		fillOnReturn = "\x20\x00\x04\x40" + "\x20\x00\x41\x01\x6b\x10\x03\x1a" + fill32MiB + "\x0b\x41\x00"
	)
	for name, wasm := range map[string][]byte{
		"recursion":       describing(callWith60, fibonacci),
		"fills in a row":  describing(grow32MiB+callWith60+strings.Repeat("\x41\x00\x10\x03\x1a", 1000), strings.Repeat(fill32MiB, 200)+"\x41\x00"),
		"fills on return": describing(grow32MiB+"\x41\x80\x80\x08\x10\x03\x1a", fillOnReturn),
	} {
		t.Run(name, func(t *testing.T) {
			_, err := plugin.Open(t.Context(), wasm, plugin.Options{Timeout: 100 * time.Millisecond})
			assert.ErrorContains(t, err, "took longer than 100ms")

			ctx, interrupt := context.WithCancel(t.Context())
			time.AfterFunc(100*time.Millisecond, interrupt)
			_, err = plugin.Open(ctx, wasm, plugin.Options{})
			assert.ErrorIs(t, err, context.Canceled)
		})
	}
}

func TestAPluginCannotReachItsCounter(t *testing.T) {
	_, err := plugin.Open(t.Context(), describing("\x41\x00\x24\x00", "\x41\x00"), plugin.Options{})
	assert.ErrorContains(t, err, "sets a global that it does not have")
}

func TestGrowingMemoryLeavesNoCopies(t *testing.T) {
	if slices.Contains([]string{"windows", "plan9"}, runtime.GOOS) {
		t.Skip("the memory is on Go's heap")
	}
	const grow16MiB = "\x41\x80\x02\x40\x00\x1a"
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := plugin.Open(t.Context(), describing(strings.Repeat(grow16MiB, 16), "\x41\x00"), plugin.Options{})
	runtime.ReadMemStats(&after)
	require.ErrorContains(t, err, "cut off", "it has run to its empty reply")
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(16<<20))
}
