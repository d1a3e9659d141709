package driver

import (
	"fmt"

	"github.com/pir/pir/core/tensor"
)

// Cast converts Len adjacent elements, as [tensor.Tensor.As] does.
type Cast struct {
	From, To tensor.DType
	Len      int
	X, Out   Buffer
}

// Buffers implements [Step].
func (s *Cast) Buffers() (reads, writes []Buffer) { return []Buffer{s.X}, []Buffer{s.Out} }

// Describe implements [Step].
func (s *Cast) Describe() string { return fmt.Sprintf("cast %d %v to %v", s.Len, s.From, s.To) }

// FLOPs implements [Step].
func (s *Cast) FLOPs() int64 { return 0 }
