package describe

import "github.com/pir/pir/core/internal/kernel/gen/simd"

// ifGathers is the one variant of a kernel that only some targets can have.
func ifGathers(target simd.Target) []int {
	if !target.Gathers {
		return nil
	}
	return []int{0}
}

var maximaKernel = simd.Kernel{
	Name:     "maxima",
	Variants: ifGathers,
	Body: func(b *simd.Builder, _ int) {
		maxima, places, x, start := b.Arg("maxima"), b.Arg("places"), b.Arg("x"), b.Splat(simd.Field("start"))
		apart := b.MulInt(b.Len("maxima"), floats(1))
		sweep(b, b.Len("maxima"), func(a access, offset simd.Int) {
			best, place := a.load(maxima.At(0).Plus(offset)), a.load(places.At(0).Plus(offset))
			walk(b, b.AddInt(b.Arg("taps"), offset), b.Arg("count"), apart, func(taps simd.Int) {
				at := b.AddBits(a.load(taps.At(0)), start)
				value := b.Gather(x, at)
				b.Set(place, b.Select(best, simd.Less, value, at, place))
				b.Set(best, b.Max(value, best))
			})
			a.store(maxima.At(0).Plus(offset), best)
			a.store(places.At(0).Plus(offset), place)
		})
	},
}
