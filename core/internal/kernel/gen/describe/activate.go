package describe

import (
	"math"

	"github.com/pir/pir/core/internal/kernel/gen/simd"
	"github.com/pir/pir/internal/driver"
)

// activation applies a function to x. It calls alpha and beta only where it needs their values, so that they
// may be loads and hold no register for long.
func activation(b *simd.Builder, kind driver.ActivationKind, x simd.Vec, alpha, beta func() simd.Vec) simd.Vec {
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
		return b.Mul(x, activation(b, driver.HardSigmoid, x, alpha, beta))
	case driver.Sigmoid:
		return logistic(b, b.Const(1), x)
	case driver.Swish:
		return logistic(b, x, x)
	case driver.Tanh:
		return tanh(b, x)
	case driver.Gelu:
		cumulative := erf(b, b.Mul(x, b.Const(1/math.Sqrt2)))
		half := b.Const(0.5)
		return b.Mul(x, b.MulAdd(cumulative, half, half))
	case driver.GeluTanh:
		// (1 + tanh(u))/2 is the sigmoid of 2u.
		const factor = 2 * math.Sqrt2 / math.SqrtPi
		return logistic(b, x, b.Mul(x, polynomial(b, b.Mul(x, x), 0.044715*factor, factor)))
	default:
		return x
	}
}

var activateKernel = simd.Kernel{
	Name:     "activate",
	Variants: upTo(int(driver.GeluTanh)),
	Body: func(b *simd.Builder, kind int) {
		scale, shift := b.Splat(simd.Field("scale")), b.Splat(simd.Field("shift"))
		pointwise(b, fitting(b, 6), []string{"x"}, func(in []simd.Vec) simd.Vec {
			y := activation(b, driver.ActivationKind(kind), in[0], splatter(b, "alpha"), splatter(b, "beta"))
			return b.MulAdd(y, scale, shift)
		})
	},
}
