package describe

import (
	"math"

	"github.com/pir/pir/core/internal/kernel/gen/simd"
	"github.com/pir/pir/internal/driver"
)

var leadersKernel = simd.Kernel{
	Name:     "leaders",
	Variants: only(driver.Maximum, driver.Minimum),
	Body: func(b *simd.Builder, variant int) {
		beats, keep, worst := simd.Greater, b.Max, float32(math.Inf(-1))
		if driver.Reduction(variant) == driver.Minimum {
			beats, keep, worst = simd.Less, b.Min, -worst
		}
		stride := b.Stride("stride")
		sweepGroups(b, b.Len("dst"), unroll, func(a access, offset simd.Int, vectors int) {
			best, leaders, number := copies(b, b.Const(worst), vectors), copies(b, b.Const(0), vectors), b.Const(0)
			walk(b, b.AddInt(b.Arg("x"), offset), b.Arg("rows"), stride, func(row simd.Int) {
				for v := range vectors {
					x := a.load(row.At(v * b.Lanes))
					b.Set(leaders[v], b.Select(x, beats, best[v], number, leaders[v]))
					b.Set(best[v], keep(x, best[v]))
				}
				b.Set(number, b.Add(number, b.Const(1)))
			})
			dst := b.AddInt(b.Arg("dst"), offset)
			for v, leader := range leaders {
				a.store(dst.At(v*b.Lanes), leader)
			}
		})
	},
}
