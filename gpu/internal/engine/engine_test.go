//go:build vulkan

package engine

import (
	"context"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/gpu/internal/shader"
	"github.com/pir/pir/gpu/internal/vk"
	"github.com/pir/pir/internal/driver"
)

func open(t testing.TB, validate bool) *accelerator {
	instance, err := vk.NewInstance(validate)
	require.NoError(t, err)
	adapters, err := instance.Adapters()
	require.NoError(t, err)
	e, err := Open(instance, adapters[0])
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, e.Close()) })
	return e.NewAccelerator().(*accelerator)
}

const (
	result driver.Buffer = 1 + iota
	operand
)

// prepare readies a program that reads a weight of ones and writes a result, with those lengths.
func prepare(t testing.TB, a *accelerator, program shader.Program, reads, writes int) (*task, *driver.Frame) {
	ones := tensor.Must(tensor.Zeros(tensor.Float32, reads))
	values := tensor.Values[float32](ones)
	for i := range values {
		values[i] = 1
	}
	var arena layout
	batch := &driver.Batch{Outputs: []driver.Buffer{result}, Places: map[driver.Buffer]driver.Place{result: arena.take(4 * writes)}}
	batch.Arena = arena.end
	constants := map[driver.Buffer]*tensor.Tensor{operand: ones}
	loaded, err := a.load(batch, program, []int{len(program.Dispatches)}, func(id driver.Buffer) *tensor.Tensor { return constants[id] })
	require.NoError(t, err)
	return loaded, &driver.Frame{Context: t.Context(), Memory: [][]byte{result: make([]byte, 4*writes)}}
}

func first(frame *driver.Frame) float32 {
	return tensor.Values[float32](tensor.Must(tensor.FromBytes(tensor.Float32, frame.Memory[result][:4])))[0]
}

func square(n int) (program shader.Program) {
	shape := tensor.Shape{n, n}
	x := driver.Dense(operand, shape)
	program.Add(&driver.Product{DType: tensor.Float32, M: n, N: n, K: n, A: x, B: x, Out: driver.Dense(result, shape)})
	return program
}

func TestNewSizeCompilesNothingAndRunsAreReplayed(t *testing.T) {
	a := open(t, true)
	for _, n := range []int{3, 130} {
		loaded, frame := prepare(t, a, square(n), n*n, n*n)
		require.NoError(t, loaded.Run(frame))
		recorded := loaded.commands
		require.NoError(t, loaded.Run(frame))
		require.Same(t, recorded, loaded.commands)
		require.Equal(t, float32(n), first(frame))
	}
	require.Len(t, a.pipelines, 1)
}

func TestOutOfMemoryIsAnError(t *testing.T) {
	loaded, frame := prepare(t, open(t, false), square(2), 4, 4)
	size := loaded.arenaSize
	loaded.arenaSize = 1 << 45
	require.ErrorContains(t, loaded.Run(frame), "out of GPU memory")
	loaded.arenaSize = size
	require.NoError(t, loaded.Run(frame))
	require.Equal(t, float32(2), first(frame))
}

func TestRunAfterOneThatWasAbandoned(t *testing.T) {
	const n = 256
	a := open(t, true)
	loaded, frame := prepare(t, a, square(n), n*n, n*n)
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if err := loaded.run(&driver.Frame{Context: ended, Memory: frame.Memory}, false); err != nil { // a fast GPU may finish
		require.ErrorIs(t, err, context.Canceled)
	}
	_, err := loaded.Profile(frame)
	require.NoError(t, err)
	require.Equal(t, float32(n), first(frame))
}

func TestValidationIsHeard(t *testing.T) {
	a := open(t, true)
	require.ErrorContains(t, a.alone(t.Context(), func() error {
		buffer, err := a.device.NewBuffer(8, false)
		require.NoError(t, err)
		_, err = a.device.Record(0, 0, func(c *vk.Commands) {
			for range 2 { // with no barrier between
				c.Copy(vk.Range{Buffer: buffer, Size: 4}, vk.Range{Buffer: buffer, Offset: 4, Size: 4})
			}
		})
		return err
	}), "SYNC-HAZARD")
}

// race reports the best speed of a program and of its baseline, by the device's clock. Both give want.
func race(b *testing.B, a *accelerator, program shader.Program, naive shader.Dispatch, reads, writes, want int, work float64, unit string) {
	least := []time.Duration{math.MaxInt64, math.MaxInt64}
	for i, p := range []shader.Program{program, {Dispatches: []shader.Dispatch{naive}}} {
		loaded, frame := prepare(b, a, p, reads, writes)
		for range b.N {
			times, err := loaded.Profile(frame)
			require.NoError(b, err)
			least[i] = min(least[i], times[0])
		}
		require.Equal(b, float32(want), first(frame))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(work/float64(least[0]), unit)
	b.ReportMetric(work/float64(least[1]), "naive-"+unit)
	b.ReportMetric(float64(least[1])/float64(least[0]), "times-naive")
}

func BenchmarkKernels(b *testing.B) {
	a := open(b, false)
	b.Log(a.device.Name)
	// Lavapipe would take minutes over the large sizes, and cuts the baseline's loop short past 65535 turns.
	n, rows, width := 4096, 16, min(1<<24, a.maxRange/64)
	if a.device.Kind == "software" {
		n, rows, width = 256, 16, 60000
	}
	b.Run("matmul", func(b *testing.B) {
		naive := shader.Dispatch{Shader: "naive_product", Buffers: []driver.Buffer{result, operand, operand}, Push: []int32{int32(n)}, Groups: n * n / shader.Threads}
		race(b, a, square(n), naive, n*n, n*n, n, 2*math.Pow(float64(n), 3), "GFLOP/s")
	})
	b.Run("sum", func(b *testing.B) {
		var staged shader.Program
		staged.Add(&driver.Reduce{DType: tensor.Float32, Axis: driver.Axis{Outer: rows, Extent: width, Inner: 1}, X: operand, Out: result})
		naive := shader.Dispatch{Shader: "naive_sum", Buffers: []driver.Buffer{result, operand}, Push: []int32{int32(rows), int32(width)}, Groups: 1}
		race(b, a, staged, naive, rows*width, rows, width, float64(4*rows*width), "GB/s")
	})
}
