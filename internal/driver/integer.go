package driver

import (
	"errors"

	"github.com/pir/pir/core/tensor"
)

// IntegerOp is a function of two integers. Results that do not fit wrap around.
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
	IntDiv      // rounds towards zero
	IntFloorDiv // rounds down
	IntMod      // has the sign of y
)

// ErrDivisionByZero fails the run of an [Integer] step that divides.
var ErrDivisionByZero = errors.New("y holds 0: integer division by zero")

// Divides reports whether the function is undefined for a y of 0.
func (op IntegerOp) Divides() bool { return op >= IntDiv }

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
	case IntXor:
		return x ^ y
	case IntDiv:
		return x / y
	case IntFloorDiv:
		if x%y != 0 && x^y < 0 {
			return x/y - 1
		}
		return x / y
	default:
		remainder := x % y
		if remainder != 0 && remainder^y < 0 {
			remainder += y
		}
		return remainder
	}
}

// Integer applies Op to X and Y, at each index of Shape. DType, that of all three views, is int32 or int64,
// or for IntAnd, IntOr and IntXor also bool.
type Integer struct {
	DType     tensor.DType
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
