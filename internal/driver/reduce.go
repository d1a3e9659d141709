package driver

import (
	"fmt"

	"github.com/pir/pir/core/tensor"
)

// Axis sees a dense tensor as [Outer, Extent, Inner], to work along the middle.
type Axis struct{ Outer, Extent, Inner int }

// Along returns the Axis that joins the dimensions from first up to, but not including, end.
func Along(shape tensor.Shape, first, end int) Axis {
	return Axis{Outer: shape[:first].Len(), Extent: shape[first:end].Len(), Inner: shape[end:].Len()}
}

func (a Axis) String() string { return fmt.Sprintf("%dx%dx%d", a.Outer, a.Extent, a.Inner) }

// Reduction is how a [Reduce] combines values.
type Reduction uint8

// The reductions.
const (
	Sum Reduction = iota
	Mean
	Prod
	Maximum
	Minimum
	SumAbs
	SumSquares
	ArgMax // the first position of the maximum, as int64
	ArgMin
)

// Reduce combines X along its Axis into Out[Outer, Inner]. The bits do not depend on the number of threads.
// DType is float32, float64, int64 or complex128.
type Reduce struct {
	DType     tensor.DType
	Reduction Reduction
	Axis
	X, Out Buffer
}

// Buffers implements [Step].
func (s *Reduce) Buffers() (reads, writes []Buffer) { return []Buffer{s.X}, []Buffer{s.Out} }

// Describe implements [Step].
func (s *Reduce) Describe() string { return "reduce " + s.String() }

// FLOPs implements [Step].
func (s *Reduce) FLOPs() int64 { return volume(s.Outer, s.Extent, s.Inner) }

// Softmax normalises X along its Axis, or gives the logarithm of that. As in Paddle, x - max is clamped at -64.
// DType is float32 or float64.
type Softmax struct {
	DType tensor.DType
	Log   bool
	Axis
	X, Out Buffer
}

// Buffers implements [Step].
func (s *Softmax) Buffers() (reads, writes []Buffer) { return []Buffer{s.X}, []Buffer{s.Out} }

// Describe implements [Step].
func (s *Softmax) Describe() string { return "softmax " + s.String() }

// FLOPs implements [Step].
func (s *Softmax) FLOPs() int64 { return volume(5, s.Outer, s.Extent, s.Inner) }

// Norm computes Out = (X - mean) / sqrt(variance + Epsilon) · ChannelScale + Bias for each row of X[Rows, Width].
// If RMS, the mean is taken to be 0. DType is float32 or float64.
type Norm struct {
	DType       tensor.DType
	Rows, Width int
	Epsilon     float64
	RMS         bool
	X, Out      Buffer
	// ChannelScale and Bias hold a value for each column, or are None.
	ChannelScale, Bias Buffer
	// Mean and Variance receive a value for each row, or are None.
	Mean, Variance Buffer
}

// Buffers implements [Step].
func (s *Norm) Buffers() (reads, writes []Buffer) {
	return []Buffer{s.X, s.ChannelScale, s.Bias}, []Buffer{s.Out, s.Mean, s.Variance}
}

// Describe implements [Step].
func (s *Norm) Describe() string { return fmt.Sprintf("norm %dx%d", s.Rows, s.Width) }

// FLOPs implements [Step].
func (s *Norm) FLOPs() int64 { return volume(7, s.Rows, s.Width) }
