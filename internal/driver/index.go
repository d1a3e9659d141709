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

// Compare compares X with Y, both of int64, at each index of Shape. Out is of bool.
type Compare struct {
	Shape tensor.Shape
	// Results holds the results where X is less than, equal to and greater than Y.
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
