//go:build vulkan

package engine

import (
	"context"
	"fmt"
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
	return e.newSession()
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
	require.NoError(t, loaded.ready())
	if err := loaded.run(ended, call); err != nil { // a fast GPU may finish
		require.ErrorIs(t, err, context.Canceled)
	}
	call.Times = make([]time.Duration, 1)
	require.NoError(t, loaded.Run(t.Context(), call))
	requireAll(t, n, call)
}

func TestALargeStepRunsInSubmitsThatKeepToTheBudget(t *testing.T) {
	const n = 256
	a := open(t, true)
	program := programOf(a, square(n))
	budget := program.Dispatches[0].Work / 3
	var submits int
	for next := (position{}); next.dispatch == 0; submits++ {
		p, work := cut(program.Dispatches, next, budget)
		require.LessOrEqual(t, work, budget)
		next = p.end
	}
	require.GreaterOrEqual(t, submits, 3)

	loaded, call := prepare(t, a, program, n*n, n*n)
	a.pace.budget, call.Times = budget, make([]time.Duration, 1)
	require.NoError(t, loaded.Run(t.Context(), call))
	requireAll(t, n, call)
	require.Positive(t, loaded.recorded.start.group, "the last submit had the whole step")
}

func TestTheBudgetFollowsTheMeasuredSpeed(t *testing.T) {
	p := pace{budget: 1 << 30}
	p.learn(1000, time.Second)
	require.EqualValues(t, 1<<30, p.budget, "a small submit shows only the overhead")
	p.learn(1<<30, 8*submitTime)
	require.EqualValues(t, 1<<27, p.budget)
	p.learn(1<<27, time.Nanosecond)
	require.EqualValues(t, 1<<28, p.budget)
}

func TestADeviceThatAnswersWronglyIsRefused(t *testing.T) {
	a := open(t, true)
	require.NoError(t, a.Check(t.Context()))
	kernelOf := func(r driver.Reduction) shader.Kernel {
		return programOf(a, &driver.Reduce{DType: tensor.Float32, Reduction: r, Axis: driver.Axis{Outer: 1, Extent: 1, Inner: 1}, X: operand, Out: result}).Dispatches[0].Kernel
	}
	minimum, err := a.pipeline(kernelOf(driver.Minimum))
	require.NoError(t, err)
	a.pipelines[fmt.Sprint(kernelOf(driver.Maximum))] = minimum
	require.ErrorContains(t, a.Check(t.Context()), "a maximum")
}

func TestAnArenaPastTheDevicesMemory(t *testing.T) {
	a := open(t, true)
	loaded, call := prepare(t, a, programOf(a, square(2)), 4, 4)
	pieces := loaded.pieces
	loaded.pieces = []int{1 << 45}
	require.ErrorIs(t, loaded.Run(t.Context(), call), vk.ErrOutOfMemory)
	loaded.pieces = pieces
	require.NoError(t, loaded.Run(t.Context(), call))
	requireAll(t, 2, call)
}

func TestSpareBuffersMakeRoom(t *testing.T) {
	a := open(t, true)
	a.device.MaxAllocations = 2 // one is the staging buffer
	first, err := a.Upload(t.Context(), make([]byte, 1))
	require.NoError(t, err)
	_, err = a.Upload(t.Context(), make([]byte, 1000))
	require.ErrorIs(t, err, vk.ErrOutOfMemory)
	first.Free()
	_, err = a.Upload(t.Context(), make([]byte, 1000))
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
