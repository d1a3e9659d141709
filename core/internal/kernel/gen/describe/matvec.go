package describe

import "github.com/pir/pir/core/internal/kernel/gen/simd"

var weighKernel = simd.Kernel{
	Name: "weigh",
	Body: func(b *simd.Builder, _ int) {
		stride, left, offset := b.Stride("stride"), b.Len("out"), b.Copy(simd.Imm(0))
		columns := func(a access, vectors int) {
			sums, row := copies(b, b.Const(0), vectors), b.AddInt(b.Arg("m"), offset)
			walk(b, b.Arg("x"), b.Len("x"), floats(1), func(factor simd.Int) {
				x := b.Splat(factor.At(0))
				for v, sum := range sums {
					b.Set(sum, b.MulAdd(x, a.load(row.At(v*b.Lanes)), sum))
				}
				b.Advance(row, stride)
			})
			storeSums(a, sums, offset)
			b.Advance(offset, floats(vectors*b.Lanes))
		}
		for vectors := rowVectors; vectors > 0; vectors /= 2 {
			b.Consume(left, vectors*b.Lanes, func() { columns(access{b: b}, vectors) })
		}
		b.If(left.Is(simd.Greater, simd.Imm(0)), func() { columns(access{b, left}, 1) })
	},
}

var dotsKernel = simd.Kernel{
	Name: "dots",
	Body: func(b *simd.Builder, _ int) {
		column, stride, x := b.Arg("m"), b.Stride("stride"), b.Arg("x")
		last := b.AddInt(b.Stride("last"), column)
		next := func(a access) simd.Int {
			if a.lanes.Register != 0 {
				b.If(column.Is(simd.Greater, last), func() { b.SetInt(column, last) })
			}
			this := b.Copy(column)
			b.Advance(column, stride)
			return this
		}
		sweep(b, b.Len("out"), func(a access, offset simd.Int) {
			var sums []simd.Vec
			for range b.Lanes / 2 {
				sums = append(sums, partialDotsWith(b, x, next(a), next(a))...)
			}
			storeSums(a, []simd.Vec{totals(b, sums)}, offset)
		})
	},
}

// partialDotsWith returns, for each column, a vector whose lanes add up to its product with x.
func partialDotsWith(b *simd.Builder, x simd.Int, columns ...simd.Int) []simd.Vec {
	sums := copies(b, b.Const(0), len(columns))
	sweep(b, b.Len("x"), func(a access, offset simd.Int) {
		factor := a.load(x.At(0).Plus(offset))
		for c, sum := range sums {
			b.Set(sum, b.MulAdd(factor, a.load(columns[c].At(0).Plus(offset)), sum))
		}
	})
	return sums
}

// storeSums writes vectors to the argument out, each plus its part of the argument addend.
func storeSums(a access, sums []simd.Vec, offset simd.Int) {
	b := a.b
	ifPresent(b, "addend", func() {
		addend := b.Arg("addend")
		for v, sum := range sums {
			b.Set(sum, b.Add(sum, a.load(addend.At(v*b.Lanes).Plus(offset))))
		}
	})
	out := b.Arg("out")
	for v, sum := range sums {
		a.store(out.At(v*b.Lanes).Plus(offset), sum)
	}
}
