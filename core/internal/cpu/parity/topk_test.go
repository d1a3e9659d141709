//go:build vulkan

package parity

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

func (r *rig) topK(x *tensor.Tensor, axis driver.Axis, k int, smallest bool) *driver.TopK {
	count := axis.Outer * k * axis.Inner
	return &driver.TopK{
		DType: x.DType(), Axis: axis, K: k, Smallest: smallest, Sorted: true,
		X: r.add(x), Values: r.bits(x.DType(), count), Indices: r.bits(tensor.Int64, count),
	}
}

func TestTopKOfDistinctValues(t *testing.T) {
	r := newRig(t)
	// Outer, extent, inner and k.
	for i, size := range [][4]int{{300, 5, 1, 2}, {2, 1, 3, 1}, {3, 100, 2, 100}, {1, 1024, 1, 7}, {2, 5000, 1, 300}, {1, 2049, 2, 2049}, {0, 4, 1, 1}, {2, 4, 1, 0}, {2, 0, 1, 0}} {
		axis := driver.Axis{Outer: size[0], Extent: size[1], Inner: size[2]}
		values := make([]int64, size[0]*size[1]*size[2])
		for at, value := range r.random.Perm(len(values)) {
			values[at] = int64(value - len(values)/2)
		}
		for _, dtype := range numberDTypes {
			r.compare(r.topK(tensor.Vector(values...).As(dtype), axis, size[3], i%2 == 0), 0)
		}
	}
}

func TestTopKAtTheEdges(t *testing.T) {
	r := newRig(t)
	for _, x := range []*tensor.Tensor{numbers(tensor.Int64), tensor.Vector(edges...)} {
		for _, smallest := range []bool{false, true} {
			r.compare(r.topK(x, driver.Axis{Outer: 1, Extent: x.Len(), Inner: 1}, x.Len(), smallest), 0)
		}
	}
}

func TestTopKTakesTheFirstOfEqualValues(t *testing.T) {
	r, values := newRig(t), make([]float32, 3000)
	values[2500], values[7] = 1, 1
	step := r.topK(tensor.Vector(values...), driver.Axis{Outer: 1, Extent: len(values), Inner: 1}, 4, false)
	got, err := r.onGPU(step)
	require.NoError(t, err)
	require.Equal(t, []int64{7, 2500, 0, 1}, tensor.Values[int64](got[step.Indices]))
}
