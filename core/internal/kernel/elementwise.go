package kernel

import (
	"math"

	"github.com/pir/pir/internal/driver"
)

// NegativeZero is the one number whose addition changes no value, not even the sign of a zero.
var NegativeZero = math.Copysign(0, -1)

type operateArgs struct {
	variant      driver.Opcode
	dst, x, y, z []float32
}

func (args *operateArgs) portable() { operate(args.variant, args.dst, args.x, args.y, args.z) }

func (s Set) operate(opcode driver.Opcode, dst, x, y, z []float32) {
	args := &operateArgs{variant: opcode, dst: dst, x: x[:len(dst)]}
	if opcode.Arity() > 1 {
		args.y = y[:len(dst)]
	}
	switch opcode {
	case driver.Pow:
		pow(dst, args.x, args.y)
		return
	case driver.Select:
		args.z = z[:len(dst)]
	}
	args.run(s)
	if opcode == driver.Sin || opcode == driver.Cos {
		s.finishAngles(opcode, dst)
	}
}

// The vector forms of Sin and Cos leave an angle past largestAngle as it is, since its remainder needs more bits of π.
const largestAngle = 1 << 13

// finishAngles applies Sin or Cos to those angles. One vectorized sum tells whether there are any.
func (s Set) finishAngles(opcode driver.Opcode, values []float32) {
	var sum [1]float32
	if s.reduceRows(driver.SumAbs, sum[:], values, 1, len(values), 1, len(values)); sum[0] < largestAngle {
		return
	}
	// The products of the first two parts of π with so many half turns are exact.
	const manyTurns, high, middle, rounder = 1 << 26, 0x1.921fb5p1, 0x1.110b46p-25, 0x1.8p52
	phase := pick(opcode == driver.Cos, 0.5, 0)
	for i, v := range values {
		switch size := math.Abs(float64(v)); {
		case size > manyTurns:
			values[i] = float32(unaryFunctions[opcode](float64(v)))
		case size > largestAngle:
			rounded := float64(v)*(1/math.Pi) + phase + rounder
			turns := rounded - rounder - phase
			r := float64(v) - turns*high - turns*middle - turns*(math.Pi-high-middle)
			r2 := r * r
			series := 1 - r2*(1.0/6) + r2*r2*(1.0/120-r2*(1.0/5040)+r2*r2*(1.0/362880-r2*(1.0/39916800)+r2*r2*(1.0/6227020800)))
			values[i] = float32(math.Float64frombits(math.Float64bits(r*series) ^ math.Float64bits(rounded)<<63))
		}
	}
}

var unaryFunctions = [...]func(float64) float64{
	driver.Neg: func(v float64) float64 { return -v }, driver.Abs: math.Abs, driver.Sqrt: math.Sqrt,
	driver.Exp: math.Exp, driver.Log: math.Log, driver.Erf: math.Erf, driver.Floor: math.Floor,
	driver.Sin: math.Sin, driver.Cos: math.Cos, driver.Atan: math.Atan, driver.Round: math.RoundToEven,
}

func operate[T Float](opcode driver.Opcode, dst, x, y, z []T) {
	for i, v := range x[:len(dst)] {
		switch opcode {
		case driver.Add:
			dst[i] = v + y[i]
		case driver.Sub:
			dst[i] = v - y[i]
		case driver.Mul:
			dst[i] = v * y[i]
		case driver.Div:
			dst[i] = v / y[i]
		case driver.Max:
			dst[i] = max(v, y[i])
		case driver.Min:
			dst[i] = min(v, y[i])
		case driver.Less:
			dst[i] = pick[T](v < y[i], 1, 0)
		case driver.Equal:
			dst[i] = pick[T](v == y[i], 1, 0)
		case driver.Select:
			dst[i] = pick(v != 0, y[i], z[i])
		case driver.Pow:
			dst[i] = T(math.Pow(float64(v), float64(y[i])))
		default:
			dst[i] = T(unaryFunctions[opcode](float64(v)))
		}
	}
}

func (s Set) activateEach(f driver.Activation, dst, x []float32) {
	s.Activate(dst, x[:len(dst)], f, 1, float32(NegativeZero))
}

func activateEach[T Float](f driver.Activation, dst, x []T) {
	for i, v := range x[:len(dst)] {
		dst[i] = T(Activation(f, float64(v)))
	}
}

type affineArgs struct {
	dst, x []float32
	a, b   float32
}

func (args *affineArgs) portable() { affine(args.dst, args.x, args.a, args.b) }

func (s Set) affine(dst, x []float32, a, b float32) {
	args := &affineArgs{dst, x[:len(dst)], a, b}
	args.run(s)
}

func affine[T Float](dst, x []T, a, b T) {
	for i, v := range x[:len(dst)] {
		dst[i] = T(a*v) + b //nolint:unconvert // it keeps the compiler from fusing the product into the sum
	}
}

type mulAddArgs struct{ dst, x, y, z []float32 }

func (args *mulAddArgs) portable() { mulAdd(args.dst, args.x, args.y, args.z) }

func (s Set) mulAdd(dst, x, y, z []float32) {
	args := &mulAddArgs{dst, x[:len(dst)], y[:len(dst)], z[:len(dst)]}
	args.run(s)
}

func mulAdd[T Float](dst, x, y, z []T) {
	for i := range dst {
		dst[i] = T(x[i]*y[i]) + z[i] //nolint:unconvert // as in affine
	}
}
