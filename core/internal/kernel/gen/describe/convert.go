package describe

import (
	"math"

	"github.com/pir/pir/core/internal/kernel/gen/simd"
)

// The kernels here meet bytes, of which there are no partial loads or stores. They take whole groups of vectors.
const group = 4

// A stream is a slice among the arguments, with the bytes in each of its elements.
type stream struct {
	field string
	size  int
}

// eachGroup calls body with a pointer into each stream, for as many groups as the argument count has elements.
func eachGroup(b *simd.Builder, streams []stream, body func(at func(stream, vector int) simd.Address)) {
	pointers := make([]simd.Int, len(streams))
	for i, s := range streams {
		pointers[i] = b.Arg(s.field)
	}
	b.Consume(b.Arg("count"), group*b.Lanes, func() {
		body(func(i, vector int) simd.Address {
			return pointers[i].At(0).Plus(simd.Imm(vector * b.Lanes * streams[i].size))
		})
		for i, s := range streams {
			b.Advance(pointers[i], simd.Imm(group*b.Lanes*s.size))
		}
	})
}

// The variants of convertKernel, as in package kernel.
const (
	fromInt8 = iota
	fromUint8
	fromInt32
	toInt32
)

var convertKernel = simd.Kernel{
	Name:     "convert",
	Variants: upTo(toInt32),
	Body: func(b *simd.Builder, variant int) {
		size := simd.FloatSize
		if variant < fromInt32 {
			size = 1
		}
		eachGroup(b, []stream{{"dst", simd.FloatSize}, {"x", size}}, func(at func(stream, vector int) simd.Address) {
			for v := range group {
				b.Store(at(0, v), converted(b, variant, at(1, v)))
			}
		})
	},
}

func converted(b *simd.Builder, variant int, from simd.Address) simd.Vec {
	switch variant {
	case fromInt8:
		return b.LoadWidened(from, simd.Int8)
	case fromUint8:
		x := b.LoadWidened(from, simd.Int8)
		return b.Select(x, simd.Less, b.Const(0), b.Add(x, b.Const(256)), x)
	case fromInt32:
		return b.ToFloat(b.Load(from))
	default:
		x := b.Load(from)
		return b.Select(abs(b, x), simd.Less, b.Const(-math.MinInt32), b.ToInt(x), b.Bits(signBit))
	}
}

// integerVariants is added to the relation in a variant of compareKernel that takes int32.
const integerVariants = 4

var compareKernel = simd.Kernel{
	Name: "compare",
	Variants: func(target simd.Target) []int {
		if !target.ByteDots { // only those store bytes
			return nil
		}
		return upTo(integerVariants + int(simd.LessEqual))(target)
	},
	Body: func(b *simd.Builder, variant int) {
		relation, one, zero := simd.Relation(variant%integerVariants), b.Bits(1), b.Const(0)
		eachGroup(b, []stream{{"dst", 1}, {"x", simd.FloatSize}, {"y", simd.FloatSize}}, func(at func(stream, vector int) simd.Address) {
			b.StoreLevels(at(0, 0), 1, several(group, func(v int) simd.Vec {
				x, y := b.Load(at(1, v)), b.Load(at(2, v))
				if variant >= integerVariants {
					// There is no test of integers. Each one's lead over the other, or 0, compares as they do, even as a float.
					larger := b.MaxSigned(x, y)
					x, y = abs(b, b.ToFloat(b.SubBits(larger, y))), abs(b, b.ToFloat(b.SubBits(larger, x)))
				}
				return b.Select(x, relation, y, one, zero)
			})...)
		})
	},
}

var whereKernel = simd.Kernel{
	Name: "where",
	Body: func(b *simd.Builder, _ int) {
		zero := b.Const(0)
		streams := []stream{{"dst", simd.FloatSize}, {"condition", 1}, {"x", simd.FloatSize}, {"y", simd.FloatSize}}
		eachGroup(b, streams, func(at func(stream, vector int) simd.Address) {
			for v := range group {
				b.Store(at(0, v), b.Select(b.LoadWidened(at(1, v), simd.Int8), simd.Equal, zero, b.Load(at(3, v)), b.Load(at(2, v))))
			}
		})
	},
}
