//go:build vulkan

package parity

import (
	"testing"

	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

var narrowDTypes = []tensor.DType{tensor.Float16, tensor.BFloat16, tensor.Int8}

// store makes a buffer a weight that is stored in a narrower dtype, and read as float32.
func (r *rig) store(id driver.Buffer, dtype tensor.DType) driver.Buffer {
	if dtype == tensor.Int8 {
		values := tensor.Values[float32](r.buffers[id])
		for i := range values {
			values[i] *= 4
		}
	}
	return r.widen(id, r.buffers[id].As(dtype))
}

func (r *rig) widen(id driver.Buffer, stored *tensor.Tensor) driver.Buffer {
	r.buffers[id], r.widened[id] = stored.As(f32), r.held.Add(stored).As(f32)
	return id
}

func TestEveryNarrowValueIsWidenedExactly(t *testing.T) {
	r := newRig(t)
	patterns := make([]int16, 1<<16)
	for i := range patterns {
		patterns[i] = int16(i)
	}
	for _, dtype := range narrowDTypes {
		count := 2 * len(patterns) / dtype.Size()
		table := r.widen(r.noise(), tensor.Must(tensor.FromBytes(dtype, tensor.Vector(patterns...).Bytes(), count)))
		r.compare(&driver.Gather{DType: f32, Axis: driver.Axis{Outer: 1, Extent: 1, Inner: count}, Count: 1, X: table, Indices: r.integer(0), Out: r.noise(count)}, 0)
	}
}

func TestNarrowMatricesAndFilters(t *testing.T) {
	r, one := newRig(t), driver.Extent{1, 1, 1}
	for _, dtype := range narrowDTypes {
		for _, size := range [][3]int{{2, 8, 12}, {2, 7, 5}, {20, 8, 12}, {20, 7, 5}} {
			m, n, k := size[0], size[1], size[2]
			step := &driver.GEMM{DType: f32, M: m, N: n, K: k, A: r.dense(m, k), B: r.dense(k, n), Out: r.dense(m, n)}
			r.store(step.A.Buffer, dtype)
			r.store(step.B.Buffer, dtype)
			r.compare(step, 1e-5)
		}
		// The channels in and out, the groups and the width of the window.
		for _, size := range [][4]int{{5, 7, 1, 1}, {3, 9, 1, 3}, {4, 4, 4, 3}} {
			in, out, groups, taps := size[0], size[1], size[2], size[3]
			r.compare(&driver.Conv{
				DType: f32, Batch: 1, InChannels: in, OutChannels: out, Groups: groups,
				Window: driver.Window{Input: driver.Extent{1, 1, 9}, Output: driver.Extent{1, 1, 10 - taps}, Size: driver.Extent{1, 1, taps}, Stride: one, Dilation: one},
				X:      r.noise(9, in), Filter: r.store(r.noise(in*out/groups, taps), dtype), Out: r.noise(10-taps, out),
				Epilogue: driver.Epilogue{Bias: r.store(r.noise(out), dtype)},
			}, 1e-5)
		}
	}
}
