package strided_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"github.com/pir/pir/core/internal/rules/strided"
	"github.com/pir/pir/core/tensor"
)

// drawWindow slices and permutes a tensor at random.
func drawWindow(t *rapid.T, shape tensor.Shape) strided.Window {
	w, axes := strided.Over(shape), make([]int, len(shape))
	for axis, size := range shape {
		start, step := rapid.IntRange(0, size-1).Draw(t, "start"), rapid.SampledFrom([]int{1, 1, 2, -1}).Draw(t, "step")
		count := start + 1
		if step > 0 {
			count = (size - start + step - 1) / step
		}
		w, axes[axis] = w.Slice(axis, start, count, step), axis
	}
	return w.Permute(rapid.Permutation(axes).Draw(t, "perm")...)
}

func TestMoveVisitsTheOffsetsInOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		shape := tensor.Shape(rapid.SliceOfN(rapid.IntRange(1, 4), 0, 4).Draw(t, "shape"))
		positions := make([]int32, shape.Len())
		for i := range positions {
			positions[i] = int32(i)
		}
		w := drawWindow(t, shape)
		out := tensor.Must(tensor.Zeros(tensor.Int32, w.Shape...))
		strided.Move(out, strided.Over(w.Shape), tensor.Vector(positions...), w)
		assert.Equal(t, w.Offsets(), out.Ints())
	})
}

func TestOffsets(t *testing.T) {
	matrix := strided.Over(tensor.Shape{2, 3})
	assert.Equal(t, []int{0, 3, 1, 4, 2, 5}, matrix.Permute(1, 0).Offsets())
	assert.Equal(t, []int{5, 3}, matrix.At(0, 1).Slice(0, 2, 2, -2).Offsets())
	assert.Equal(t, []int{1, 1, 4, 4}, matrix.Narrow(1, 1, 1).Broadcast(tensor.Shape{1, 2, 2}).Offsets())
	assert.Empty(t, matrix.Narrow(0, 2, 0).Offsets())
}
