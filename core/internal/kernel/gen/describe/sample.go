package describe

import (
	"github.com/pir/pir/core/internal/kernel/gen/simd"
	"github.com/pir/pir/internal/driver"
)

var boxKernel = simd.Kernel{
	Name:     "box",
	Variants: only(driver.Sum, driver.Maximum),
	Body: func(b *simd.Builder, variant int) {
		join := b.Add
		if driver.Reduction(variant) == driver.Maximum {
			join = b.Max
		}
		dst, x := b.Arg("dst"), b.Arg("x")
		pitch, stride := b.Stride("pitch"), b.Stride("stride")
		b.Consume(b.Arg("count"), 1, func() {
			sweepGroups(b, b.Arg("channels"), unroll, func(a access, offset simd.Int, vectors int) {
				results := several(vectors, func(v int) simd.Vec { return a.load(dst.At(v * b.Lanes).Plus(offset)) })
				row := b.AddInt(x, offset)
				walk(b, row, b.Arg("rows"), stride, func(row simd.Int) {
					walk(b, b.Copy(row), b.Arg("pixels"), pitch, func(pixel simd.Int) {
						for v, result := range results {
							b.Set(result, join(result, a.load(pixel.At(v*b.Lanes))))
						}
					})
				})
				prefetchNextRow(b, row, simd.Imm(0), simd.Imm(0), vectors) // the walk has left it just below the box
				prefetchNextRow(b, dst, b.MulInt(b.Len("dst"), floats(1)), offset, vectors)
				for v, result := range results {
					a.store(dst.At(v*b.Lanes).Plus(offset), result)
				}
			})
			b.Advance(dst, b.Stride("channels"))
			b.Advance(x, b.Stride("step"))
		})
	},
}

// blendKernel has a variant for the taps of nearest, linear and cubic sampling.
var blendKernel = simd.Kernel{
	Name:     "blend",
	Variants: only(1, 2, 4),
	Body: func(b *simd.Builder, taps int) {
		dst, index, weight, pixelSize := b.Arg("dst"), b.Arg("index"), b.Arg("weight"), b.Stride("channels")
		b.Consume(b.Len("index"), taps, func() {
			sources := make([]simd.Int, taps)
			for k := range sources {
				sources[k] = b.AddInt(b.MulInt(b.LoadInt(index.At(0).Word(k)), pixelSize), b.Arg("x"))
			}
			weights := several(taps, func(k int) simd.Vec { return b.Splat(weight.At(k)) })
			sweep(b, b.Arg("channels"), func(a access, offset simd.Int) {
				sum := b.Mul(a.load(sources[0].At(0).Plus(offset)), weights[0])
				for k := 1; k < taps; k++ {
					sum = b.MulAdd(a.load(sources[k].At(0).Plus(offset)), weights[k], sum)
				}
				a.store(dst.At(0).Plus(offset), sum)
			})
			b.Advance(dst, pixelSize)
			b.Advance(index, simd.Imm(taps*simd.IntSize))
			b.Advance(weight, floats(taps))
		})
	},
}
