package describe

import (
	"slices"

	"github.com/pir/pir/core/internal/kernel/gen/simd"
	"github.com/pir/pir/internal/driver"
)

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

var (
	functions = map[driver.Opcode]func(b *simd.Builder, x simd.Vec) simd.Vec{
		driver.Neg: neg, driver.Abs: abs, driver.Exp: exp, driver.Log: log, driver.Erf: erf,
		driver.Sqrt: (*simd.Builder).Sqrt, driver.Floor: (*simd.Builder).Floor,
		driver.Sin: sin, driver.Cos: cos, driver.Atan: atan, driver.Round: round,
	}
	arithmetic = map[driver.Opcode]func(b *simd.Builder, x, y simd.Vec) simd.Vec{
		driver.Add: (*simd.Builder).Add, driver.Sub: (*simd.Builder).Sub, driver.Mul: (*simd.Builder).Mul, driver.Div: (*simd.Builder).Div,
	}
)

func operate(b *simd.Builder, opcode driver.Opcode, in []simd.Vec) simd.Vec {
	truth := func(relation simd.Relation) simd.Vec { return b.Select(in[0], relation, in[1], b.Const(1), b.Const(0)) }
	if apply, ok := functions[opcode]; ok {
		return apply(b, in[0])
	}
	if apply, ok := arithmetic[opcode]; ok {
		return apply(b, in[0], in[1])
	}
	switch opcode {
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
	Name: "operate",
	Variants: func(target simd.Target) []int {
		return slices.DeleteFunc(upTo(int(driver.LastOpcode))(target)[driver.Neg:], func(v int) bool { return v == int(driver.Pow) })
	},
	Body: func(b *simd.Builder, variant int) {
		opcode := driver.Opcode(variant)
		pointwise(b, fitting(b, 6), []string{"x", "y", "z"}[:opcode.Arity()], func(in []simd.Vec) simd.Vec { return operate(b, opcode, in) })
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

var wordsKernel = simd.Kernel{
	Name:     "words",
	Variants: only(driver.IntAdd, driver.IntSub, driver.IntMax, driver.IntAnd, driver.IntOr, driver.IntXor),
	Body: func(b *simd.Builder, variant int) {
		apply := map[driver.IntegerOp]func(x, y simd.Vec) simd.Vec{
			driver.IntAdd: b.AddBits, driver.IntSub: b.SubBits, driver.IntMax: b.MaxSigned,
			driver.IntAnd: b.And, driver.IntOr: b.Or, driver.IntXor: b.Xor,
		}[driver.IntegerOp(variant)]
		pointwise(b, unroll, []string{"x", "y"}, func(in []simd.Vec) simd.Vec { return apply(in[0], in[1]) })
	},
}
