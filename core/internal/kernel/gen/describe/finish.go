package describe

import (
	"github.com/pir/pir/core/internal/kernel/gen/simd"
	"github.com/pir/pir/internal/driver"
)

// The words of a kernel.Finish, which the argument finish points to.
const (
	finishKind = iota
	finishAffine
	finishFloats
)

// Its floats.
const (
	finishAlpha = iota
	finishBeta
	finishLow
	finishHigh
	finishScale
	finishShift
)

// finishTemporaries is the number of registers that finishing a sum takes.
const finishTemporaries = 2

// finish applies the arguments' Finish to sums, which are all that the vector registers hold.
func finish(b *simd.Builder, sums []simd.Vec) {
	field := b.Arg("finish").At(0)
	when := func(word int, value driver.ActivationKind, held []int, apply func(x simd.Vec, float func(int) simd.Vec) simd.Vec) {
		b.If(b.LoadInt(field.Word(word)).Is(simd.Equal, simd.Imm(int(value))), func() {
			float := hold(b, field.Word(finishFloats), held[:min(len(held), b.Vectors-len(sums)-finishTemporaries)])
			for _, sum := range sums {
				b.Set(sum, apply(sum, float))
			}
		})
	}
	when(finishKind, driver.Relu, []int{finishLow}, func(x simd.Vec, float func(int) simd.Vec) simd.Vec {
		return b.Max(x, float(finishLow))
	})
	when(finishKind, driver.Clip, []int{finishLow, finishHigh}, func(x simd.Vec, float func(int) simd.Vec) simd.Vec {
		return b.Min(float(finishHigh), b.Max(float(finishLow), x))
	})
	gate := []int{finishLow, finishHigh, finishShift, finishAlpha, finishBeta}
	when(finishKind, driver.HardSwish, gate, func(x simd.Vec, float func(int) simd.Vec) simd.Vec {
		open := b.MulAdd(float(finishAlpha), x, float(finishBeta))
		open = b.Min(float(finishHigh), b.Max(float(finishLow), open))
		return b.MulAdd(x, open, float(finishShift))
	})
	when(finishAffine, 1, []int{finishScale, finishShift}, func(x simd.Vec, float func(int) simd.Vec) simd.Vec {
		return b.MulAdd(x, float(finishScale), float(finishShift))
	})
}

// hold loads some floats of an array into registers, and returns a function that loads the others on each use.
func hold(b *simd.Builder, array simd.Address, indices []int) func(index int) simd.Vec {
	held := map[int]simd.Vec{}
	for _, index := range indices {
		held[index] = b.Splat(array.At(index))
	}
	return func(index int) simd.Vec {
		if x, ok := held[index]; ok {
			return x
		}
		return b.Splat(array.At(index))
	}
}

// loadBias returns the vector at an offset in the argument bias, or zero if there is none.
func loadBias(a access, offset simd.Int) simd.Vec {
	b := a.b
	bias := b.Const(0)
	ifPresent(b, "bias", func() { b.Set(bias, a.load(b.Arg("bias").At(0).Plus(offset))) })
	return bias
}
