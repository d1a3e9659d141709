package describe

import "github.com/pir/pir/core/internal/kernel/gen/simd"

// rowVectors is the number of sums that hide the latency of a multiply-add.
const rowVectors = 8

var rowKernel = simd.Kernel{
	Name: "row",
	Body: func(b *simd.Builder, _ int) {
		vectors := b.Vectors / 8
		panels := newStrides(b, b.Stride("panelStride"), rowVectors/vectors)
		group, offset := b.Arg("b"), b.Copy(simd.Imm(0))
		b.Consume(b.Len("out"), rowVectors*b.Lanes, func() {
			sums := make([]simd.Vec, rowVectors)
			eachSum := func(field string, visit func(at simd.Address, sum simd.Vec)) {
				first := b.Arg(field)
				for v, sum := range sums {
					visit(first.At(v*b.Lanes).Plus(offset), sum)
				}
			}
			for v := range sums {
				sums[v] = b.Const(0)
			}
			ifPresent(b, "bias", func() { eachSum("bias", func(at simd.Address, sum simd.Vec) { b.Set(sum, b.Load(at)) }) })
			a, weights := b.Arg("a"), b.Copy(group)
			b.Consume(b.Len("a"), 1, func() {
				x := b.Splat(a.At(0))
				for v, sum := range sums {
					b.Set(sum, b.MulAdd(x, b.Load(weights.At(v%vectors*b.Lanes).Plus(panels[v/vectors])), sum))
				}
				b.Advance(a, floats(1))
				b.Advance(weights, floats(vectors*b.Lanes))
			})
			ifPresent(b, "addend", func() {
				eachSum("addend", func(at simd.Address, sum simd.Vec) { b.Set(sum, b.Add(sum, b.Load(at))) })
			})
			finish(b, sums)
			eachSum("out", b.Store)
			b.Advance(group, panels[len(panels)-1])
			b.Advance(offset, floats(rowVectors*b.Lanes))
		})
	},
}
