package driver

import "github.com/pir/pir/core/tensor"

// IntegerOp is a function of two int64 that cannot fail. Sums and products wrap around.
type IntegerOp uint8

// The functions of integers. The zero value is none.
const (
	IntAdd IntegerOp = iota + 1
	IntSub
	IntMul
	IntMax
	IntMin
	IntAnd
	IntOr
	IntXor
)

// Of applies the function.
func (op IntegerOp) Of(x, y int64) int64 {
	switch op {
	case IntAdd:
		return x + y
	case IntSub:
		return x - y
	case IntMul:
		return x * y
	case IntMax:
		return max(x, y)
	case IntMin:
		return min(x, y)
	case IntAnd:
		return x & y
	case IntOr:
		return x | y
	default:
		return x ^ y
	}
}

// Integer applies Op to X and Y, at each index of Shape. All three views are of int64.
// It is for the few elements of a loop's counters and conditions.
type Integer struct {
	Op        IntegerOp
	Shape     tensor.Shape
	X, Y, Out View
}

// Buffers implements [Step].
func (s *Integer) Buffers() (reads, writes []Buffer) {
	return []Buffer{s.X.Buffer, s.Y.Buffer}, []Buffer{s.Out.Buffer}
}

// Describe implements [Step].
func (s *Integer) Describe() string { return "integer " + s.Shape.String() }

// FLOPs implements [Step].
func (s *Integer) FLOPs() int64 { return 0 }
