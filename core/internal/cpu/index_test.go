package cpu

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

func TestGather(t *testing.T) {
	r := newRig(tensor.Int16, 1)
	step := &driver.Gather{
		DType: r.dtype, Axis: driver.Axis{Outer: 2, Extent: 3, Inner: 1}, Count: 3, Wraps: true, Padded: true, Padding: 7,
		X: r.of(1, 2, 3, 4, 5, 6), Indices: r.add(tensor.Vector[int64](-1, 7, 0)), Out: r.noise(6),
	}
	r.run(t, step)
	require.Equal(t, []float64{3, 0, 1, 6, 0, 4}, r.values(step.Out))

	step.Wraps = false
	task, frame := r.prepare(t, step, 1)
	require.EqualError(t, task.Run(frame), "the index -1 is out of range for a dimension of 3")
}

func TestCompare(t *testing.T) {
	r, shape := newRig(tensor.Bool, 1), tensor.Shape{2, 3}
	x := r.add(tensor.Vector[int64](math.MinInt64, math.MaxInt64-1, math.MaxInt64))
	step := &driver.Compare{
		DType: tensor.Int64, Shape: shape, Results: [3]bool{true, true, false}, Out: driver.Dense(r.noise(6), shape),
		X: driver.View{Buffer: x, Strides: []int{0, 1}}, Y: driver.View{Buffer: x, Offset: 1, Strides: []int{-1, 0}},
	}
	r.run(t, step)
	require.Equal(t, []float64{1, 1, 0, 1, 0, 0}, r.values(step.Out.Buffer))
}
