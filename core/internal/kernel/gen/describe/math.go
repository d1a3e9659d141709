package describe

import (
	"math"

	"github.com/pir/pir/core/internal/kernel/gen/simd"
)

const (
	signBit      = 1 << 31
	mantissaBits = 23
	exponentBias = 127
	// rounder, added to a small number, leaves the nearest integer in the low bits of the sum.
	rounder = 3 << (mantissaBits - 1)
	// smallestNormal is the least float32 that has all its digits.
	smallestNormal = 0x1p-126
	// ln2High has so few bits that its product with an exponent is exact, with or without a fused multiply-add.
	ln2High = 0.693359375
)

func abs(b *simd.Builder, x simd.Vec) simd.Vec { return b.And(x, b.Bits(signBit-1)) }

func neg(b *simd.Builder, x simd.Vec) simd.Vec { return b.Xor(x, b.Bits(signBit)) }

// withSign gives a magnitude the sign of x.
func withSign(b *simd.Builder, magnitude, x simd.Vec) simd.Vec {
	return b.Or(magnitude, b.And(x, b.Bits(signBit)))
}

// clamp keeps NaN.
func clamp(b *simd.Builder, x simd.Vec, low, high float32) simd.Vec {
	x = b.Max(b.Const(low), x)
	return b.Min(b.Const(high), x)
}

// keepingNaN returns the result of b.Max(x, y) or b.Min(x, y), made NaN if x is; it is already if y is.
func keepingNaN(b *simd.Builder, extreme, x simd.Vec) simd.Vec {
	return b.Select(x, simd.NotEqual, x, x, extreme)
}

// polynomial takes its coefficients from the highest power down.
func polynomial(b *simd.Builder, x simd.Vec, coefficients ...float32) simd.Vec {
	sum := b.Const(coefficients[0])
	for _, c := range coefficients[1:] {
		sum = b.MulAdd(sum, x, b.Const(c))
	}
	return sum
}

// splitExp writes exp(x) as fraction·2ⁿ. The low bits of biased hold n + exponentBias.
func splitExp(b *simd.Builder, x simd.Vec) (fraction, biased simd.Vec) {
	offset := b.Const(rounder + exponentBias)
	biased = b.MulAdd(b.Const(math.Log2E), x, offset)
	n := b.Sub(biased, offset)
	r := b.NegMulAdd(b.Const(ln2High), n, x)
	r = b.NegMulAdd(b.Const(math.Ln2-ln2High), n, r)
	return polynomial(b, r, 0.0013814613, 0.00836871, 0.04166839, 0.16666521, 0.49999994, 1, 1), biased
}

// exp is right over the whole range, subnormal results included.
func exp(b *simd.Builder, x simd.Vec) simd.Vec {
	fraction, biased := splitExp(b, clamp(b, x, -105, 89))
	// 2ⁿ may be out of range where the result is not, so it is applied in halves.
	twiceBiased := b.SubBits(biased, b.Const(rounder-exponentBias))
	half := b.ShiftRight(twiceBiased, 1)
	rest := b.SubBits(twiceBiased, half)
	return b.Mul(b.Mul(fraction, b.ShiftLeft(half, mantissaBits)), b.ShiftLeft(rest, mantissaBits))
}

// quickExp is exp, but 0 below -87.7 and infinite above 88.3.
func quickExp(b *simd.Builder, x simd.Vec) simd.Vec {
	fraction, biased := splitExp(b, clamp(b, x, -88, 89))
	return b.Mul(fraction, b.ShiftLeft(biased, mantissaBits))
}

// log is right over the whole range, subnormal operands included.
func log(b *simd.Builder, x simd.Vec) simd.Vec {
	ifSubnormal := func(yes, no simd.Vec) simd.Vec { return b.Select(x, simd.Less, b.Const(smallestNormal), yes, no) }
	// x is (1 + f)·2ⁿ, with 1 + f between √½ and √2.
	normal := ifSubnormal(b.Mul(x, b.Const(1<<mantissaBits)), x)
	exponent := b.ShiftRight(b.SubBits(normal, b.Const(1/math.Sqrt2)), mantissaBits)
	f := b.Sub(b.SubBits(normal, b.ShiftLeft(exponent, mantissaBits)), b.Const(1))
	n := b.Sub(b.ToFloat(exponent), ifSubnormal(b.Const(mantissaBits), b.Const(0)))
	series := polynomial(b, f, 7.0376836292e-2, -1.1514610310e-1, 1.1676998740e-1, -1.2420140846e-1, 1.4249322787e-1,
		-1.6668057665e-1, 2.0000714765e-1, -2.4999993993e-1, 3.3333331174e-1, -0.5)
	y := b.MulAdd(series, b.Mul(f, f), b.Mul(n, b.Const(math.Ln2-ln2High)))
	y = b.MulAdd(n, b.Const(ln2High), b.Add(y, f))
	infinity, zero := float32(math.Inf(1)), b.Const(0)
	y = b.Select(x, simd.Less, b.Const(infinity), y, x)
	y = b.Select(x, simd.Less, zero, b.Const(float32(math.NaN())), y)
	return b.Select(x, simd.Equal, zero, b.Const(-infinity), y)
}

// logistic returns numerator / (1 + exp(-x)).
func logistic(b *simd.Builder, numerator func() simd.Vec, x simd.Vec) simd.Vec {
	denominator := b.Add(quickExp(b, neg(b, x)), b.Const(1))
	return b.Div(numerator(), denominator)
}

func tanh(b *simd.Builder, x simd.Vec) simd.Vec {
	size := abs(b, x)
	far := b.Add(quickExp(b, b.Add(size, size)), b.Const(1))
	far = b.Div(b.Const(2), far)
	far = b.Sub(b.Const(1), far)
	// Near zero that difference cancels, and an odd polynomial takes over.
	square := b.Mul(x, x)
	near := polynomial(b, square, -5.70498872745e-3, 2.06390887954e-2, -5.37397155531e-2, 1.33314422036e-1, -3.33332819422e-1)
	near = b.MulAdd(b.Mul(near, square), size, size)
	return withSign(b, b.Select(size, simd.Less, b.Const(0.625), near, far), x)
}

// erfSaturated is where erf rounds to 1.
const erfSaturated = 3.8325069

// rationalErf returns factor·erf(x), given x², up to erfSaturated.
func rationalErf(b *simd.Builder, x, square simd.Vec, factor float64) simd.Vec {
	var scaled []float32
	for _, c := range []float64{2.2905065861e-4, 3.4082910107e-3, 5.0955695062e-2, 1.8520832240e-1, 1.1283791435} {
		scaled = append(scaled, float32(c*factor))
	}
	above := b.Mul(polynomial(b, square, scaled...), x)
	return b.Div(above, polynomial(b, square, -1.1791602954e-7, 2.3547966471e-5, 1.0179625279e-3, 1.4070470171e-2, 1.1098505178e-1, 4.9746925110e-1, 1))
}

func erf(b *simd.Builder, x simd.Vec) simd.Vec {
	square := b.Mul(x, x)
	y := rationalErf(b, x, square, 1)
	return b.Select(square, simd.GreaterEqual, b.Const(erfSaturated*erfSaturated), withSign(b, b.Const(1), x), y)
}

// round adds a number so large that the sum has no bits left for a fraction.
func round(b *simd.Builder, x simd.Vec) simd.Vec {
	size, large := abs(b, x), b.Const(1<<mantissaBits)
	return b.Select(size, simd.Less, large, withSign(b, b.Sub(b.Add(size, large), large), x), x)
}
