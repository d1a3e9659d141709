package cpu

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/pir/pir/core/internal/kernel"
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
		r.expectEverywhere(t, step, r.constants(), want, 10)
	})
}

// onEachSet runs a step on each instruction set, and compares the bytes of its result with those of a tensor.
func (r *rig) onEachSet(t *testing.T, step driver.Step, want *tensor.Tensor) {
	t.Helper()
	_, writes := step.Buffers()
	for _, set := range kernel.Available() {
		task, frame := r.prepareOn(t, &Backend{threads: 1, set: set}, step, r.constants())
		clear(frame.Memory[writes[0]])
		require.NoError(t, task.Run(frame))
		require.Equal(t, want.Bytes(), frame.Memory[writes[0]], "%s on %v", step.Describe(), set)
	}
}

// edgeValues has an odd length, so that repeats of it meet each lane of a vector.
var edgeValues = []float64{0, kernel.NegativeZero, 1, -1.5, 200, -128, 1<<31 - 1, -1 << 31, 1<<24 + 1, 1 << 24, 1e19, math.Inf(-1), math.NaN()}

func TestCommonCasts(t *testing.T) {
	dtypes := []tensor.DType{tensor.Bool, tensor.Uint8, tensor.Int8, tensor.Int32, tensor.Int64, tensor.Float32, tensor.Float64}
	for _, from := range dtypes {
		for _, to := range dtypes {
			r, x := newRig(to, 1), tensor.Vector(slices.Repeat(edgeValues, 90)...).As(from)
			r.onEachSet(t, &driver.Cast{From: from, To: to, Len: x.Len(), X: r.add(x), Out: r.noise(x.Len())}, x.As(to))
		}
	}
}

func TestEachPairIsComparedAndPicked(t *testing.T) {
	n := len(edgeValues)
	shape := tensor.Shape{n, n}
	for _, dtype := range []tensor.DType{tensor.Int32, tensor.Int64, tensor.Float32, tensor.Float64} {
		for results, holds := range map[[3]bool]func(x, y float64) bool{
			{true, false, false}: func(x, y float64) bool { return x < y }, {true, true, false}: func(x, y float64) bool { return x <= y },
			{false, false, true}: func(x, y float64) bool { return x > y }, {false, true, true}: func(x, y float64) bool { return x >= y },
			{false, true, false}: func(x, y float64) bool { return x == y }, {true, false, true}: func(x, y float64) bool { return x != y },
		} {
			r := newRig(dtype, 1)
			operand := r.of(edgeValues...)
			values, truths, picked := r.values(operand), make([]bool, n*n), make([]float64, n*n)
			for i := range truths {
				truths[i] = holds(values[i/n], values[i%n])
				picked[i] = either(truths[i], values[i/n], values[i%n])
			}
			x, y := driver.View{Buffer: operand, Strides: []int{1, 0}}, driver.View{Buffer: operand, Strides: []int{0, 1}}
			condition := driver.Dense(r.add(tensor.Vector(make([]bool, n*n)...)), shape)
			r.onEachSet(t, &driver.Compare{DType: dtype, Shape: shape, Results: results, X: x, Y: y, Out: condition}, tensor.Vector(truths...))
			where := &driver.Where{DType: dtype, Shape: shape, Condition: condition, X: x, Y: y, Out: driver.Dense(r.noise(n*n), shape)}
			r.onEachSet(t, where, tensor.Vector(picked...).As(dtype))
		}
	}
}

func TestSampleReadsNothingWithoutWeight(t *testing.T) {
	r, inf := newRig(tensor.Float32, 1), math.Inf(1)
	step := &driver.Sample{
		DType: r.dtype, Batch: 1, Channels: 1, Points: 5, Axes: 2, Input: driver.Extent{1, 1, 2},
		X: r.of(inf, 4), At: r.of(1, 0, 1.5, -0.5, -1, 0, math.NaN(), 0, 0, -inf), Out: r.noise(5),
	}
	r.onEachSet(t, step, tensor.Vector[float32](4, 1, 0, 0, 0))
}
