package describe

import "github.com/pir/pir/core/internal/kernel/gen/simd"

var bilinearKernel = simd.Kernel{
	Name:     "bilinear",
	Variants: ifGathers,
	Body: func(b *simd.Builder, _ int) {
		planeSize, outSize := b.Stride("pixels"), b.Stride("stride")
		sweep(b, b.Len("columns"), func(a access, offset simd.Int) {
			columns, across := neighbours(b, a.load(b.Arg("columns").At(0).Plus(offset)), "width")
			rows, down := neighbours(b, a.load(b.Arg("rows").At(0).Plus(offset)), "height")
			var pixels, weights [4]simd.Vec
			for i := range pixels {
				pixels[i], weights[i] = b.ToInt(b.MulAdd(rows[i/2], b.Splat(simd.Field("width")), columns[i%2])), b.Mul(down[i/2], across[i%2])
			}
			out := b.AddInt(b.Arg("dst"), offset)
			walk(b, b.Arg("x"), b.Arg("channels"), planeSize, func(plane simd.Int) {
				zero := b.Const(0)
				sum := zero
				for i, weight := range weights {
					sum = b.MulAdd(b.Select(weight, simd.Equal, zero, zero, b.Gather(plane, pixels[i])), weight, sum)
				}
				a.store(out.At(0), sum)
				b.Advance(out, outSize)
			})
		})
	},
}

// neighbours returns the pixels on either side of a coordinate, and their weights. One outside the image is moved
// into it, and has no weight.
func neighbours(b *simd.Builder, at simd.Vec, sizeField string) (pixels, weights [2]simd.Vec) {
	size, one := b.Splat(simd.Field(sizeField)), b.Const(1)
	at = b.Min(b.Max(at, b.Const(-1)), size) // NaN becomes -1
	before := b.Floor(at)
	fraction, last := b.Sub(at, before), b.Sub(size, one)
	pixels, weights = [2]simd.Vec{before, b.Add(before, one)}, [2]simd.Vec{b.Sub(one, fraction), fraction}
	for i, pixel := range pixels {
		zero := b.Const(0)
		pixels[i] = b.Min(b.Max(pixel, zero), last)
		weights[i] = b.Select(pixels[i], simd.Equal, pixel, weights[i], zero)
	}
	return pixels, weights
}
