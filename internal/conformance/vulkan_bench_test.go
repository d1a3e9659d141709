//go:build vulkan

package conformance_test

import (
	"context"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/gpu"
	"github.com/pir/pir/internal/driver"
	"github.com/pir/pir/internal/hidden"
)

// benchmarkShapes holds the five benchmark models, with the shapes of their inputs.
var benchmarkShapes = map[string]tensor.Shape{
	"pir-ppocrv5-mobile-det":  {1, 3, 640, 640},
	"pir-ppocrv5-mobile-rec":  {1, 3, 48, 320},
	"resnet50":                {1, 3, 224, 224},
	"pir-mobilenet-v3-large":  {1, 3, 224, 224},
	"pir-transformer-encoder": {1, 128},
}

// eachBenchmarkModel repeats each model's own input over its shape, and returns how many PIR_MODELS has.
func eachBenchmarkModel(t testing.TB, use func(name string, model *core.Model, inputs map[string]*tensor.Tensor)) (found int) {
	for _, c := range realModels(t) {
		shape := benchmarkShapes[c.Name]
		if shape == nil {
			continue
		}
		inputs := inputsOf(t, c)
		for name, own := range inputs {
			inputs[name] = tensor.Must(tensor.Zeros(own.DType(), shape...))
			for rest := inputs[name].Bytes(); len(rest) > 0; {
				rest = rest[copy(rest, own.Bytes()):]
			}
		}
		use(c.Name, withWeights(t, c), inputs)
		found++
	}
	return found
}

// idleGPU takes the steps that a GPU would, and skips them: a software device needs a minute for the five models.
type idleGPU struct{ driver.Device }

type idleSession struct{ driver.DeviceSession }

func (g idleGPU) NewSession() driver.DeviceSession { return idleSession{g.Device.NewSession()} }

func (a idleSession) Load(*driver.Batch, driver.Constants) (driver.BatchTask, error) {
	return a, nil
}

func (idleSession) Arena() int { return 0 }

func (idleSession) Run(context.Context, *driver.Call) error { return nil }

func TestVulkanOneSubmit(t *testing.T) {
	device := validatedGPU(t)
	hardware := hidden.Of(device)
	*hardware = idleGPU{*hardware}
	found := eachBenchmarkModel(t, func(name string, model *core.Model, inputs map[string]*tensor.Tensor) {
		timings, err := session(t, model, core.Options{Device: device}).Profile(t.Context(), inputs)
		require.NoError(t, err, name)
		submits, onCPU := cuts(timings)
		require.Equal(t, 1, submits, name)
		require.Empty(t, onCPU, name)
	})
	require.Len(t, benchmarkShapes, found)
}

// BenchmarkVulkanModels reports the least time of each model on the GPU and on the CPU, with the copies in and out.
func BenchmarkVulkanModels(b *testing.B) {
	if !*cache {
		b.Setenv("PIR_CACHE", b.TempDir())
	}
	device, err := gpu.Open(gpu.Options{})
	require.NoError(b, err)
	b.Cleanup(func() { require.NoError(b, device.Close()) })
	eachBenchmarkModel(b, func(name string, model *core.Model, inputs map[string]*tensor.Tensor) {
		b.Run(name, func(b *testing.B) {
			onGPU := leastMilliseconds(b, session(b, model, core.Options{Device: device}), inputs)
			onCPU := leastMilliseconds(b, session(b, model, core.Options{}), inputs)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(onGPU, "GPU-ms")
			b.ReportMetric(onCPU, "CPU-ms")
			b.ReportMetric(onCPU/onGPU, "times-CPU")
		})
	})
}

// leastMilliseconds runs for half a second, and at least twice, since the first run compiles.
func leastMilliseconds(b *testing.B, s *core.Session, inputs map[string]*tensor.Tensor) float64 {
	least := time.Duration(math.MaxInt64)
	for run, first := 0, time.Now(); run < 2 || time.Since(first) < time.Second/2; run++ {
		started := time.Now()
		_, err := s.Run(b.Context(), inputs)
		require.NoError(b, err)
		least = min(least, time.Since(started))
		if run == 0 {
			first = time.Now()
		}
	}
	return float64(least) / float64(time.Millisecond)
}
