package cpu

import (
	"bytes"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/pir/pir/core/internal/kernel"
	"github.com/pir/pir/core/internal/weights"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// integers adds a buffer of n whole numbers up to a magnitude.
func (r *rig) integers(n, most int) driver.Buffer {
	values := make([]float64, n)
	for i := range values {
		values[i] = float64(r.random.IntN(2*most+1) - most)
	}
	return r.of(values...)
}

// storedAs makes a constant of a buffer, which is stored in a narrow type and has no memory in the frame.
func (r *rig) storedAs(name driver.Buffer, dtype tensor.DType) driver.Constants {
	weight := new(weights.Store).NewSet(nil).Add(r.tensors[name].As(dtype)).As(tensor.Float32)
	r.tensors[name] = tensor.Vector[float32]()
	return func(asked driver.Buffer) driver.Weight {
		if asked == name {
			return weight
		}
		return nil
	}
}

// inFloat64 returns the result of a step that has been given that dtype.
func (r *rig) inFloat64(t require.TestingT, step driver.Step, out driver.Buffer) []float64 {
	double := r.doubled()
	double.run(t, step)
	return double.values(out)
}

func (r *rig) scaledEpilogue(columns, size int) driver.Epilogue {
	return driver.Epilogue{ChannelScale: r.noise(columns), Bias: r.noise(columns), Residual: r.noise(size), Activation: driver.Activation{Kind: driver.Relu}}
}

// With a limit of 127, whole numbers are their own levels, so the sums have no error of rounding.
var exactRounding = driver.Rounding{Int8: true, Limit: 127}

func drawInt8Conv(t *rapid.T, r *rig) *driver.Conv {
	size := func(least, most int, name string) int { return rapid.IntRange(least, most).Draw(t, name) }
	s := &driver.Conv{DType: tensor.Float32, Batch: size(1, 2, "batch"), InChannels: size(1, 21, "in"), OutChannels: size(1, 40, "out"), Groups: 1}
	s.Window = driver.Window{Input: unit, Output: unit, Size: unit, Stride: unit, Dilation: unit}
	for axis := 1; axis < 3; axis++ {
		s.Size[axis], s.Stride[axis], s.Dilation[axis], s.Pad[axis] = size(1, 3, "size"), size(1, 2, "stride"), size(1, 2, "dilation"), size(0, 1, "pad")
		s.Input[axis] = size(5, 12, "input")
		s.Output[axis] = (s.Input[axis]+2*s.Pad[axis]-(s.Size[axis]-1)*s.Dilation[axis]-1)/s.Stride[axis] + 1
	}
	outputs := s.Batch * s.Output.Len() * s.OutChannels
	s.X, s.Out, s.Epilogue = r.integers(s.Batch*s.Input.Len()*s.InChannels, 127), r.noise(outputs), r.scaledEpilogue(s.OutChannels, outputs)
	s.Filter = r.integers(s.OutChannels*s.InChannels*s.Size.Len(), rapid.SampledFrom([]int{32, 127}).Draw(t, "top level"))
	return s
}

func TestConvInInt8(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := drawRig(t, tensor.Float32)
		s := drawInt8Conv(t, r)
		double := *s
		double.DType, s.Rounding = tensor.Float64, exactRounding
		want := r.inFloat64(t, &double, s.Out)
		r.expectEverywhere(t, s, r.storedAs(s.Filter, tensor.Int8), want, 1e6)
	})
}

func narrowGEMMOf(r *rig, m, k, n int, transposed bool) *driver.GEMM {
	s := &driver.GEMM{
		DType: tensor.Float32, M: m, K: k, N: n, Epilogue: r.scaledEpilogue(n, m*n),
		A: driver.Dense(r.integers(m*k, 127), tensor.Shape{m, k}), B: driver.Dense(r.integers(k*n, 32), tensor.Shape{k, n}),
		Out: driver.Dense(r.noise(m*n), tensor.Shape{m, n}),
	}
	if transposed {
		s.A.Strides, s.B.Strides = []int{1, m}, []int{1, k}
	}
	return s
}

func TestGEMMWithNarrowWeights(t *testing.T) {
	for i, m := range []int{1, 1, 7, 26} {
		for _, dtype := range []tensor.DType{tensor.Int8, tensor.Float16, tensor.BFloat16} {
			r := newRig(tensor.Float32, 1)
			s := narrowGEMMOf(r, m, 61, 2*stripColumns+5, i%2 == 1)
			double := *s
			double.DType = tensor.Float64
			want, constants := r.inFloat64(t, &double, s.Out.Buffer), r.storedAs(s.B.Buffer, dtype)
			r.expectEverywhere(t, s, constants, want, 1e6)
			if s.Rounding = exactRounding; dtype == tensor.Int8 {
				r.expectEverywhere(t, s, constants, want, 1e6)
			}
		}
	}
}

func TestScalesFoundAtRunTimeDoNotDependOnThreads(t *testing.T) {
	r := newRig(tensor.Float32, 2)
	s := narrowGEMMOf(r, 110, 40, 300, false)
	s.A.Buffer, s.Epilogue = r.noise(s.M*s.K), driver.Epilogue{}
	double := *s
	double.DType, s.Rounding.Int8 = tensor.Float64, true
	want, constants := r.inFloat64(t, &double, s.Out.Buffer), r.storedAs(s.B.Buffer, tensor.Int8)
	for _, set := range slices.DeleteFunc(kernel.Available(), func(set kernel.Set) bool { return len(set.Dots()) == 0 }) {
		var results [][]byte
		for _, threads := range []int{1, 3, 16} {
			task, frame := r.prepareOn(t, &Backend{threads: threads, set: set}, s, constants)
			require.Equal(t, 1, task.(driver.Int8Task).Int8Layers())
			require.NoError(t, task.Run(frame))
			results = append(results, bytes.Clone(frame.Memory[s.Out.Buffer]))
		}
		require.Len(t, slices.CompactFunc(results, bytes.Equal), 1)
		var change, size float64
		for i, got := range r.values(s.Out.Buffer) {
			change, size = change+(got-want[i])*(got-want[i]), size+want[i]*want[i]
		}
		require.InDelta(t, 0.005, math.Sqrt(change/size), 0.001, "a range of 4.3 deviations in 255 levels")
	}
}

func TestNarrowFormsUnpack(t *testing.T) {
	r := newRig(tensor.Float32, 3)
	s := &driver.Conv{InChannels: 5, OutChannels: 19, Window: driver.Window{Size: driver.Extent{1, 2, 3}}}
	s.Filter = r.integers(5*19*6, 127)
	want := r.tensors[s.Filter].As(tensor.Int8)
	weight := &offered{Weight: r.storedAs(s.Filter, tensor.Int8)(s.Filter).Stored()}
	b := &builder{Backend: &Backend{threads: 1}, constants: func(driver.Buffer) driver.Weight { return storedOffer{weight} }}
	b.newInt8Matrix(s.Filter, b.filterLayout(s), driver.None, &s.Epilogue)
	require.Equal(t, want.Bytes(), weight.way.Unpack().Bytes())
}

type storedOffer struct{ *offered }

func (s storedOffer) Stored() driver.Weight { return s }
