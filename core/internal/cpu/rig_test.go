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
	task, err := device.Prepare(step, func(driver.Buffer) *tensor.Tensor { return nil })
	require.NoError(t, err)
	frame := &driver.Frame{Context: context.Background(), Scratch: bytes.Repeat([]byte{0xff}, task.Scratch())}
	for _, t := range r.tensors {
		frame.Memory = append(frame.Memory, t.Bytes()[:len(t.Bytes()):len(t.Bytes())])
	}
	return task, frame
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

// drawShape favours the sizes at which loops change their course, and keeps the volume small.
func drawShape(t *rapid.T, rank, volume int) tensor.Shape {
	sizes := rapid.SampledFrom([]int{3, 2, 1, 5, 8, 17, 24, 40, 67, 130, 300, 1025, 2100, 70000, 0})
	shape := make(tensor.Shape, rank)
	for _, d := range rapid.Permutation(indices(rank)).Draw(t, "order") {
		shape[d] = min(sizes.Draw(t, "size"), volume)
		volume /= max(1, shape[d])
	}
	return shape
}

func indices(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	return all
}

// drawView adds a buffer and a view of it that may be permuted, padded, reversed and, for an input, broadcast.
func (r *rig) drawView(t *rapid.T, shape tensor.Shape, input bool) driver.View {
	view, size, order := driver.View{Strides: make([]int, len(shape))}, 1, indices(len(shape))
	if rapid.Bool().Draw(t, "permuted") {
		order = rapid.Permutation(order).Draw(t, "order")
	}
	for i := range order {
		d := order[len(order)-1-i]
		switch kind := rapid.SampledFrom([]string{"dense", "broadcast", "dense", "padded", "reversed"}).Draw(t, "kind"); {
		case kind == "broadcast" && input:
			continue
		case kind == "padded":
			size++
			view.Strides[d] = size
		case kind == "reversed":
			view.Strides[d] = -size
			view.Offset += max(0, shape[d]-1) * size
		default:
			view.Strides[d] = size
		}
		size *= shape[d]
	}
	view.Buffer = r.noise(size)
	return view
}

// addressOf returns where a view holds the element with the given row-major number.
func addressOf(view driver.View, shape tensor.Shape, element int) int {
	address := view.Offset
	for d := len(shape) - 1; d >= 0; d-- {
		address += element % shape[d] * view.Strides[d]
		element /= shape[d]
	}
	return address
}

func (r *rig) benchmark(b *testing.B, step driver.Step) {
	b.Helper()
	task, frame := r.prepare(b, step, 1)
	for b.Loop() {
		require.NoError(b, task.Run(frame))
	}
}
