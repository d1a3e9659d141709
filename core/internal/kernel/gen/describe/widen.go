package describe

import "github.com/pir/pir/core/internal/kernel/gen/simd"

var formats = []simd.Format{simd.Int8, simd.Float16, simd.BFloat16}

var widenKernel = simd.Kernel{
	Name:     "widen",
	Variants: only(formats...),
	Body: func(b *simd.Builder, variant int) {
		format, column := simd.Format(variant), b.Arg("x")
		stride, outStride := b.MulInt(b.Arg("width"), simd.Imm(format.Size())), b.Stride("width")
		sweep(b, b.Len("channelScale"), func(a access, offset simd.Int) {
			scale, out := a.load(b.Arg("channelScale").At(0).Plus(offset)), b.AddInt(b.Arg("out"), offset)
			walk(b, b.Copy(column), b.Arg("rows"), stride, func(from simd.Int) {
				b.Store(out.At(0), b.Mul(b.LoadWidened(from.At(0), format), scale))
				b.Advance(out, outStride)
			})
			b.Advance(column, simd.Imm(b.Lanes*format.Size()))
		})
	},
}

// streamAhead is how many bytes ahead a pass through weights prefetches them.
const streamAhead = 2048

// A variant of widenedRowKernel is 10·format + vectors. It goes down a panel in several sums at once, to hide their latency.
var widenedRowKernel = simd.Kernel{
	Name: "widenedRow",
	Variants: func(target simd.Target) (variants []int) {
		for _, format := range formats {
			for vectors := 1; vectors <= target.Vectors/8+1; vectors++ {
				variants = append(variants, 10*int(format)+vectors)
			}
		}
		return variants
	},
	Body: func(b *simd.Builder, variant int) {
		t, format := tile{Builder: b, vectors: variant % 10, rows: 1}, simd.Format(variant/10)
		together, vectorSize := max(2, rowVectors/t.vectors&^1), b.Lanes*format.Size()
		for range t.vectors {
			t.sums = append(t.sums, several(together, func(int) simd.Vec { return b.Const(0) }))
		}
		a, weights, left := b.Arg("a"), b.Arg("b"), b.Len("a")
		for _, steps := range []int{together, 1} {
			b.Consume(left, steps, func() {
				size := steps * t.vectors * vectorSize
				for line := 0; line < size; line += lineFloats * simd.FloatSize {
					b.PrefetchNear(weights.At(0).Plus(simd.Imm(streamAhead + line)))
				}
				for step := range steps {
					x := b.Splat(a.At(step))
					for v, sums := range t.sums {
						weight := b.LoadWidened(weights.At(0).Plus(simd.Imm((step*t.vectors+v)*vectorSize)), format)
						b.Set(sums[step], b.MulAdd(x, weight, sums[step]))
					}
				}
				b.Advance(a, floats(steps))
				b.Advance(weights, simd.Imm(size))
			})
		}
		for v, sums := range t.sums {
			t.sums[v] = []simd.Vec{combined(sums, b.Add)}
		}
		t.complete()
	},
}
