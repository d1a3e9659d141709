//go:build vulkan

package gpu_test

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/gpu"
)

func TestChoice(t *testing.T) {
	all, err := gpu.List()
	require.NoError(t, err)
	for _, choice := range []string{"", "0", strings.ToUpper(all[0].Name[:5])} {
		device, err := gpu.Open(gpu.Options{Choice: choice, NoCache: true})
		require.NoError(t, err)
		require.Equal(t, all[0], device.Info())
		require.NoError(t, device.Close())
	}
	_, err = gpu.Open(gpu.Options{Choice: "abacus"})
	require.ErrorContains(t, err, `no GPU matches "abacus", want one of 0: `+all[0].Name)
}

func TestTheCacheIsWherePIRCacheSays(t *testing.T) {
	t.Setenv("PIR_CACHE", t.TempDir())
	for _, noCache := range []bool{true, false} {
		device, err := gpu.Open(gpu.Options{NoCache: noCache})
		require.NoError(t, err)
		require.NoError(t, device.Close())
		kept, err := filepath.Glob(filepath.Join(os.Getenv("PIR_CACHE"), "vulkan", "*"))
		require.NoError(t, err)
		require.Equal(t, noCache, len(kept) == 0)
		require.Equal(t, noCache, strings.Contains(strings.Join(device.Describe(), "\n"), "the defaults"))
	}
}

func TestNoDriver(t *testing.T) {
	t.Setenv("VK_ICD_FILENAMES", t.TempDir())
	t.Setenv("VK_DRIVER_FILES", t.TempDir())
	_, err := gpu.Open(gpu.Options{})
	require.ErrorContains(t, err, "install")
}

// MoltenVK is such a driver. The loader hides it from programs that do not ask for it.
func TestFindsAPortabilityDriver(t *testing.T) {
	manifest := filepath.Join(t.TempDir(), "driver.json")
	require.NoError(t, os.WriteFile(manifest, []byte(`{
		"file_format_version": "1.0.1",
		"ICD": {"library_path": "libvulkan_lvp.so", "api_version": "1.1.0", "is_portability_driver": true}
	}`), 0o600))
	t.Setenv("VK_ICD_FILENAMES", manifest)
	t.Setenv("VK_DRIVER_FILES", manifest)
	require.Equal(t, "software", open(t).Info().Kind)
}

func open(t *testing.T) *gpu.Device {
	device, err := gpu.Open(gpu.Options{Validate: true})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, device.Close()) })
	return device
}

// compile returns a session of a function of the vector x.
func compile(t *testing.T, device core.Device, place ir.PlaceKind, function func(b *ir.Builder, x *ir.Value) *ir.Value) *core.Session {
	model, err := core.NewModel()
	require.NoError(t, err)
	b := model.Builder()
	b.Op("fetch", function(b, b.Value("data", "x", []int{tensor.Unknown}, tensor.Float32, ir.Place{Kind: place})), "out", 0)
	require.NoError(t, b.Err())
	session, err := core.NewSession(model, core.Options{Device: device})
	require.NoError(t, err)
	return session
}

func double(b *ir.Builder, x *ir.Value) *ir.Value { return b.Value("add", x, x) }

// sumBefore is cumsum(y) - y with y = x + x. The cumsum is the CPU's, so y crosses two cuts.
func sumBefore(b *ir.Builder, x *ir.Value) *ir.Value {
	y := double(b, x)
	return b.Value("subtract", b.Value("cumsum", y, 0), y)
}

func ones(n int) map[string]*tensor.Tensor {
	return map[string]*tensor.Tensor{"x": tensor.Vector(slices.Repeat([]float32{1}, n)...)}
}

func TestProfileShowsCuts(t *testing.T) {
	device := open(t)
	for name, c := range map[string]struct {
		place    ir.PlaceKind
		function func(b *ir.Builder, x *ir.Value) *ir.Value
		want     string
	}{
		"an op of the CPU's": {ir.CPU, sumBefore, "vulkan:map vulkan:submit : vulkan:map vulkan:submit"},
		"a feed's place":     {ir.GPU, double, "vulkan:upload vulkan:map vulkan:submit"},
		"branches share their cuts": {ir.AnyPlace, func(b *ir.Builder, x *ir.Value) *ir.Value {
			return b.Value("add", b.Value("cumsum", double(b, x), 0), b.Value("cumsum", b.Value("abs", x), 0))
		}, "vulkan:map vulkan:map vulkan:submit : : vulkan:map vulkan:submit"},
		"a copy is not worth a cut": {ir.AnyPlace, func(b *ir.Builder, x *ir.Value) *ir.Value {
			return b.Value("cumsum", b.Value("flip", b.Value("cumsum", x, 0), []int{0}), 0)
		}, ": :copy :"},
	} {
		timings, err := compile(t, device, c.place, c.function).Profile(t.Context(), ones(5))
		require.NoError(t, err, name)
		var got []string
		for _, timing := range timings {
			kind, _, _ := strings.Cut(timing.Step, " ")
			got = append(got, timing.Device+":"+kind)
			require.True(t, kind != "map" || timing.Time > 0, name)
		}
		require.Equal(t, c.want, strings.Join(got, " "), name)
	}
}

func TestAnIndexOutOfRangeNamesItsOp(t *testing.T) {
	session := compile(t, open(t), ir.AnyPlace, func(b *ir.Builder, x *ir.Value) *ir.Value {
		return b.Value("gather", double(b, x), b.Value("cast", x, tensor.Int32))
	})
	_, err := session.Run(t.Context(), map[string]*tensor.Tensor{"x": tensor.Vector[float32](0, 2)})
	require.ErrorContains(t, err, "pd_op.gather")
	require.ErrorContains(t, err, "the index 2 is out of range for a dimension of 2")
	outputs, err := session.Run(t.Context(), map[string]*tensor.Tensor{"x": tensor.Vector[float32](1, -2)})
	require.NoError(t, err)
	require.Equal(t, []float32{-4, 2}, tensor.Values[float32](outputs[0]))
}

func TestRunsOfManySizesAtOnce(t *testing.T) {
	session := compile(t, open(t), ir.GPU, sumBefore)
	var group errgroup.Group
	results := make([][]*tensor.Tensor, 40)
	for i := range results {
		group.Go(func() (err error) {
			results[i], err = session.Run(t.Context(), ones(1+i%10*100))
			runtime.GC()
			return err
		})
	}
	require.NoError(t, group.Wait())
	for _, outputs := range results {
		for i, value := range tensor.Values[float32](outputs[0]) {
			require.Equal(t, float32(2*i), value)
		}
	}
}

func TestCancelAndClose(t *testing.T) {
	device := open(t)
	session := compile(t, device, ir.AnyPlace, sumBefore)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := session.Run(ctx, ones(3))
	require.ErrorIs(t, err, context.Canceled)
	_, err = session.Run(t.Context(), ones(3))
	require.NoError(t, err)

	require.NoError(t, device.Close())
	for _, n := range []int{3, 4} {
		_, err = session.Run(t.Context(), ones(n))
		require.ErrorContains(t, err, "the GPU is closed")
	}
}
