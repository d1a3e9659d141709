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
			quotient := v / y[i]
			dst[i] = quotient - T(roundedUp(v-quotient*y[i], y[i]))
		}
	case driver.IntMod:
		for i, v := range x {
			remainder := v % y[i]
			dst[i] = remainder + T(roundedUp(remainder, y[i]))*y[i]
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
