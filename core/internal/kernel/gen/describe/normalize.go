package describe

import (
	"github.com/pir/pir/core/internal/kernel/gen/simd"
	"github.com/pir/pir/internal/driver"
)

// The variants of normalizeKernel.
const (
	layerNorm = iota
	rmsNorm
)

var normalizeKernel = simd.Kernel{
	Name:     "normalize",
	Variants: upTo(rmsNorm),
	Body: func(b *simd.Builder, variant int) {
		dst, x, stride, pad := b.Arg("dst"), b.Arg("x"), b.Stride("width"), newPadder(b, "width")
		moments := b.Copy(simd.Imm(0))
		// average also keeps its result for the caller, in the named argument.
		average := func(field string, sum simd.Vec) simd.Vec {
			moment := b.Div(sum, b.Splat(simd.Field("count")))
			ifPresent(b, field, func() { b.StoreFirst(b.Arg(field).At(0).Plus(moments), moment) })
			return moment
		}
		b.Consume(b.Arg("rows"), 1, func() {
			sum := b.Const(0)
			if variant == layerNorm {
				sum = reducerFor(b, driver.Sum).foldRows(b, pad, x)[0]
			}
			mean := average("means", sum)
			deviation := func(a access, at simd.Address) simd.Vec {
				if variant == rmsNorm {
					return a.load(at)
				}
				return b.Sub(a.load(at), mean)
			}
			squares := b.Const(0)
			sweepGroups(b, b.Arg("width"), unroll, func(a access, offset simd.Int, vectors int) {
				terms := several(vectors, func(v int) simd.Vec {
					d := pad(a, deviation(a, x.At(v*b.Lanes).Plus(offset)), 0)
					return b.Mul(d, d)
				})
				b.Set(squares, b.Add(inPairs(terms, b.Add), squares))
				prefetchNextRow(b, x, stride, offset, vectors)
			})
			variance := average("variances", b.Fold(squares, b.Add))
			factor := b.Div(b.Const(1), b.Sqrt(b.Add(variance, b.Splat(simd.Field("epsilon")))))
			sweepGroups(b, b.Arg("width"), unroll, func(a access, offset simd.Int, vectors int) {
				results := several(vectors, func(v int) simd.Vec { return b.Mul(deviation(a, x.At(v*b.Lanes).Plus(offset)), factor) })
				byColumn(a, "scale", offset, results, b.Mul)
				byColumn(a, "bias", offset, results, b.Add)
				for v, result := range results {
					a.store(dst.At(v*b.Lanes).Plus(offset), result)
				}
				prefetchNextRow(b, dst, stride, offset, vectors)
			})
			b.Advance(dst, stride)
			b.Advance(x, stride)
			b.Advance(moments, floats(1))
		})
	},
}

// byColumn combines vectors with those at an offset in an argument, unless that is empty.
func byColumn(a access, field string, offset simd.Int, vectors []simd.Vec, combine func(x, y simd.Vec) simd.Vec) {
	ifPresent(a.b, field, func() {
		columns := a.b.Arg(field)
		for v, x := range vectors {
			a.b.Set(x, combine(x, a.load(columns.At(v*a.b.Lanes).Plus(offset))))
		}
	})
}
