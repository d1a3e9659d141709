package describe

import "github.com/pir/pir/core/internal/kernel/gen/simd"

type complexVec struct{ re, im simd.Vec }

func sumAndDifference(b *simd.Builder, x, y complexVec) (sum, difference complexVec) {
	return complexVec{b.Add(x.re, y.re), b.Add(x.im, y.im)}, complexVec{b.Sub(x.re, y.re), b.Sub(x.im, y.im)}
}

var butterflyKernel = simd.Kernel{
	Name: "butterfly",
	Body: func(b *simd.Builder, _ int) {
		length, apart, imaginary, twiddles := b.Stride("length"), b.Stride("apart"), b.Stride("imaginary"), b.Arg("twiddles")
		sweep(b, b.Arg("length"), func(a access, offset simd.Int) {
			var x [4]complexVec
			from := b.AddInt(b.Arg("x"), offset)
			for i := range x {
				x[i] = complexVec{a.load(from.At(0)), a.load(from.At(0).Plus(imaginary))}
				b.Advance(from, apart)
			}
			even, gap := sumAndDifference(b, x[0], x[2])
			odd := complexVec{b.Add(x[1].re, x[3].re), b.Add(x[1].im, x[3].im)}
			turned := complexVec{b.Sub(x[1].im, x[3].im), b.Sub(x[3].re, x[1].re)}
			x[0], x[2] = sumAndDifference(b, even, odd)
			x[1], x[3] = sumAndDifference(b, gap, turned)
			to := b.AddInt(b.Arg("dst"), offset)
			for i, z := range x {
				if i > 0 {
					re, im := b.Splat(twiddles.At(2*i-2)), b.Splat(twiddles.At(2*i-1))
					z = complexVec{b.NegMulAdd(z.im, im, b.Mul(z.re, re)), b.MulAdd(z.im, re, b.Mul(z.re, im))}
					b.Advance(to, length)
				}
				a.store(to.At(0), z.re)
				a.store(to.At(0).Plus(imaginary), z.im)
			}
		})
	},
}
