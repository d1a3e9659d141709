package driver

import (
	"fmt"

	"github.com/pir/pir/core/tensor"
)

// Gather picks positions along the Axis of X into Out[Outer, Count, Inner]. Indices holds Count of int64.
// It serves every dtype. An index that [Gather.Position] refuses fails the run.
type Gather struct {
	DType tensor.DType
	Axis
	Count int
	// Wraps says that a negative index counts from the end.
	Wraps bool
	// If Padded, the index Padding picks zeros.
	Padded          bool
	Padding         int64
	X, Indices, Out Buffer
}

// Position returns the position that an index picks, or -1 for zeros.
func (s *Gather) Position(index int64) (int, error) {
	switch extent := int64(s.Extent); {
	case s.Padded && index == s.Padding:
		return -1, nil
	case index >= 0 && index < extent:
		return int(index), nil
	case s.Wraps && index < 0 && index >= -extent:
		return int(index + extent), nil
	}
	return 0, fmt.Errorf("the index %d is out of range for a dimension of %d", index, s.Extent)
}

// Buffers implements [Step].
func (s *Gather) Buffers() (reads, writes []Buffer) { return []Buffer{s.X, s.Indices}, []Buffer{s.Out} }

// Describe implements [Step].
func (s *Gather) Describe() string { return fmt.Sprintf("gather %d of %v", s.Count, s.Axis) }

// FLOPs implements [Step].
func (s *Gather) FLOPs() int64 { return 0 }

// Take picks, for each index of Shape, a run of Inner elements of X into Out[Shape..., Inner]. The run starts at the
// element that the view X addresses, moved along each of the Axes by a coordinate from Indices[Shape..., len(Axes)],
// which is of int64. It serves every dtype. A coordinate that [Take.Position] refuses fails the run.
type Take struct {
	DType tensor.DType
	Shape tensor.Shape
	Inner int
	Axes  []TakenAxis
	// Wraps says that a negative coordinate counts from the end.
	Wraps        bool
	X            View
	Indices, Out Buffer
}

// TakenAxis is an axis that a [Take] has coordinates for. Stride counts elements.
type TakenAxis struct{ Extent, Stride int }

// Position returns the position that a coordinate picks along one of the Axes.
func (s *Take) Position(axis int, index int64) (int, error) {
	if index < 0 && !s.Wraps {
		return 0, fmt.Errorf("the index %d is negative", index)
	}
	return (&Gather{Axis: Axis{Extent: s.Axes[axis].Extent}, Wraps: true}).Position(index)
}

// Buffers implements [Step].
func (s *Take) Buffers() (reads, writes []Buffer) {
	return []Buffer{s.X.Buffer, s.Indices}, []Buffer{s.Out}
}

// Describe implements [Step].
func (s *Take) Describe() string { return fmt.Sprintf("take %v runs of %d", s.Shape, s.Inner) }

// FLOPs implements [Step].
func (s *Take) FLOPs() int64 { return 0 }

// TopK picks the K largest values along the Axis of X, or the smallest, into Values[Outer, K, Inner], and their
// positions into Indices, as int64. NaN is larger than infinity. K is at most the Extent.
// On the CPU, equal values come in the order that Paddle gives them. DType is float32, float64, int32 or int64.
type TopK struct {
	DType tensor.DType
	Axis
	K        int
	Smallest bool
	// Sorted says that they must come in order, from the most extreme.
	Sorted             bool
	X, Values, Indices Buffer
}

// Buffers implements [Step].
func (s *TopK) Buffers() (reads, writes []Buffer) {
	return []Buffer{s.X}, []Buffer{s.Values, s.Indices}
}

// Describe implements [Step].
func (s *TopK) Describe() string { return fmt.Sprintf("top %d of %v", s.K, s.Axis) }

// FLOPs implements [Step].
func (s *TopK) FLOPs() int64 { return volume(s.Outer, s.Extent, s.Inner) }

// Where picks X at each index of Shape where Condition, of bool, holds, and Y at the others.
// It serves the dtypes of up to 8 bytes.
type Where struct {
	DType                tensor.DType
	Shape                tensor.Shape
	Condition, X, Y, Out View
}

// Buffers implements [Step].
func (s *Where) Buffers() (reads, writes []Buffer) {
	return []Buffer{s.Condition.Buffer, s.X.Buffer, s.Y.Buffer}, []Buffer{s.Out.Buffer}
}

// Describe implements [Step].
func (s *Where) Describe() string { return "where " + s.Shape.String() }

// FLOPs implements [Step].
func (s *Where) FLOPs() int64 { return 0 }

// Compare compares X with Y at each index of Shape. Their DType is float32, float64, int32 or int64. Out is of bool.
type Compare struct {
	DType tensor.DType
	Shape tensor.Shape
	// Results holds the results where X is less than, equal to and greater than Y. They are not all the same.
	// A NaN gives false, unless the test is for inequality.
	Results   [3]bool
	X, Y, Out View
}

// Buffers implements [Step].
func (s *Compare) Buffers() (reads, writes []Buffer) {
	return []Buffer{s.X.Buffer, s.Y.Buffer}, []Buffer{s.Out.Buffer}
}

// Describe implements [Step].
func (s *Compare) Describe() string { return "compare " + s.Shape.String() }

// FLOPs implements [Step].
func (s *Compare) FLOPs() int64 { return 0 }
