package cpu

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

func naiveCorrelation(s *driver.Correlation, x, y []float64) []float64 {
	out := make([]float64, s.Size.Len()*s.Channels)
	for pixel := range s.Batch * s.Output.Len() {
		for tap := range s.Size.Len() {
			row := pixel/s.Output[2]%s.Output[1]*s.Stride[1] + tap/s.Size[2]*s.Dilation[1] - s.Pad[1]
			column := pixel%s.Output[2]*s.Stride[2] + tap%s.Size[2]*s.Dilation[2] - s.Pad[2]
			if row < 0 || row >= s.Input[1] || column < 0 || column >= s.Input[2] {
				continue
			}
			under := (pixel/s.Output.Len()*s.Input[1]+row)*s.Input[2] + column
			for c := range s.Channels {
				out[tap*s.Channels+c] += x[under*s.Channels+c] * y[pixel*s.Channels+c]
			}
		}
	}
	return out
}

func TestCorrelation(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := drawRig(t, tensor.Float32, tensor.Float64)
		s := &driver.Correlation{
			DType: r.dtype, Batch: drawOf(t, "batch", 1, 2, 1, 0), Channels: drawOf(t, "channels", 3, 16, 43, 1, bandChannels+5, 0),
			Window: driver.Window{Input: unit, Output: unit, Size: unit, Stride: unit, Dilation: unit},
		}
		for axis := 1; axis < 3; axis++ {
			s.Input[axis], s.Output[axis] = drawOf(t, "input", 9, 30, 2, 0), drawOf(t, "output", 7, 28, 1, 0)
			s.Size[axis], s.Pad[axis] = drawOf(t, "size", 3, 1, 5, 7), drawOf(t, "pad", 1, 0, 4)
			s.Stride[axis], s.Dilation[axis] = drawOf(t, "stride", 1, 2, 3), drawOf(t, "dilation", 1, 2)
		}
		s.X, s.Y = r.noise(s.Batch*s.Input.Len()*s.Channels), r.noise(s.Batch*s.Output.Len()*s.Channels)
		s.Out = r.noise(s.Size.Len() * s.Channels)
		r.run(t, s)
		r.expect(t, s.Out, naiveCorrelation(s, r.values(s.X), r.values(s.Y)), sumMagnitude(s.Batch*s.Output.Len()))
	})
}
