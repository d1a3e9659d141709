package cpu

import (
	"bytes"
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/pir/pir/core/internal/kernel"
	"github.com/pir/pir/core/internal/memory"
	"github.com/pir/pir/core/internal/weights"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// A rig holds the buffers of one step under test.
type rig struct {
	dtype   tensor.DType
	random  *rand.Rand
	tensors []*tensor.Tensor
}

func newRig(dtype tensor.DType, seed uint64) *rig {
	return &rig{dtype: dtype, random: rand.New(rand.NewPCG(seed, 1)), tensors: []*tensor.Tensor{tensor.Vector[bool]()}}
}

func drawRig(t *rapid.T, dtypes ...tensor.DType) *rig {
	return newRig(rapid.SampledFrom(dtypes).Draw(t, "dtype"), rapid.Uint64().Draw(t, "seed"))
}

func (r *rig) add(t *tensor.Tensor) driver.Buffer {
	r.tensors = append(r.tensors, t)
	return driver.Buffer(len(r.tensors) - 1)
}

func (r *rig) of(values ...float64) driver.Buffer { return r.add(tensor.Vector(values...).As(r.dtype)) }

// noise adds a buffer of n normally distributed values.
func (r *rig) noise(n int) driver.Buffer {
	values := make([]float64, n)
	for i := range values {
		values[i] = 3 * r.random.NormFloat64()
	}
	return r.of(values...)
}

func (r *rig) values(b driver.Buffer) []float64 { return tensor.Values[float64](r.tensors[b].Clone()) }

func (r *rig) prepare(t require.TestingT, step driver.Step, threads int) (driver.Task, *driver.Frame) {
	device, err := New(0)
	require.NoError(t, err)
	device.threads = threads
	return r.prepareOn(t, device, step, r.constants())
}

// constants makes constants of some buffers.
func (r *rig) constants(names ...driver.Buffer) driver.Constants {
	set := new(weights.Store).NewSet(nil)
	return func(name driver.Buffer) driver.Weight {
		if name != driver.None && slices.Contains(names, name) {
			return set.Add(r.tensors[name])
		}
		return nil
	}
}

func (r *rig) prepareOn(t require.TestingT, device *Backend, step driver.Step, constants driver.Constants) (driver.Task, *driver.Frame) {
	task, err := device.Prepare(step, constants)
	require.NoError(t, err)
	return task, r.frameFor(task)
}

func (r *rig) frameFor(task driver.Task) *driver.Frame {
	scratch := memory.Aligned(task.Scratch())
	copy(scratch, bytes.Repeat([]byte{0xff}, len(scratch)))
	frame := &driver.Frame{Context: context.Background(), Scratch: scratch}
	for _, t := range r.tensors {
		frame.Memory = append(frame.Memory, slices.Clip(t.Bytes()))
	}
	return frame
}

// doubled returns a copy of the rig in float64.
func (r *rig) doubled() *rig {
	double := &rig{dtype: tensor.Float64, random: r.random}
	for _, t := range r.tensors {
		double.add(t.As(tensor.Float64))
	}
	return double
}

// expectEverywhere runs a step on each instruction set, where one thread and three must give the same bits.
func (r *rig) expectEverywhere(t require.TestingT, step driver.Step, constants driver.Constants, want []float64, magnitude float64) {
	_, writes := step.Buffers()
	out := r.tensors[writes[0]].Bytes()
	before := bytes.Clone(out)
	for _, set := range kernel.Available() {
		var results [][]byte
		for _, threads := range []int{1, 3} {
			copy(out, before)
			task, frame := r.prepareOn(t, &Backend{threads: threads, set: set}, step, constants)
			require.NoError(t, task.Run(frame))
			results = append(results, bytes.Clone(out))
		}
		r.expect(t, writes[0], want, magnitude)
		require.True(t, bytes.Equal(results[0], results[1]), "on %v the result depends on the number of threads", set)
	}
}

// run runs a step on three threads and on one, which must give the same bits.
func (r *rig) run(t require.TestingT, step driver.Step) {
	_, writes := step.Buffers()
	out := r.tensors[writes[0]].Bytes()
	before := bytes.Clone(out)
	task, frame := r.prepare(t, step, 3)
	require.NoError(t, task.Run(frame))
	threaded := bytes.Clone(out)
	copy(out, before)
	task, frame = r.prepare(t, step, 1)
	require.NoError(t, task.Run(frame))
	require.True(t, bytes.Equal(threaded, out), "the result depends on the number of threads")
	checkOverwriting(t, task, frame)
}

// checkOverwriting gives a task's result the memory of each operand that it offers, which must change nothing.
func checkOverwriting(t require.TestingT, task driver.Task, frame *driver.Frame) {
	out, operands := task.(driver.Overwriter).Overwrites()
	for _, operand := range operands {
		run := func(shared bool) []byte {
			own := *frame
			own.Memory = slices.Clone(frame.Memory)
			if own.Memory[out] = bytes.Clone(frame.Memory[operand]); shared {
				own.Memory[operand] = own.Memory[out]
			}
			require.NoError(t, task.Run(&own))
			return own.Memory[out]
		}
		if len(frame.Memory[operand]) == len(frame.Memory[out]) {
			require.True(t, bytes.Equal(run(false), run(true)), "the result cannot lie over its operand")
		}
	}
}

// expect compares a buffer with exact values, allowing for rounding errors in numbers of the given magnitude.
func (r *rig) expect(t require.TestingT, b driver.Buffer, want []float64, magnitude float64) {
	tolerance := 1e-13
	if r.dtype == tensor.Float32 {
		tolerance = 2e-6
	}
	got := r.values(b)
	require.Len(t, got, len(want))
	for i, w := range want {
		near := !math.IsInf(w, 0) && math.Abs(got[i]-w) <= tolerance*(magnitude+math.Abs(w))
		if !near && got[i] != w && (!math.IsNaN(w) || !math.IsNaN(got[i])) {
			require.Failf(t, "wrong value", "element %d of %d is %v; want %v", i, len(want), got[i], w)
		}
	}
}

func (r *rig) benchmark(b *testing.B, step driver.Step) {
	b.Helper()
	task, frame := r.prepare(b, step, 1)
	for b.Loop() {
		require.NoError(b, task.Run(frame))
	}
}
