package describe

import "github.com/pir/pir/core/internal/kernel/gen/simd"

// A variant of correlateKernel is its number of rows, which share each load of y.
var correlateKernel = simd.Kernel{
	Name:     "correlate",
	Variants: only(1, 2, 3, 4, 5),
	Body: func(b *simd.Builder, rows int) {
		// Two vectors of each row fill the smallest register file.
		sweepGroups(b, b.Arg("channels"), 2, func(a access, offset simd.Int, vectors int) {
			// eachRow visits the vectors in hand, in each row of an argument, with the number of their sum.
			eachRow := func(first, stride simd.Int, visit func(sum int, at simd.Address)) {
				row := b.Copy(first)
				for i := range rows * vectors {
					if i > 0 && i%vectors == 0 {
						b.Advance(row, stride)
					}
					visit(i, row.At(i%vectors*b.Lanes))
				}
			}
			sums := several(rows*vectors, func(int) simd.Vec { return b.Const(0) })
			x, y, xRow := b.AddInt(b.Arg("x"), offset), b.AddInt(b.Arg("y"), offset), b.Stride("xRow")
			xPixel, yPixel := b.Stride("xPixel"), b.Stride("yPixel")
			ahead := b.Stride("ahead")
			b.Consume(b.Arg("pixels"), 1, func() {
				if !b.Recompiled {
					b.Prefetch(x.At(0).Plus(ahead))
				}
				factors := several(vectors, func(v int) simd.Vec { return a.load(y.At(v * b.Lanes)) })
				eachRow(x, xRow, func(i int, at simd.Address) { b.Set(sums[i], b.MulAdd(a.load(at), factors[i%vectors], sums[i])) })
				b.Advance(x, xPixel)
				b.Advance(y, yPixel)
			})
			eachRow(b.AddInt(b.Arg("dst"), offset), b.Stride("dstRow"), func(i int, at simd.Address) { a.store(at, b.Add(a.load(at), sums[i])) })
		})
	},
}
