package kernel

import "github.com/pir/pir/internal/driver"

// Integers applies a function to each pair of elements. A y that divides holds no 0.
func Integers[T int32 | int64](op driver.IntegerOp, dst, x, y []T) {
	x, y = x[:len(dst)], y[:len(dst)]
	switch op {
	case driver.IntAdd:
		for i, v := range x {
			dst[i] = v + y[i]
		}
	case driver.IntSub:
		for i, v := range x {
			dst[i] = v - y[i]
		}
	case driver.IntMul:
		for i, v := range x {
			dst[i] = v * y[i]
		}
	case driver.IntMax:
		for i, v := range x {
			dst[i] = max(v, y[i])
		}
	case driver.IntMin:
		for i, v := range x {
			dst[i] = min(v, y[i])
		}
	case driver.IntDiv:
		for i, v := range x {
			dst[i] = v / y[i]
		}
	case driver.IntFloorDiv:
		for i, v := range x {
			dst[i] = v/y[i] - T(roundedUp(v%y[i], y[i]))
		}
	case driver.IntMod:
		for i, v := range x {
			dst[i] = v%y[i] + T(roundedUp(v%y[i], y[i]))*y[i]
		}
	default:
		for i, v := range x {
			dst[i] = T(op.Of(int64(v), int64(y[i])))
		}
	}
}

// roundedUp returns 1 if a division that truncates has left this remainder by rounding up, and otherwise 0.
func roundedUp[T int32 | int64](remainder, divisor T) uint8 {
	return bit(remainder != 0) & bit(remainder^divisor < 0)
}

// bit compiles to no branch.
func bit(holds bool) uint8 {
	if holds {
		return 1
	}
	return 0
}

type wordsArgs struct {
	variant   driver.IntegerOp
	dst, x, y []int32
}

func (args *wordsArgs) portable() { Integers(args.variant, args.dst, args.x, args.y) }

// Words is [Integers] for int32, in vectors where the function has them.
func (s Set) Words(op driver.IntegerOp, dst, x, y []int32) {
	if op == driver.IntMul || op == driver.IntMin || op.Divides() {
		s = Portable
	}
	args := &wordsArgs{op, dst, x[:len(dst)], y[:len(dst)]}
	args.run(s)
}

// Compare stores whether each element of x is less than, equal to or greater than that of y, as in [driver.Compare].
func Compare[T Float | int32 | int64](results [3]bool, dst []bool, x, y []T) {
	less, equal, greater := results[0], results[1], results[2]
	if greater {
		x, y = y, x
	}
	x, y = x[:len(dst)], y[:len(dst)]
	switch {
	case less == greater:
		for i, v := range x {
			dst[i] = (v == y[i]) == equal
		}
	case equal:
		for i, v := range x {
			dst[i] = v <= y[i]
		}
	default:
		for i, v := range x {
			dst[i] = v < y[i]
		}
	}
}

// Where picks x where the condition is 1 and y where it is 0, by masks, since a branch would be mispredicted.
func Where[T uint8 | uint16 | uint32 | uint64](dst []T, condition []uint8, x, y []T) {
	x, y = x[:len(dst)], y[:len(dst)]
	for i, holds := range condition[:len(dst)] {
		dst[i] = y[i] ^ (x[i]^y[i])&-T(bit(holds != 0))
	}
}
