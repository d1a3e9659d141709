package cpu

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

func TestInteger(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := drawRig(t, tensor.Int32, tensor.Int64)
		shape := tensor.Shape{rapid.IntRange(1, 5).Draw(t, "rows"), rapid.IntRange(1, 1100).Draw(t, "columns")}
		step := &driver.Integer{
			DType: r.dtype, Op: driver.IntegerOp(rapid.IntRange(int(driver.IntAdd), int(driver.IntMod)).Draw(t, "op")), Shape: shape,
			X: driver.Dense(r.noise(shape.Len()), shape), Y: driver.View{Buffer: r.of(3, -2, 1, -1, 7), Strides: []int{1, 0}},
			Out: driver.View{Buffer: r.noise(shape.Len()), Strides: []int{1, shape[0]}},
		}
		r.run(t, step)
		x, y, want := r.values(step.X.Buffer), r.values(step.Y.Buffer), make([]float64, shape.Len())
		for i := range want {
			want[i] = float64(step.Op.Of(int64(x[i%shape[0]*shape[1]+i/shape[0]]), int64(y[i%shape[0]])))
		}
		require.Equal(t, want, r.values(step.Out.Buffer))
	})
}

func TestIntegerDivisionByZero(t *testing.T) {
	r, shape := newRig(tensor.Int32, 1), tensor.Shape{2}
	x := driver.Dense(r.of(1, 0), shape)
	task, frame := r.prepare(t, &driver.Integer{DType: r.dtype, Op: driver.IntMod, Shape: shape, X: x, Y: x, Out: driver.Dense(r.noise(2), shape)}, 1)
	require.ErrorIs(t, task.Run(frame), driver.ErrDivisionByZero)
}

func TestWhere(t *testing.T) {
	for _, dtype := range []tensor.DType{tensor.Int8, tensor.Float16, tensor.Float32, tensor.Complex64} {
		r, shape := newRig(dtype, 1), tensor.Shape{2, 3}
		step := &driver.Where{
			DType: dtype, Shape: shape, Condition: driver.View{Buffer: r.add(tensor.Vector(true, false, true)), Strides: []int{0, 1}},
			X: driver.Dense(r.of(1, 2, 3, 4, 5, 6), shape), Y: driver.View{Buffer: r.of(-1, -2), Strides: []int{1, 0}}, Out: driver.Dense(r.noise(6), shape),
		}
		r.run(t, step)
		require.Equal(t, []float64{1, -1, 3, 4, -2, 6}, r.values(step.Out.Buffer))
	}
}

func TestTake(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const extent = 5
		r, inner := drawRig(t, tensor.Int8, tensor.Int16, tensor.Float32, tensor.Float64), rapid.IntRange(1, 4).Draw(t, "inner")
		shape := tensor.Shape{rapid.IntRange(1, 30).Draw(t, "rows"), rapid.IntRange(1, 1100).Draw(t, "columns")}
		indices := make([]int64, shape.Len())
		for i := range indices {
			indices[i] = r.random.Int64N(2*extent) - extent
		}
		step := &driver.Take{
			DType: r.dtype, Shape: shape, Inner: inner, Axes: []driver.TakenAxis{{Extent: extent, Stride: inner}}, Wraps: true,
			X:       driver.View{Buffer: r.noise(shape[0] * extent * inner), Strides: []int{extent * inner, 0}},
			Indices: r.add(tensor.Vector(indices...)), Out: r.noise(shape.Len() * inner),
		}
		r.run(t, step)
		var want []float64
		x := r.values(step.X.Buffer)
		for i, index := range indices {
			want = append(want, x[(i/shape[1]*extent+int(index+extent)%extent)*inner:][:inner]...)
		}
		r.expect(t, step.Out, want, 0)

		wrong := tensor.Values[int64](r.tensors[step.Indices])
		wrong[len(wrong)-1], wrong[len(wrong)/2] = math.MinInt64, extent
		task, frame := r.prepare(t, step, 3)
		require.EqualError(t, task.Run(frame), "the index 5 is out of range for a dimension of 5")
	})
}

func TestTopK(t *testing.T) {
	r := newRig(tensor.Float32, 1)
	step := &driver.TopK{
		DType: r.dtype, Axis: driver.Axis{Outer: 1, Extent: 3, Inner: 2}, K: 2, Sorted: true,
		X: r.of(1, -4, math.NaN(), -6, math.Inf(1), -5), Values: r.noise(4), Indices: r.add(tensor.Vector[int64](9, 9, 9, 9)),
	}
	r.run(t, step)
	r.expect(t, step.Values, []float64{math.NaN(), -4, math.Inf(1), -5}, 0)
	require.Equal(t, []float64{1, 0, 2, 2}, r.values(step.Indices))
}

func TestSample(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r, size := drawRig(t, tensor.Float32, tensor.Float64), rapid.IntRange(1, 4)
		step := &driver.Sample{
			DType: r.dtype, Batch: 2, Axes: rapid.IntRange(2, 3).Draw(t, "axes"), Input: driver.Extent{1, size.Draw(t, "height"), size.Draw(t, "width")},
		}
		counts := rapid.SampledFrom([][2]int{{1, 9}, {3, 50}, {sampleChannels + 1, 7}, {1, samplePoints + 1}}).Draw(t, "counts")
		if step.Channels, step.Points = counts[0], counts[1]; step.Axes == 3 {
			step.Input[0] = size.Draw(t, "depth")
		}
		step.X, step.At, step.Out = r.noise(2*step.Channels*step.Input.Len()), r.noise(2*step.Points*step.Axes), r.noise(2*step.Channels*step.Points)
		r.run(t, step)
		x, at, want := r.values(step.X), r.values(step.At), make([]float64, 2*step.Channels*step.Points)
		for i := range want {
			channel := i / step.Points
			point := at[(channel/step.Channels*step.Points+i%step.Points)*step.Axes:][:step.Axes]
			for pixel, value := range x[channel*step.Input.Len():][:step.Input.Len()] {
				for axis, coordinate := range point {
					value *= max(0, 1-math.Abs(coordinate-float64(pixel%step.Input[2-axis])))
					pixel /= step.Input[2-axis]
				}
				want[i] += value
			}
		}
		r.expect(t, step.Out, want, 10)
	})
}
