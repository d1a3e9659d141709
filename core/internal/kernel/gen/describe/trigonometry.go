package describe

import (
	"math"

	"github.com/pir/pir/core/internal/kernel/gen/simd"
)

// largestAngle is as in package kernel.
const largestAngle = 1 << 13

// quarterTurn is π/2 in parts. All but the last have so few bits that their products with a number of turns are exact.
var quarterTurn = func() []float32 {
	const a, b, c = 0x1.92p0, 0x1.fb4p-12, 0x1.444p-24
	return []float32{a, b, c, math.Pi/2 - a - b - c}
}()

func sin(b *simd.Builder, x simd.Vec) simd.Vec { return sinusoid(b, x, 0) }

func cos(b *simd.Builder, x simd.Vec) simd.Vec { return sinusoid(b, x, 1) }

// sinusoid returns the sine of x and some quarter turns. An x past largestAngle is returned as it is.
func sinusoid(b *simd.Builder, x simd.Vec, quarters float32) simd.Vec {
	offset := b.Const(rounder + quarters)
	quadrant := b.MulAdd(b.Const(2/math.Pi), x, offset)
	turns, r := b.Sub(quadrant, offset), x
	for _, part := range quarterTurn {
		r = b.NegMulAdd(b.Const(part), turns, r)
	}
	square := b.Mul(r, r)
	sine := b.Mul(r, polynomial(b, square, 1.0/362880, -1.0/5040, 1.0/120, -1.0/6, 1))
	cosine := polynomial(b, square, -1.0/3628800, 1.0/40320, -1.0/720, 1.0/24, -0.5, 1)
	odd := b.ShiftRight(b.ShiftLeft(quadrant, 31), 31)
	y := b.Xor(sine, b.And(b.Xor(sine, cosine), odd))
	y = b.Xor(y, b.And(b.ShiftLeft(quadrant, 30), b.Bits(signBit)))
	return b.Select(abs(b, x), simd.Greater, b.Const(largestAngle), x, y)
}

// atan takes the series around whichever of 0, π/4 and π/2 is nearest.
func atan(b *simd.Builder, x simd.Vec) simd.Vec {
	size := abs(b, x)
	past := func(bound float32, yes, no simd.Vec) simd.Vec {
		return b.Select(size, simd.Greater, b.Const(bound), yes, no)
	}
	const low, high = math.Sqrt2 - 1, math.Sqrt2 + 1
	above := past(low, b.Sub(size, b.Const(1)), size)
	above = past(high, b.Const(-1), above)
	below := past(low, b.Add(size, b.Const(1)), b.Const(1))
	t := b.Div(above, past(high, size, below))
	square := b.Mul(t, t)
	series := polynomial(b, square, 1.0/17, -1.0/15, 1.0/13, -1.0/11, 1.0/9, -1.0/7, 1.0/5, -1.0/3)
	series = b.MulAdd(b.Mul(series, square), t, t)
	centre := past(low, b.Const(math.Pi/4), b.Const(0))
	return withSign(b, b.Add(past(high, b.Const(math.Pi/2), centre), series), x)
}
