package describe

import (
	"math"

	"github.com/pir/pir/core/internal/kernel/gen/simd"
	"github.com/pir/pir/internal/driver"
)

// unroll is the number of vectors that a light loop takes at once.
const unroll = 4

// fitting returns the number of vectors that a loop can take at once, if each needs that many registers.
func fitting(b *simd.Builder, registers int) int { return min(unroll, b.Vectors/registers) }

// sweepGroups is like sweep, but calls body for size vectors at once for as long as there are that many.
// body gets their number and the offset of the first.
func sweepGroups(b *simd.Builder, n simd.Int, size int, body func(a access, offset simd.Int, vectors int)) {
	offset := b.Copy(simd.Imm(0))
	take := func(vectors int) {
		b.Consume(n, vectors*b.Lanes, func() {
			body(access{b: b}, offset, vectors)
			b.Advance(offset, simd.Imm(vectors*b.Lanes*simd.FloatSize))
		})
	}
	if size > 1 {
		take(size)
	}
	take(1)
	b.If(n.Is(simd.Greater, simd.Imm(0)), func() { body(access{b, n}, offset, 1) })
}

// several returns n registers.
func several(n int, value func(i int) simd.Vec) []simd.Vec {
	vectors := make([]simd.Vec, n)
	for i := range vectors {
		vectors[i] = value(i)
	}
	return vectors
}

// only returns the same variants for every target.
func only[T ~int | ~uint8](values ...T) func(simd.Target) []int {
	return func(simd.Target) []int {
		variants := make([]int, len(values))
		for i, value := range values {
			variants[i] = int(value)
		}
		return variants
	}
}

// pointwise stores a function of the named slices in the slice dst, size vectors at a time.
func pointwise(b *simd.Builder, size int, fields []string, f func(in []simd.Vec) simd.Vec) {
	dst, sources := b.Arg("dst"), make([]simd.Int, len(fields))
	for i, field := range fields {
		sources[i] = b.Arg(field)
	}
	sweepGroups(b, b.Len("dst"), size, func(a access, offset simd.Int, vectors int) {
		results := b.SideBySide(vectors, func(v int) simd.Vec {
			return f(several(len(sources), func(i int) simd.Vec { return a.load(sources[i].At(v * b.Lanes).Plus(offset)) }))
		})
		for v, result := range results {
			a.store(dst.At(v*b.Lanes).Plus(offset), result)
		}
	})
}

// keepingNaN returns the result of b.Max(x, y) or b.Min(x, y), made NaN if x is; it is already if y is.
func keepingNaN(b *simd.Builder, extreme, x simd.Vec) simd.Vec {
	return b.Select(x, simd.NotEqual, x, x, extreme)
}

func log(b *simd.Builder, x simd.Vec) simd.Vec {
	const smallestNormal, ln2High = 0x1p-126, 0.693359375
	ifSubnormal := func(yes, no simd.Vec) simd.Vec { return b.Select(x, simd.Less, b.Const(smallestNormal), yes, no) }
	// x is (1 + f)·2ⁿ, with 1 + f between √½ and √2.
	normal := ifSubnormal(b.Mul(x, b.Const(1<<mantissaBits)), x)
	exponent := b.ShiftRight(b.SubBits(normal, b.Const(1/math.Sqrt2)), mantissaBits)
	f := b.Sub(b.SubBits(normal, b.ShiftLeft(exponent, mantissaBits)), b.Const(1))
	n := b.Sub(b.ToFloat(exponent), ifSubnormal(b.Const(mantissaBits), b.Const(0)))
	series := polynomial(b, f, 7.0376836292e-2, -1.1514610310e-1, 1.1676998740e-1, -1.2420140846e-1, 1.4249322787e-1,
		-1.6668057665e-1, 2.0000714765e-1, -2.4999993993e-1, 3.3333331174e-1, -0.5)
	y := b.MulAdd(series, b.Mul(f, f), b.Mul(n, b.Const(math.Ln2-ln2High)))
	y = b.MulAdd(n, b.Const(ln2High), b.Add(y, f))
	infinity, zero := float32(math.Inf(1)), b.Const(0)
	y = b.Select(x, simd.Less, b.Const(infinity), y, x)
	y = b.Select(x, simd.Less, zero, b.Const(float32(math.NaN())), y)
	return b.Select(x, simd.Equal, zero, b.Const(-infinity), y)
}

func operate(b *simd.Builder, opcode driver.Opcode, in []simd.Vec) simd.Vec {
	truth := func(relation simd.Relation) simd.Vec { return b.Select(in[0], relation, in[1], b.Const(1), b.Const(0)) }
	switch opcode {
	case driver.Neg, driver.Abs, driver.Exp, driver.Log, driver.Erf:
		return [...]func(*simd.Builder, simd.Vec) simd.Vec{
			driver.Neg: neg, driver.Abs: abs, driver.Exp: exp, driver.Log: log, driver.Erf: erf,
		}[opcode](b, in[0])
	case driver.Add, driver.Sub, driver.Mul, driver.Div:
		return [...]func(x, y simd.Vec) simd.Vec{
			driver.Add: b.Add, driver.Sub: b.Sub, driver.Mul: b.Mul, driver.Div: b.Div,
		}[opcode](in[0], in[1])
	case driver.Sqrt:
		return b.Sqrt(in[0])
	case driver.Floor:
		return b.Floor(in[0])
	case driver.Max:
		return keepingNaN(b, b.Max(in[0], in[1]), in[0])
	case driver.Min:
		return keepingNaN(b, b.Min(in[0], in[1]), in[0])
	case driver.Less:
		return truth(simd.Less)
	case driver.Equal:
		return truth(simd.Equal)
	default:
		return b.Select(in[0], simd.NotEqual, b.Const(0), in[1], in[2])
	}
}

var operateKernel = simd.Kernel{
	Name:     "operate",
	Variants: func(target simd.Target) []int { return upTo(int(driver.Select))(target)[driver.Neg:] },
	Body: func(b *simd.Builder, variant int) {
		opcode := driver.Opcode(variant)
		operands := len(driver.Instruction{Opcode: opcode}.Operands())
		pointwise(b, fitting(b, 6), []string{"x", "y", "z"}[:operands], func(in []simd.Vec) simd.Vec { return operate(b, opcode, in) })
	},
}

var affineKernel = simd.Kernel{
	Name: "affine",
	Body: func(b *simd.Builder, _ int) {
		scale, shift := b.Splat(simd.Field("a")), b.Splat(simd.Field("b"))
		pointwise(b, unroll, []string{"x"}, func(in []simd.Vec) simd.Vec { return b.Add(b.Mul(in[0], scale), shift) })
	},
}

var mulAddKernel = simd.Kernel{
	Name: "mulAdd",
	Body: func(b *simd.Builder, _ int) {
		pointwise(b, unroll, []string{"x", "y", "z"}, func(in []simd.Vec) simd.Vec { return b.Add(b.Mul(in[0], in[1]), in[2]) })
	},
}
