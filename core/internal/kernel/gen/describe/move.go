package describe

import "github.com/pir/pir/core/internal/kernel/gen/simd"

var fillKernel = simd.Kernel{
	Name: "fill",
	Body: func(b *simd.Builder, _ int) {
		value := b.Splat(simd.Field("a"))
		pointwise(b, unroll, nil, func([]simd.Vec) simd.Vec { return value })
	},
}

var transposeKernel = simd.Kernel{
	Name: "transpose",
	Body: func(b *simd.Builder, _ int) {
		dst, x, columns := b.Arg("dst"), b.Arg("x"), b.Arg("columns")
		dstStride, xStride := b.Stride("dstStride"), b.Stride("xStride")
		vectorSize := floats(b.Lanes)
		b.Loop(func() simd.Condition {
			to, from, rows := b.Copy(dst), b.Copy(x), b.Arg("rows")
			b.Loop(func() simd.Condition {
				square := several(b.Lanes, func(int) simd.Vec { return b.Const(0) })
				upToLanes(b, rows, from, xStride, func(i int) { b.Set(square[i], b.Load(from.At(0))) })
				b.Transpose(square)
				row := b.Copy(to)
				upToLanes(b, columns, row, dstStride, func(i int) { b.Store(row.At(0), square[i]) })
				b.Advance(to, vectorSize)
				b.Advance(rows, simd.Imm(-b.Lanes))
				return rows.Is(simd.Greater, simd.Imm(0))
			})
			b.Advance(dst, b.MulInt(dstStride, simd.Imm(b.Lanes)))
			b.Advance(x, vectorSize)
			b.Advance(columns, simd.Imm(-b.Lanes))
			return columns.Is(simd.Greater, simd.Imm(0))
		})
	},
}

// upToLanes visits the first n rows of a square, and advances a pointer over them.
func upToLanes(b *simd.Builder, n, pointer, stride simd.Int, visit func(row int)) {
	var from func(row int)
	from = func(row int) {
		visit(row)
		b.Advance(pointer, stride)
		if row+1 < b.Lanes {
			b.If(n.Is(simd.Greater, simd.Imm(row+1)), func() { from(row + 1) })
		}
	}
	from(0)
}

// packKernel flushes subnormal weights to zero, since they slow many processors down.
var packKernel = simd.Kernel{
	Name: "pack",
	Body: func(b *simd.Builder, _ int) {
		out, x, channelScale, rows := b.Arg("out"), b.Arg("x"), b.Arg("channelScale"), b.Arg("rows")
		outStride, stride := b.Stride("outStride"), b.Stride("stride")
		b.Consume(rows, 1, func() {
			sweep(b, b.Len("channelScale"), func(a access, offset simd.Int) {
				weight := b.Mul(a.load(x.At(0).Plus(offset)), a.load(channelScale.At(0).Plus(offset)))
				weight = b.Select(abs(b, weight), simd.Less, b.Const(smallestNormal), b.Const(0), weight)
				b.Store(out.At(0).Plus(offset), weight)
			})
			b.Advance(out, outStride)
			b.Advance(x, stride)
		})
	},
}
