//go:build vulkan

package gpu_test

import (
	"context"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/gpu"
)

func TestChoice(t *testing.T) {
	all, err := gpu.List()
	require.NoError(t, err)
	for _, choice := range []string{"", "0", strings.ToUpper(all[0].Name[:5])} {
		device, err := gpu.Open(gpu.Options{Choice: choice})
		require.NoError(t, err)
		require.Equal(t, all[0], device.Info())
		require.NoError(t, device.Close())
	}
	_, err = gpu.Open(gpu.Options{Choice: "abacus"})
	require.ErrorContains(t, err, `no GPU matches "abacus", want one of 0: `+all[0].Name)
}

func TestNoDriver(t *testing.T) {
	t.Setenv("VK_ICD_FILENAMES", t.TempDir())
	t.Setenv("VK_DRIVER_FILES", t.TempDir())
	_, err := gpu.Open(gpu.Options{})
	require.ErrorContains(t, err, "install")
}

// split computes cumsum(y) - y with y = x + x. The cumsum is the CPU's, so y crosses two cuts.
func split(t *testing.T) (*gpu.Device, *core.Session) {
	device, err := gpu.Open(gpu.Options{Validate: true})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, device.Close()) })
	model, err := core.NewModel()
	require.NoError(t, err)
	b := model.Builder()
	x := b.Value("data", "x", []int{tensor.Unknown}, tensor.Float32)
	y := b.Value("add", x, x)
	b.Op("fetch", b.Value("subtract", b.Value("cumsum", y, 0), y), "out", 0)
	require.NoError(t, b.Err())
	session, err := core.NewSession(model, core.Options{Device: device})
	require.NoError(t, err)
	return device, session
}

func ones(n int) map[string]*tensor.Tensor {
	return map[string]*tensor.Tensor{"x": tensor.Vector(slices.Repeat([]float32{1}, n)...)}
}

func TestProfileShowsCuts(t *testing.T) {
	_, session := split(t)
	timings, err := session.Profile(t.Context(), ones(5))
	require.NoError(t, err)
	var got []string
	for _, timing := range timings {
		kind, _, _ := strings.Cut(timing.Step, " ")
		got = append(got, timing.Device+":"+kind)
	}
	require.Equal(t, []string{"vulkan:map", "vulkan:submit", ":", "vulkan:map", "vulkan:submit"}, got)
	require.Positive(t, timings[0].Time)
}

func TestRunsOfManySizesAtOnce(t *testing.T) {
	_, session := split(t)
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
	device, session := split(t)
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
