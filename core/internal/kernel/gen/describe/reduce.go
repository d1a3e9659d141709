package describe

import (
	"math"

	"github.com/pir/pir/core/internal/kernel/gen/simd"
	"github.com/pir/pir/internal/driver"
)

var reductions = only(driver.Sum, driver.Prod, driver.Maximum, driver.Minimum, driver.SumAbs, driver.SumSquares)

// A reducer joins a term of each value, starting from the identity.
type reducer struct {
	identity float32
	term     func(x simd.Vec) simd.Vec
	join     func(x, result simd.Vec) simd.Vec
}

func reducerFor(b *simd.Builder, reduction driver.Reduction) reducer {
	r := reducer{term: func(x simd.Vec) simd.Vec { return x }, join: b.Add}
	switch reduction {
	case driver.Prod:
		r.identity, r.join = 1, b.Mul
	case driver.Maximum:
		r.identity, r.join = float32(math.Inf(-1)), func(x, y simd.Vec) simd.Vec { return keepingNaN(b, b.Max(x, y), x) }
	case driver.Minimum:
		r.identity, r.join = float32(math.Inf(1)), func(x, y simd.Vec) simd.Vec { return keepingNaN(b, b.Min(x, y), x) }
	case driver.SumAbs:
		r.term = func(x simd.Vec) simd.Vec { return abs(b, x) }
	case driver.SumSquares:
		r.term = func(x simd.Vec) simd.Vec { return b.Mul(x, x) }
	default:
	}
	return r
}

// A padder replaces the lanes of a partial vector that lie past the end of its row.
type padder func(a access, x simd.Vec, value float32) simd.Vec

// newPadder serves rows whose length is the named argument.
func newPadder(b *simd.Builder, field string) padder {
	lane := b.Const(0)
	for width := 1; width < b.Lanes; width *= 2 {
		lane = b.EvenBlocks(lane, b.Add(lane, b.Const(float32(width))), width)
	}
	left := b.ToFloat(b.And(b.Splat(simd.Field(field)), b.Bits(uint32(b.Lanes-1))))
	room := b.Sub(left, lane)
	return func(a access, x simd.Vec, value float32) simd.Vec {
		if a.lanes.Register == 0 {
			return x
		}
		return b.Select(room, simd.Greater, b.Const(0), x, b.Const(value))
	}
}

// inPairs joins vectors in a balanced tree.
func inPairs(vectors []simd.Vec, join func(x, y simd.Vec) simd.Vec) simd.Vec {
	if len(vectors) == 1 {
		return vectors[0]
	}
	half := len(vectors) / 2
	return join(inPairs(vectors[:half], join), inPairs(vectors[half:], join))
}

// foldRows returns, in every lane, the reduction of each of some rows, whose length is the argument width.
func (r reducer) foldRows(b *simd.Builder, pad padder, rows ...simd.Int) []simd.Vec {
	results := several(len(rows), func(int) simd.Vec { return b.Const(r.identity) })
	sweepGroups(b, b.Arg("width"), unroll, func(a access, offset simd.Int, vectors int) {
		for i, row := range rows {
			terms := several(vectors, func(v int) simd.Vec {
				return r.term(pad(a, a.load(row.At(v*b.Lanes).Plus(offset)), r.identity))
			})
			b.Set(results[i], r.join(inPairs(terms, r.join), results[i]))
		}
	})
	return several(len(rows), func(i int) simd.Vec { return b.Fold(results[i], r.join) })
}

// streams is the number of rows, from distant parts of the input, that are read side by side.
const streams = 4

var reduceRowsKernel = simd.Kernel{
	Name:     "reduceRows",
	Variants: reductions,
	Body: func(b *simd.Builder, variant int) {
		r, pad := reducerFor(b, driver.Reduction(variant)), newPadder(b, "width")
		dst, x := b.Arg("dst"), b.Arg("x")
		// apart returns the same place in each stream.
		apart := func(first simd.Int, stride string, count int) []simd.Int {
			all := []simd.Int{first}
			for i := 1; i < count; i++ {
				all = append(all, b.AddInt(b.MulInt(b.Stride(stride), b.Arg("perStream")), all[i-1]))
			}
			return all
		}
		take := func(count int) {
			results := r.foldRows(b, pad, apart(x, "xStride", count)...)
			for i, to := range apart(dst, "dstStride", count) {
				b.StoreFirst(to.At(0), results[i])
			}
			b.Advance(dst, b.Stride("dstStride"))
			b.Advance(x, b.Stride("xStride"))
		}
		b.Consume(b.Arg("perStream"), 1, func() { take(streams) })
		b.SetInt(dst, apart(dst, "dstStride", streams)[streams-1])
		b.SetInt(x, apart(x, "xStride", streams)[streams-1])
		b.Consume(b.SubInt(b.Arg("rows"), b.MulInt(b.Arg("perStream"), simd.Imm(streams))), 1, func() { take(1) })
	},
}

var reduceColumnsKernel = simd.Kernel{
	Name:     "reduceColumns",
	Variants: reductions,
	Body: func(b *simd.Builder, variant int) {
		r, dst, x, stride := reducerFor(b, driver.Reduction(variant)), b.Arg("dst"), b.Arg("x"), b.Stride("stride")
		sweepGroups(b, b.Len("dst"), unroll, func(a access, offset simd.Int, vectors int) {
			row := b.AddInt(x, offset)
			term := func(v int) simd.Vec { return r.term(a.load(row.At(v * b.Lanes))) }
			results := several(vectors, term)
			b.Consume(b.SubInt(b.Arg("rows"), simd.Imm(1)), 1, func() {
				b.Advance(row, stride)
				for v, result := range results {
					b.Set(result, r.join(term(v), result))
				}
			})
			for v, result := range results {
				a.store(dst.At(v*b.Lanes).Plus(offset), result)
			}
		})
	},
}
