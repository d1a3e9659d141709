//go:build vulkan

package parity

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core/internal/cpu"
	"github.com/pir/pir/core/internal/memory"
	"github.com/pir/pir/core/internal/weights"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/gpu"
	"github.com/pir/pir/internal/driver"
	"github.com/pir/pir/internal/hidden"
)

// rig holds the buffers of the steps of one test.
type rig struct {
	*testing.T
	held        *weights.Set
	accelerator driver.DeviceSession
	random      *rand.Rand
	buffers     []*tensor.Tensor
	// weights lists the buffers that the devices may take to be constant.
	weights []driver.Buffer
	// widened holds the weights that are stored in a narrower dtype than steps read.
	widened map[driver.Buffer]driver.Weight
}

func newRig(t *testing.T) *rig {
	device, err := gpu.Open(gpu.Options{Validate: true, NoCache: true})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, device.Close()) })
	return &rig{
		T: t, accelerator: (*hidden.Of(device)).NewSession(), held: new(weights.Store).NewSet(nil), random: rand.New(rand.NewPCG(1, 2)),
		buffers: []*tensor.Tensor{tensor.Vector[bool]()}, widened: map[driver.Buffer]driver.Weight{},
	}
}

func (r *rig) add(t *tensor.Tensor) driver.Buffer {
	r.buffers = append(r.buffers, t)
	return driver.Buffer(len(r.buffers) - 1)
}

func (r *rig) holding(values ...float32) driver.Buffer { return r.add(tensor.Vector(values...)) }

// bits returns a buffer of elements with any bits.
func (r *rig) bits(dtype tensor.DType, count int) driver.Buffer {
	t := tensor.Must(tensor.Zeros(dtype, count))
	for i := range t.Bytes() {
		t.Bytes()[i] = byte(r.random.Uint32())
		if dtype == tensor.Bool {
			t.Bytes()[i] &= 1
		}
	}
	return r.add(t)
}

// noise returns a buffer of values between -1 and 1.
func (r *rig) noise(shape ...int) driver.Buffer {
	values := make([]float32, tensor.Shape(shape).Len())
	for i := range values {
		values[i] = 2*r.random.Float32() - 1
	}
	return r.holding(values...)
}

func (r *rig) dense(shape ...int) driver.View { return driver.Dense(r.noise(shape...), shape) }

func (r *rig) constant(id driver.Buffer) driver.Weight {
	if slices.Contains(r.weights, id) {
		return r.held.Add(r.buffers[id])
	}
	return r.widened[id]
}

// compare runs a step on both devices. Their results may differ by the tolerance, times the size of any above 1.
func (r *rig) compare(step driver.Step, tolerance float64) {
	want, wantErr := r.onCPU(step)
	got, err := r.onGPU(step)
	if wantErr != nil {
		require.EqualError(r, err, wantErr.Error())
		return
	}
	require.NoError(r, err)
	for id, result := range got {
		if bytes.Equal(want[id], result.Bytes()) {
			continue
		}
		require.True(r, tensor.Floats.Has(result.DType()), "%s gives %v, want %v", step.Describe(), result.Bytes(), want[id])
		values := tensor.Values[float64](result)
		for i, w := range tensor.Values[float64](tensor.Must(tensor.FromBytes(result.DType(), want[id], result.Len()))) {
			near := !math.IsInf(w, 0) && math.Abs(w-values[i]) <= tolerance*max(1, math.Abs(w))
			if w != values[i] && !near && (!math.IsNaN(w) || !math.IsNaN(values[i])) {
				r.Errorf("%s: value %d is %v, want %v\n%+v", step.Describe(), i, values[i], w, step)
				break
			}
		}
	}
}

func buffersOf(step driver.Step) []driver.Buffer {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(step.Buffers()))))
}

func (r *rig) onCPU(step driver.Step) ([][]byte, error) {
	device, err := cpu.New(1)
	require.NoError(r, err)
	task, err := device.Prepare(step, r.constant)
	require.NoError(r, err)
	frame := &driver.Frame{Context: r.Context(), Memory: make([][]byte, len(r.buffers)), Scratch: memory.Aligned(task.Scratch())}
	for _, id := range buffersOf(step) {
		frame.Memory[id] = r.buffers[id].Clone().Bytes()
	}
	return frame.Memory, task.Run(frame)
}

func (r *rig) onGPU(step driver.Step) (map[driver.Buffer]*tensor.Tensor, error) {
	_, writes := step.Buffers()
	batch := &driver.Batch{Steps: []driver.Step{step}, Places: map[driver.Buffer]driver.Place{}}
	call, results := &driver.Call{}, map[driver.Buffer]*tensor.Tensor{}
	for _, id := range buffersOf(step) {
		if id == driver.None || r.constant(id) != nil {
			continue
		}
		contents := r.buffers[id].Clone()
		operand := driver.Operand{Memory: contents.Bytes()}
		batch.Inputs, call.Inputs = append(batch.Inputs, id), append(call.Inputs, operand)
		if slices.Contains(writes, id) {
			batch.Outputs, call.Outputs, results[id] = append(batch.Outputs, id), append(call.Outputs, operand), contents
		}
		batch.Places[id] = driver.Place{Offset: batch.Arena, Size: len(operand.Memory)}
		batch.Arena += (len(operand.Memory)/driver.BatchAlignment + 1) * driver.BatchAlignment
	}
	require.True(r, r.accelerator.Supports(step, 0), step.Describe())
	task, err := r.accelerator.Load(batch, r.constant)
	require.NoError(r, err)
	return results, task.Run(r.Context(), call)
}
