package describe

import (
	"slices"

	"github.com/pir/pir/core/internal/kernel/gen/simd"
)

// A variant of narrowKernel is the number of columns.
var narrowKernel = simd.Kernel{
	Name: "narrow",
	Variants: func(target simd.Target) []int {
		return slices.DeleteFunc([]int{1, 2, 4}, func(n int) bool { return 4*n > target.Lanes })
	},
	Body: func(b *simd.Builder, columns int) {
		row, stride, weights := b.Arg("a"), b.Stride("rowStride"), b.Arg("b")
		last := b.AddInt(b.Stride("lastRow"), row)
		sweep(b, b.Len("out"), func(a access, offset simd.Int) {
			var sums []simd.Vec
			for range b.Lanes / columns {
				if a.lanes.Register != 0 {
					b.If(row.Is(simd.Greater, last), func() { b.SetInt(row, last) })
				}
				sums = append(sums, partialDots(b, row, weights, columns)...)
				b.Advance(row, stride)
			}
			sum := b.Add(totals(b, sums), b.Load(b.Arg("bias").At(0)))
			ifPresent(b, "addend", func() { b.Set(sum, b.Add(sum, a.load(b.Arg("addend").At(0).Plus(offset)))) })
			finish(b, []simd.Vec{sum})
			a.store(b.Arg("out").At(0).Plus(offset), sum)
		})
	},
}

// partialDots returns, for each column, a vector whose lanes add up to its product with a row.
func partialDots(b *simd.Builder, row, weights simd.Int, columns int) []simd.Vec {
	sums, weight := copies(b, b.Const(0), columns), b.Copy(weights)
	sweep(b, b.Arg("depth"), func(a access, offset simd.Int) {
		x := a.load(row.At(0).Plus(offset))
		for c, sum := range sums {
			b.Set(sum, b.MulAdd(x, b.Load(weight.At(c*b.Lanes)), sum))
		}
		b.Advance(weight, floats(columns*b.Lanes))
	})
	return sums
}

// totals returns the vector whose lane i is the sum of the lanes of vector i.
func totals(b *simd.Builder, vectors []simd.Vec) simd.Vec {
	half := len(vectors) / 2
	if half == 0 {
		return vectors[0]
	}
	x, y := totals(b, vectors[:half]), totals(b, vectors[half:])
	return b.Add(b.EvenBlocks(x, y, half), b.OddBlocks(x, y, half))
}
