package describe

import (
	"math"

	"github.com/pir/pir/core/internal/kernel/gen/simd"
	"github.com/pir/pir/internal/driver"
)

// activation applies a function. It calls load, alpha and beta only where it needs their values, so that they
// hold no register for long.
func activation(b *simd.Builder, kind driver.ActivationKind, load, alpha, beta func() simd.Vec) simd.Vec {
	x := load()
	switch kind {
	case driver.Relu:
		return b.Max(x, b.Const(0))
	case driver.Clip:
		x = b.Max(alpha(), x)
		return b.Min(beta(), x)
	case driver.LeakyRelu:
		return b.Select(x, simd.Greater, b.Const(0), x, b.Mul(alpha(), x))
	case driver.HardSigmoid:
		return clamp(b, b.MulAdd(alpha(), x, beta()), 0, 1)
	case driver.HardSwish:
		return b.Mul(x, clamp(b, b.MulAdd(alpha(), x, beta()), 0, 1))
	case driver.Sigmoid:
		return logistic(b, func() simd.Vec { return b.Const(1) }, x)
	case driver.Swish:
		return logistic(b, load, x)
	case driver.Tanh:
		return tanh(b, x)
	case driver.Gelu:
		// Past the point where erf rounds to 1 this goes on growing with x, so the clamp takes over.
		x = b.Mul(x, b.Const(1/math.Sqrt2))
		half := rationalErf(b, x, b.Min(b.Const(erfSaturated*erfSaturated), b.Mul(x, x)), 0.5)
		cumulative := clamp(b, b.Add(half, b.Const(0.5)), 0, 1)
		return b.Mul(load(), cumulative)
	case driver.GeluTanh:
		// (1 + tanh(u))/2 is the sigmoid of 2u.
		const factor = 2 * math.Sqrt2 / math.SqrtPi
		return logistic(b, load, b.Mul(x, polynomial(b, b.Mul(x, x), 0.044715*factor, factor)))
	default:
		return x
	}
}

var activateKernel = simd.Kernel{
	Name:     "activate",
	Variants: upTo(int(driver.GeluTanh)),
	Body: func(b *simd.Builder, kind int) {
		// These are long chains, which only run at the processor's rate beside several others.
		dst, x, size := b.Arg("dst"), b.Arg("x"), fitting(b, 4)
		if driver.ActivationKind(kind) == driver.Tanh {
			size = fitting(b, 6)
		}
		sweepGroups(b, b.Len("dst"), size, func(a access, offset simd.Int, vectors int) {
			results := b.SideBySide(vectors, func(v int) simd.Vec {
				load := func() simd.Vec { return a.load(x.At(v * b.Lanes).Plus(offset)) }
				y := activation(b, driver.ActivationKind(kind), load, splatter(b, "alpha"), splatter(b, "beta"))
				return b.MulAdd(y, b.Splat(simd.Field("scale")), b.Splat(simd.Field("shift")))
			})
			for v, result := range results {
				a.store(dst.At(v*b.Lanes).Plus(offset), result)
			}
		})
	},
}
