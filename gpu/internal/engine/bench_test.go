//go:build vulkan

package engine

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/gpu/internal/shader"
	"github.com/pir/pir/internal/driver"
)

// race is a step, and a naive shader that does the same. From reads ones, each makes writes times the number want.
type race struct {
	step                driver.Step
	naive               string
	push                []int32
	reads, writes, want int
	work                float64
	unit                string
}

// run reports the best speed of both, by the device's clock.
func (r race) run(b *testing.B, a *accelerator) {
	naive := &shader.Program{Ends: []int{1}, Dispatches: []shader.Dispatch{{
		Kernel: shader.Kernel{Shader: r.naive}, Buffers: []driver.Buffer{result, operand, operand}, Push: r.push, Groups: (r.writes + shader.Threads - 1) / shader.Threads,
	}}}
	naive.Dispatches[0].Work = 64 * int64(r.work) // so that it too is cut into short submits
	least := []time.Duration{math.MaxInt64, math.MaxInt64}
	for i, program := range []*shader.Program{programOf(a, r.step), naive} {
		loaded, call := prepare(b, a, program, r.reads, r.writes)
		call.Times = make([]time.Duration, 1)
		for range b.N {
			require.NoError(b, loaded.Run(b.Context(), call))
			least[i] = min(least[i], call.Times[0])
		}
		requireAll(b, r.want, call)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(r.work/float64(least[0]), r.unit)
	b.ReportMetric(r.work/float64(least[1]), "naive-"+r.unit)
	b.ReportMetric(float64(least[1])/float64(least[0]), "times-naive")
}

func BenchmarkKernels(b *testing.B) {
	a := open(b, false)
	require.NoError(b, a.Start(b.Context(), b.TempDir()))
	b.Logf("on %s (%s), with the tiles %v", a.device.Name, a.device.Kind, a.target.Tiles)
	// The baseline has one thread for a row. Lavapipe cuts its loop short past 65535 iterations, and a GPU would be reset.
	const width = 60000
	n, rows := 4096, min(1<<30, a.maxRange)/(4*width)
	if a.device.Kind == "software" { // which would take minutes
		n, rows = 256, 16
	}
	b.Run("matmul", func(b *testing.B) {
		race{
			step: square(n), naive: "naive_gemm", push: []int32{int32(n)},
			reads: n * n, writes: n * n, want: n, work: float64(square(n).FLOPs()), unit: "GFLOP/s",
		}.run(b, a)
	})
	b.Run("sum", func(b *testing.B) {
		race{
			step:  &driver.Reduce{DType: tensor.Float32, Axis: driver.Axis{Outer: rows, Extent: width, Inner: 1}, X: operand, Out: result},
			naive: "naive_sum", push: []int32{int32(rows), int32(width)},
			reads: rows * width, writes: rows, want: width, work: float64(4 * rows * width), unit: "GB/s",
		}.run(b, a)
	})
}
