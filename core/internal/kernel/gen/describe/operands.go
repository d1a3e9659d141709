package describe

import "github.com/pir/pir/core/internal/kernel/gen/simd"

// floats returns the bytes in n floats.
func floats(n int) simd.Int { return simd.Imm(n * simd.FloatSize) }

// several returns n registers.
func several(n int, value func(i int) simd.Vec) []simd.Vec {
	vectors := make([]simd.Vec, n)
	for i := range vectors {
		vectors[i] = value(i)
	}
	return vectors
}

// copies returns n registers that start as x.
func copies(b *simd.Builder, x simd.Vec, n int) []simd.Vec {
	all := []simd.Vec{x}
	for len(all) < n {
		all = append(all, b.Var())
		b.Set(all[len(all)-1], x)
	}
	return all
}

// splatter returns a function that reads a float among the arguments.
func splatter(b *simd.Builder, field string) func() simd.Vec {
	return func() simd.Vec { return b.Splat(simd.Field(field)) }
}

// ifPresent runs then if an argument that is a slice is not empty.
func ifPresent(b *simd.Builder, field string, then func()) {
	b.If(b.Len(field).Is(simd.Greater, simd.Imm(0)), then)
}

// advanceArg adds to an int or a pointer among the arguments, and returns the sum.
func advanceArg(b *simd.Builder, field string, by simd.Int) simd.Int {
	sum := b.AddInt(b.Arg(field), by)
	b.StoreInt(simd.Field(field), sum)
	return sum
}
