package describe

import "github.com/pir/pir/core/internal/kernel/gen/simd"

var subtractProductKernel = simd.Kernel{
	Name: "subtractProduct",
	Body: func(b *simd.Builder, _ int) {
		for _, rows := range []int{4, 1} {
			left := b.Arg("rows")
			b.Consume(left, rows, func() {
				sweepGroups(b, b.Arg("columns"), b.Vectors/8, func(a access, offset simd.Int, vectors int) {
					subtractTile(a, offset, rows, vectors)
				})
				advanceArg(b, "out", b.MulInt(b.Arg("outRow"), floats(rows)))
				advanceArg(b, "a", b.MulInt(b.Arg("aRow"), floats(rows)))
			})
			b.StoreInt(simd.Field("rows"), left)
		}
	},
}

// subtractTile holds some rows of out in registers, from an offset on, through the whole depth.
func subtractTile(a access, offset simd.Int, rows, vectors int) {
	b, sums := a.b, make([]simd.Vec, rows*vectors)
	eachSum := func(visit func(sum *simd.Vec, at simd.Address)) {
		row, stride := b.AddInt(b.Arg("out"), offset), b.Stride("outRow")
		for r := range rows {
			for v := range vectors {
				visit(&sums[r*vectors+v], row.At(v*b.Lanes))
			}
			b.Advance(row, stride)
		}
	}
	eachSum(func(sum *simd.Vec, at simd.Address) { *sum = a.load(at) })
	right, rightStride, leftStride := b.AddInt(b.Arg("b"), offset), b.Stride("bRow"), b.Stride("aRow")
	walk(b, b.Arg("a"), b.Arg("depth"), floats(1), func(column simd.Int) {
		values, left := several(vectors, func(v int) simd.Vec { return a.load(right.At(v * b.Lanes)) }), b.Copy(column)
		for r := range rows {
			factor := b.Splat(left.At(0))
			for v, sum := range sums[r*vectors:][:vectors] {
				b.Set(sum, b.NegMulAdd(factor, values[v], sum))
			}
			if r < rows-1 {
				b.Advance(left, leftStride)
			}
		}
		b.Advance(right, rightStride)
	})
	eachSum(func(sum *simd.Vec, at simd.Address) { a.store(at, *sum) })
}

var rotateKernel = simd.Kernel{
	Name: "rotate",
	Body: func(b *simd.Builder, _ int) {
		first, second, cosine, sine := b.Arg("x"), b.Arg("y"), b.Splat(simd.Field("cosine")), b.Splat(simd.Field("sine"))
		sweep(b, b.Len("x"), func(a access, offset simd.Int) {
			x, y := a.load(first.At(0).Plus(offset)), a.load(second.At(0).Plus(offset))
			a.store(first.At(0).Plus(offset), b.MulAdd(sine, y, b.Mul(cosine, x)))
			a.store(second.At(0).Plus(offset), b.NegMulAdd(sine, x, b.Mul(cosine, y)))
		})
	},
}
