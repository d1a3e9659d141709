//go:build vulkan

package engine

import (
	"context"
	"slices"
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
	return e.NewSession().(*accelerator)
}

const (
	result driver.Buffer = 1 + iota
	operand
)

// prepare readies a program that reads an input of ones and writes a result, with those lengths.
func prepare(t testing.TB, a *accelerator, program *shader.Program, reads, writes int) (*task, *driver.Call) {
	var arena layout
	places := map[driver.Buffer]driver.Place{operand: arena.take(4 * reads), result: arena.take(4 * writes)}
	loaded, err := a.load(&driver.Batch{Inputs: []driver.Buffer{operand}, Outputs: []driver.Buffer{result}, Places: places, Arena: arena.end}, program)
	require.NoError(t, err)
	ones := tensor.Vector(slices.Repeat([]float32{1}, reads)...)
	return loaded, &driver.Call{Inputs: []driver.Operand{{Memory: ones.Bytes()}}, Outputs: []driver.Operand{{Memory: make([]byte, 4*writes)}}}
}

func requireAll(t testing.TB, want int, call *driver.Call) {
	memory := call.Outputs[0].Memory
	got := tensor.Values[float32](tensor.Must(tensor.FromBytes(tensor.Float32, memory, len(memory)/4)))
	require.Equal(t, []float32{float32(want)}, slices.Compact(slices.Clone(got)))
}

func programOf(a *accelerator, step driver.Step) *shader.Program {
	program := shader.NewProgram(a.target, noConstants)
	program.Add(step)
	return program
}

func square(n int) driver.Step {
	shape := tensor.Shape{n, n}
	x := driver.Dense(operand, shape)
	return &driver.GEMM{DType: tensor.Float32, M: n, N: n, K: n, A: x, B: x, Out: driver.Dense(result, shape)}
}

func TestRunAfterOneThatWasAbandoned(t *testing.T) {
	const n = 256
	a := open(t, true)
	loaded, call := prepare(t, a, programOf(a, square(n)), n*n, n*n)
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	require.NoError(t, loaded.ready(false))
	if err := loaded.run(ended, call); err != nil { // a fast GPU may finish
		require.ErrorIs(t, err, context.Canceled)
	}
	call.Times = make([]time.Duration, 1)
	require.NoError(t, loaded.Run(t.Context(), call))
	requireAll(t, n, call)
}

func TestAnArenaPastTheDevicesMemory(t *testing.T) {
	a := open(t, true)
	loaded, call := prepare(t, a, programOf(a, square(2)), 4, 4)
	size := loaded.arenaSize
	loaded.arenaSize = 1 << 45
	require.ErrorIs(t, loaded.Run(t.Context(), call), vk.ErrOutOfMemory)
	loaded.arenaSize = size
	require.NoError(t, loaded.Run(t.Context(), call))
	requireAll(t, 2, call)
}

func TestSpareBuffersMakeRoom(t *testing.T) {
	a := open(t, true)
	a.device.MaxAllocations = 2 // one is the staging buffer
	first, err := a.Upload(t.Context(), make([]byte, 1))
	require.NoError(t, err)
	_, err = a.Upload(t.Context(), make([]byte, 2))
	require.ErrorIs(t, err, vk.ErrOutOfMemory)
	first.Free()
	_, err = a.Upload(t.Context(), make([]byte, 2))
	require.NoError(t, err)
	require.ErrorIs(t, first.Download(t.Context(), make([]byte, 1)), errFreed)
}

func TestValidationIsHeard(t *testing.T) {
	a := open(t, true)
	require.ErrorContains(t, a.alone(t.Context(), func() error {
		buffer, err := a.device.NewBuffer(8, false)
		require.NoError(t, err)
		return a.copiesIn.Record(func() {
			for range 2 { // with no barrier between
				a.copiesIn.Copy(vk.Range{Buffer: buffer, Size: 4}, vk.Range{Buffer: buffer, Offset: 4, Size: 4})
			}
		})
	}), "SYNC-HAZARD")
}
