package driver

import (
	"fmt"

	"github.com/pir/pir/core/tensor"
)

// Correlation is the gradient of a depthwise filter. For each tap of the window and each channel, Out[Size..., Channels]
// is the sum, over the batch and all output positions, of Y[Batch, Output..., Channels] there times that tap of
// X[Batch, Input..., Channels]. Taps outside the input are left out. The depth is 1. DType is float32 or float64.
type Correlation struct {
	DType           tensor.DType
	Batch, Channels int
	Window
	X, Y, Out Buffer
}

// Buffers implements [Step].
func (s *Correlation) Buffers() (reads, writes []Buffer) { return []Buffer{s.X, s.Y}, []Buffer{s.Out} }

// Describe implements [Step].
func (s *Correlation) Describe() string {
	return fmt.Sprintf("correlation %v, %vx%d with %v", s.Size, s.Input, s.Channels, s.Output)
}

// FLOPs implements [Step].
func (s *Correlation) FLOPs() int64 {
	return 2 * volume(s.Batch, s.Output.Len(), s.Size.Len(), s.Channels)
}
