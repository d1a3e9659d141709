//go:build vulkan

package parity

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core/internal/cpu"
	"github.com/pir/pir/core/internal/memory"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/gpu"
	"github.com/pir/pir/internal/driver"
)

// rig holds the buffers of the steps of one test.
type rig struct {
	*testing.T
	accelerator driver.Accelerator
	random      *rand.Rand
	buffers     [][]float32
}

func newRig(t *testing.T) *rig {
	device, err := gpu.Open(gpu.Options{Validate: true})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, device.Close()) })
	return &rig{T: t, accelerator: device.Accelerator(), random: rand.New(rand.NewPCG(1, 2)), buffers: [][]float32{nil}}
}

func (r *rig) holding(values ...float32) driver.Buffer {
	r.buffers = append(r.buffers, values)
	return driver.Buffer(len(r.buffers) - 1)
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

func noConstants(driver.Buffer) *tensor.Tensor { return nil }

// compare runs a step on both devices. Their results may differ by the tolerance, times the size of any above 1.
func (r *rig) compare(step driver.Step, tolerance float64) {
	reads, writes := step.Buffers()
	writes = slices.DeleteFunc(writes, func(id driver.Buffer) bool { return id == driver.None })
	batch := &driver.Batch{Steps: []driver.Step{step}, Outputs: writes, Places: map[driver.Buffer]driver.Place{}}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(append(reads, writes...)))) {
		size := 4 * len(r.buffers[id])
		batch.Inputs, batch.Places[id] = append(batch.Inputs, id), driver.Place{Offset: batch.Arena, Size: size}
		batch.Arena += (size/driver.BatchAlignment + 1) * driver.BatchAlignment
	}
	require.True(r, r.accelerator.Supports(step, 0), step.Describe())
	tested, err := r.accelerator.Load(batch, noConstants)
	require.NoError(r, err)
	device, err := cpu.New(1)
	require.NoError(r, err)
	reference, err := device.Prepare(step, noConstants)
	require.NoError(r, err)

	want, got := r.run(reference, batch), r.run(tested, batch)
	for _, id := range writes {
		for i, w := range want[id] {
			w, g := float64(w), float64(got[id][i])
			near := !math.IsInf(w, 0) && math.Abs(w-g) <= tolerance*max(1, math.Abs(w))
			if w != g && !near && (!math.IsNaN(w) || !math.IsNaN(g)) {
				r.Errorf("%s: value %d is %v, want %v\n%+v", step.Describe(), i, g, w, step)
				break
			}
		}
	}
}

func (r *rig) run(task driver.Task, batch *driver.Batch) [][]float32 {
	frame := &driver.Frame{Context: r.Context(), Memory: make([][]byte, len(r.buffers)), Scratch: memory.Aligned(task.Scratch())}
	values := make([][]float32, len(r.buffers))
	for _, id := range batch.Inputs {
		held := tensor.Vector(slices.Clone(r.buffers[id])...)
		frame.Memory[id], values[id] = held.Bytes(), tensor.Values[float32](held)
	}
	require.NoError(r, task.Run(frame))
	return values
}
