package describe

import "github.com/pir/pir/core/internal/kernel/gen/simd"

// quickGelu takes the normal distribution function for a polynomial, which passes 0 and 1 near ±3.4 and never returns.
func quickGelu(b *simd.Builder, x simd.Vec) simd.Vec {
	slope := polynomial(b, b.Mul(x, x), 1.0554052577e-5, -4.1507856143e-4, 6.7113991800e-3, -5.9805963326e-2, 3.9427769245e-1)
	return b.Mul(x, clamp(b, b.MulAdd(slope, x, b.Const(0.5)), 0, 1))
}

var quickGeluKernel = simd.Kernel{
	Name: "quickGelu",
	Body: func(b *simd.Builder, _ int) {
		scale, shift := b.Splat(simd.Field("scale")), b.Splat(simd.Field("shift"))
		pointwise(b, fitting(b, 4), []string{"dst"}, func(in []simd.Vec) simd.Vec { return b.MulAdd(quickGelu(b, in[0]), scale, shift) })
	},
}
