package driver

import (
	"fmt"

	"github.com/pir/pir/core/tensor"
)

// Span is the input positions that one output position of a [Pool] covers along one axis.
type Span struct {
	// Start and End lie inside the input. They may be equal.
	Start, End int
	// Count is this axis's factor of an average's divisor, which may include padding.
	Count int
}

// Pool takes the maximum or the average of boxes of X[Batch, Input..., Channels]. Spans has, for depth, height
// and width, one entry for each output position. As in Paddle, a maximum starts from the lowest finite value.
// Channel-first data is pooled with its channels counted into Batch. DType is float32 or float64.
type Pool struct {
	DType           tensor.DType
	Average         bool
	Batch, Channels int
	Input           Extent
	Spans           [3][]Span
	X, Out          Buffer
}

// Output returns the size of the result.
func (s *Pool) Output() Extent { return Extent{len(s.Spans[0]), len(s.Spans[1]), len(s.Spans[2])} }

// Buffers implements [Step].
func (s *Pool) Buffers() (reads, writes []Buffer) { return []Buffer{s.X}, []Buffer{s.Out} }

// Describe implements [Step].
func (s *Pool) Describe() string {
	return fmt.Sprintf("pool %vx%d to %v", s.Input, s.Channels, s.Output())
}

// FLOPs implements [Step].
func (s *Pool) FLOPs() int64 {
	var covered Extent
	for axis, spans := range s.Spans {
		for _, span := range spans {
			covered[axis] += span.End - span.Start
		}
	}
	return volume(s.Batch, s.Channels, covered[0], covered[1], covered[2])
}

// Taps says how a [Resize] samples one axis: output position o is the sum, over k below Width,
// of Weight[o·Width+k] times the input at Index[o·Width+k]. With a Width of 1 the value is copied.
type Taps struct {
	Width  int
	Index  []int
	Weight []float64
}

// Len returns the number of output positions.
func (t Taps) Len() int { return len(t.Index) / t.Width }

// WeightOf returns the weight that goes with Index[i].
func (t Taps) WeightOf(i int) float64 {
	if t.Width == 1 {
		return 1
	}
	return t.Weight[i]
}

// Resize resamples X[Batch, Input..., Channels] along depth, height and width.
// Channel-first data is resized with its channels counted into Batch. DType is float32 or float64.
type Resize struct {
	DType           tensor.DType
	Batch, Channels int
	Input           Extent
	Taps            [3]Taps
	X, Out          Buffer
}

// Output returns the size of the result.
func (s *Resize) Output() Extent { return Extent{s.Taps[0].Len(), s.Taps[1].Len(), s.Taps[2].Len()} }

// Buffers implements [Step].
func (s *Resize) Buffers() (reads, writes []Buffer) { return []Buffer{s.X}, []Buffer{s.Out} }

// Describe implements [Step].
func (s *Resize) Describe() string {
	return fmt.Sprintf("resize %vx%d to %v", s.Input, s.Channels, s.Output())
}

// FLOPs implements [Step].
func (s *Resize) FLOPs() int64 {
	taps := s.Taps[0].Width * s.Taps[1].Width * s.Taps[2].Width
	return volume(s.Batch, s.Channels, s.Output().Len(), 2*(taps-1))
}

// Sample interpolates X[Batch, Channels, Input...] linearly at the points At[Batch, Points, Axes], into
// Out[Batch, Channels, Points]. A point has 2 or 3 coordinates, which count pixels, in the order width, height, depth.
// Pixels outside X are 0, and so is the value at a point that is not finite. DType is float32 or float64.
type Sample struct {
	DType                         tensor.DType
	Batch, Channels, Points, Axes int
	Input                         Extent
	// Whole says that the coordinates are integers, and so that each point need read only one pixel.
	Whole      bool
	X, At, Out Buffer
}

// Buffers implements [Step].
func (s *Sample) Buffers() (reads, writes []Buffer) { return []Buffer{s.X, s.At}, []Buffer{s.Out} }

// Describe implements [Step].
func (s *Sample) Describe() string {
	return fmt.Sprintf("sample %vx%d at %d points", s.Input, s.Channels, s.Points)
}

// FLOPs implements [Step].
func (s *Sample) FLOPs() int64 { return volume(s.Batch, s.Channels, s.Points, 2<<s.Axes) }

// Copy moves the element at each index of Shape from one view to another. It serves every dtype, and
// transposes, slices, joins, repeats, flips and fills. Elements that To does not address are left alone.
type Copy struct {
	DType    tensor.DType
	Shape    tensor.Shape
	From, To View
}

// Buffers implements [Step].
func (s *Copy) Buffers() (reads, writes []Buffer) {
	return []Buffer{s.From.Buffer}, []Buffer{s.To.Buffer}
}

// Describe implements [Step].
func (s *Copy) Describe() string { return "copy " + s.Shape.String() }

// FLOPs implements [Step].
func (s *Copy) FLOPs() int64 { return 0 }
