package cpu

import (
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/pir/pir/core/internal/kernel"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// fit sets the size of the output, with the given padding after the input, and adds the buffers.
func (r *rig) fit(s *driver.Conv, padAfter driver.Extent) {
	for axis := range s.Output {
		span, padding := (s.Size[axis]-1)*s.Dilation[axis]+1, s.Pad[axis]+padAfter[axis]
		s.Output[axis] = max(0, (s.Input[axis]+padding-span+s.Stride[axis])/s.Stride[axis])
		if s.Transposed {
			s.Output[axis] = max(0, (s.Input[axis]-1)*s.Stride[axis]+span-s.Pad[axis]+padAfter[axis])
		}
	}
	s.DType, s.Filter = r.dtype, r.noise(s.InChannels/s.Groups*s.OutChannels*s.Size.Len())
	s.X, s.Out = r.noise(s.Batch*s.Input.Len()*s.InChannels), r.noise(s.Batch*s.Output.Len()*s.OutChannels)
}

func (r *rig) checkConv(t *rapid.T, s *driver.Conv, constants func() driver.Constants) {
	s.Epilogue = r.drawEpilogue(t, s.OutChannels, r.tensors[s.Out].Len())
	exact, double := *s, r.doubled()
	exact.DType = double.dtype
	task, frame := double.prepare(t, &exact, 2)
	require.NoError(t, task.Run(frame))
	r.expectEverywhere(t, s, constants(), double.values(s.Out), 2*sumMagnitude(s.InChannels/s.Groups*s.Size.Len()))
}

// checkWindows checks convolutions over any window, whose channels a function draws.
func checkWindows(t *testing.T, channels func(t *rapid.T, s *driver.Conv)) {
	t.Helper()
	rapid.Check(t, func(t *rapid.T) {
		r, padAfter := drawRig(t, tensor.Float32), driver.Extent{}
		s := &driver.Conv{Batch: drawOf(t, "batch", 1, 2, 1, 0), Window: driver.Window{Input: unit, Size: unit, Stride: unit, Dilation: unit}}
		for axis := drawOf(t, "first axis", 1, 2, 1, 0); axis < 3; axis++ {
			s.Input[axis], s.Size[axis] = rapid.IntRange(1, 3+6*axis*axis).Draw(t, "input"), min(2+3*axis*axis, drawOf(t, "size", 3, 5, 1, 2, 7, 4, 9, 11))
			s.Stride[axis], s.Dilation[axis] = drawOf(t, "stride", 1, 2, 1, 3), drawOf(t, "dilation", 1, 1, 1, 2, 1, 6)
			s.Pad[axis], padAfter[axis] = drawOf(t, "pad", s.Size[axis]/2, 0, 1, 4), drawOf(t, "pad after", s.Size[axis]/2, 0, 1, 4)
		}
		channels(t, s)
		r.fit(s, padAfter)
		r.checkConv(t, s, func() driver.Constants { return r.drawConstants(t, s.Filter, s.ChannelScale, s.Bias) })
	})
}

func drawGroups(t *rapid.T, s *driver.Conv) {
	s.Groups = drawOf(t, "groups", 1, 1, 2, 3)
	s.InChannels, s.OutChannels = s.Groups*drawOf(t, "ins", 3, 1, 8, 21), s.Groups*drawOf(t, "outs", 16, 1, 2, 24, 42, 90)
}

func TestConvOverAnyWindow(t *testing.T) { checkWindows(t, drawGroups) }

func TestTransposedConvOverAnyWindow(t *testing.T) {
	checkWindows(t, func(t *rapid.T, s *driver.Conv) {
		drawGroups(t, s)
		s.Transposed, s.Input[1] = true, min(3, s.Input[1])
	})
}

func TestDepthwiseConvOverAnyWindow(t *testing.T) {
	checkWindows(t, func(t *rapid.T, s *driver.Conv) {
		s.Groups = drawOf(t, "channels", 16, 19, 8, 40, 5, 32, 64)
		s.InChannels, s.OutChannels, s.Transposed = s.Groups, s.Groups, drawOf(t, "transposed", 0, 1, 0) == 1
	})
}

func TestDepthwiseConvWhosePixelsAreSpacedOut(t *testing.T) {
	const channels = 512
	rapid.Check(t, func(t *rapid.T) {
		r := drawRig(t, tensor.Float32)
		s := &driver.Conv{Batch: drawOf(t, "batch", 1, 2), InChannels: channels, OutChannels: channels, Groups: channels}
		s.Window = driver.Window{Input: driver.Extent{1, drawOf(t, "height", 5, 2), 17}, Size: unit, Stride: unit, Dilation: unit}
		var padAfter driver.Extent
		s.Size[1], s.Stride[1] = drawOf(t, "rows", 3, 2, 5), drawOf(t, "stride down", 1, 2, 4)
		s.Size[2] = drawOf(t, "columns", 5, 7, 9)
		for axis := 1; axis < 3; axis++ {
			s.Pad[axis], padAfter[axis] = drawOf(t, "pad", 1, 0, 3), drawOf(t, "pad after", 1, 0, 3)
		}
		r.fit(s, padAfter)
		require.True(t, (&builder{Backend: &Backend{set: kernel.AVX2}}).crowded(s))
		r.checkConv(t, s, func() driver.Constants { return r.drawConstants(t, s.Filter, s.ChannelScale, s.Bias) })
	})
}

func TestWideDepthwiseConvInBlocksOfChannels(t *testing.T) {
	for _, l := range []layer{{9, 100, 101, 0, 13, 1}, {11, 90, 148, 0, 11, 2}, {9, 100, 160, 0, 9, 1}} {
		r := newRig(tensor.Float32, 0)
		s := r.convOf(l)
		s.Residual = r.noise(r.tensors[s.Out].Len())
		exact, double := *s, r.doubled()
		exact.DType = double.dtype
		double.run(t, &exact)
		r.expectEverywhere(t, s, r.constants(s.Filter), double.values(s.Out), sumMagnitude(s.Size.Len()))
	}
}

func TestTransposedConvThatExpands(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r, size, input := drawRig(t, tensor.Float32), driver.Extent(drawShape(t, 3, 6)), driver.Extent(drawShape(t, 3, 30))
		size = driver.Extent{max(1, size[0]), max(1, size[1]), max(1, size[2])}
		s := &driver.Conv{Batch: 2, Transposed: true, Window: driver.Window{Input: input, Size: size, Stride: size, Dilation: unit}}
		drawGroups(t, s)
		r.fit(s, driver.Extent{})
		r.checkConv(t, s, func() driver.Constants { return r.drawConstants(t, s.Filter, s.ChannelScale, s.Bias) })
	})
}

// TestLargeConvs reaches both schedules of Winograd's, boxes of all kinds, and long windows.
func TestLargeConvs(t *testing.T) {
	layers := []layer{
		{35, 37, 20, 27, 3, 1}, {14, 13, 50, 64, 3, 1}, {5, 6, 130, 140, 3, 1},
		{3, 1100, 3, 16, 3, 2}, {40, 41, 3, 24, 7, 2}, {6, 6, 300, 40, 3, 2}, {9, 9, 900, 20, 1, 1},
	}
	for i, l := range layers {
		r := newRig(tensor.Float32, uint64(i))
		s := r.convOf(l)
		s.Residual, s.ChannelScale = r.noise(r.tensors[s.Out].Len()), r.noise(s.OutChannels)
		s.Activation = driver.Activation{Kind: []driver.ActivationKind{driver.Relu, driver.Swish}[i%2]}
		exact, double := *s, r.doubled()
		exact.DType = double.dtype
		double.run(t, &exact)
		r.expectEverywhere(t, s, r.constants(s.Filter, s.ChannelScale), double.values(s.Out), 2*sumMagnitude(l.ins*s.Size.Len()))
	}
}

func TestConvOfKnownValues(t *testing.T) {
	for _, dtype := range []tensor.DType{tensor.Float32, tensor.Float64} {
		r := newRig(dtype, 0)
		s := &driver.Conv{
			DType: dtype, Batch: 1, InChannels: 1, OutChannels: 1, Groups: 1, X: r.of(1, 2, 3), Filter: r.of(100, 10, 1), Out: r.noise(2),
			Window: driver.Window{
				Input: driver.Extent{1, 1, 3}, Output: driver.Extent{1, 1, 2}, Size: driver.Extent{1, 1, 3},
				Stride: driver.Extent{1, 1, 2}, Dilation: unit, Pad: driver.Extent{0, 0, 1},
			},
		}
		r.run(t, s)
		require.Equal(t, []float64{12, 230}, r.values(s.Out))
		s.Transposed, s.Output[2], s.Out = true, 5, r.noise(5)
		r.run(t, s)
		require.Equal(t, []float64{10, 201, 20, 302, 30}, r.values(s.Out))
	}
}

func TestHugeDilationNeedsLittleMemory(t *testing.T) {
	r, far := newRig(tensor.Float32, 0), driver.Extent{1, 1 << 28, 1 << 28}
	s := r.convOf(layer{4, 4, 2, 2, 3, 1})
	s.Dilation, s.Pad = far, driver.Extent{0, far[1], far[2]}
	task, frame := r.prepare(t, s, 1)
	require.Less(t, task.Scratch(), 1<<16)
	require.NoError(t, task.Run(frame))
}

func TestAnEmptyFilterOfAnySizeGivesZeros(t *testing.T) {
	r, huge := newRig(tensor.Float64, 0), driver.Extent{1, 1 << 30, 1 << 30}
	s := &driver.Conv{
		DType: tensor.Float64, Batch: 1, OutChannels: 1, Groups: 1, X: r.of(), Filter: r.of(), Out: r.noise(1),
		Window: driver.Window{Input: huge, Output: unit, Size: huge, Stride: unit, Dilation: unit},
	}
	r.run(t, s)
	require.Equal(t, []float64{0}, r.values(s.Out))
}
