package describe

import (
	"github.com/pir/pir/core/internal/kernel/gen/simd"
	"github.com/pir/pir/internal/driver"
)

// softmaxFloor is where Paddle clamps x - max.
const softmaxFloor = -64

// The variants of softmaxKernel.
const (
	plainSoftmax = iota
	logSoftmax
)

var softmaxKernel = simd.Kernel{
	Name:     "softmax",
	Variants: upTo(logSoftmax),
	Body: func(b *simd.Builder, variant int) {
		dst, x, stride, pad := b.Arg("dst"), b.Arg("x"), b.Stride("width"), newPadder(b, "width")
		b.Consume(b.Arg("rows"), 1, func() {
			softmaxRow(b, dst, x, stride, pad, variant == logSoftmax)
			b.Advance(dst, stride)
			b.Advance(x, stride)
		})
	},
}

func softmaxRow(b *simd.Builder, dst, x, stride simd.Int, pad padder, logarithm bool) {
	// Whether or not the maximum sees a NaN, the sum does.
	maximum := reducerFor(b, driver.Maximum)
	maximum.join = b.Max
	largest := maximum.foldRows(b, pad, x)[0]

	sum, lost := b.Const(0), b.Const(0)
	sweepGroups(b, b.Arg("width"), fitting(b, 5), func(a access, offset simd.Int, vectors int) {
		powers := b.SideBySide(vectors, func(v int) simd.Vec {
			shifted := b.Max(b.Const(softmaxFloor), b.Sub(a.load(x.At(v*b.Lanes).Plus(offset)), largest))
			if logarithm {
				a.store(dst.At(v*b.Lanes).Plus(offset), shifted)
			}
			fraction, biased := splitExp(b, shifted)
			power := b.Mul(fraction, b.ShiftLeft(biased, mantissaBits))
			if !logarithm {
				a.store(dst.At(v*b.Lanes).Plus(offset), power)
			}
			return pad(a, power, 0)
		})
		prefetchNextRow(b, x, stride, offset, vectors)
		prefetchNextRow(b, dst, stride, offset, vectors)
		if vectors == 1 {
			b.Set(sum, b.Add(sum, powers[0]))
			return
		}
		// Kahan's compensation keeps a long row from drifting.
		term := b.Add(inPairs(powers, b.Add), lost)
		next := b.Add(sum, term)
		b.Set(lost, b.Sub(term, b.Sub(next, sum)))
		b.Set(sum, next)
	})

	finish, by := b.Mul, b.Fold(sum, b.Add)
	if logarithm {
		finish, by = b.Sub, log(b, by)
	} else {
		by = b.Div(b.Const(1), by)
	}
	sweepGroups(b, b.Arg("width"), unroll, func(a access, offset simd.Int, vectors int) {
		for v := range vectors {
			at := dst.At(v * b.Lanes).Plus(offset)
			a.store(at, finish(a.load(at), by))
		}
	})
}
