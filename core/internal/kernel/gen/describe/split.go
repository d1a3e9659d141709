package describe

import (
	"math"

	"github.com/pir/pir/core/internal/kernel/gen/simd"
)

// The parts of a float, in the order of their matrices.
const (
	highPart = iota
	middlePart
	lowPart
	floatParts
)

var splitKernel = simd.Kernel{
	Name:          "split",
	NeedsMatrices: true,
	Body: func(b *simd.Builder, _ int) {
		out, x, second, ahead, square := b.Arg("out"), b.Arg("x"), b.Stride("second"), b.Stride("ahead"), b.Lanes*b.Lanes
		top, lowest, highest := b.Bits(0xffff0000), b.Const(-math.MaxFloat32), b.Const(math.MaxFloat32)
		split := func(x simd.Vec) (parts [floatParts]simd.Vec) {
			finite := b.Min(highest, b.Max(lowest, x))
			high := b.And(finite, top)
			middle := b.And(b.Sub(finite, high), top)
			return [...]simd.Vec{high, middle, b.Sub(b.Sub(x, high), middle)}
		}
		block := func(firsts, seconds access) {
			offsets, rows := b.Arg("rowOffsets"), b.Copy(simd.Imm(b.Lanes))
			walk(b, offsets, rows, simd.Imm(simd.IntSize), func(offset simd.Int) {
				row := b.AddInt(b.MulInt(b.LoadInt(offset.At(0)), floats(1)), x)
				lower, upper := split(firsts.load(row.At(0))), split(seconds.load(row.At(0).Plus(second)))
				for part := range floatParts {
					b.Store(out.At(part*square), b.HighHalves(lower[part], upper[part]))
					b.PrefetchNear(out.At((floatParts + part) * square))
				}
				b.Advance(row, ahead)
				b.Prefetch(row.At(0))
				b.Prefetch(row.At(0).Plus(second))
				b.Advance(out, floats(b.Lanes))
			})
			b.Advance(out, floats((floatParts-1)*square))
			b.Advance(x, b.Stride("step"))
		}
		b.Consume(b.Arg("blocks"), 1, func() { block(access{b: b}, access{b: b}) })
		lanes := b.Arg("firstLanes")
		b.If(lanes.Is(simd.Greater, simd.Imm(0)), func() { block(access{b, lanes}, access{b, b.Arg("secondLanes")}) })
	},
}
