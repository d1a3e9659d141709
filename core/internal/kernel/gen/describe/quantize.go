package describe

import "github.com/pir/pir/core/internal/kernel/gen/simd"

const (
	// These are as in package kernel's file quantize.go.
	levelSpan  = 254.9
	leastScale = 1e-30
	topLevel   = 127
	// fixedScale is added to a variant of quantizeKernel, which is otherwise the bytes in a level.
	fixedScale = 10
)

var quantizeKernel = simd.Kernel{
	Name: "quantize",
	Variants: func(target simd.Target) (variants []int) {
		if target.PairDots || target.ByteDots {
			variants = append(variants, 1, 1+fixedScale)
		}
		if target.WordDots {
			variants = append(variants, 2, 2+fixedScale)
		}
		return variants
	},
	Body: func(b *simd.Builder, variant int) {
		q := quantizer{Builder: b, size: variant % fixedScale, fixed: variant > fixedScale, first: b.Copy(simd.Imm(0))}
		b.Loop(func() simd.Condition {
			if !q.fixed {
				q.eachRow(q.findRange)
				q.findScales()
			}
			q.eachRow(q.round)
			b.Advance(q.first, simd.Imm(b.Lanes))
			return q.first.Is(simd.Less, b.Arg("rows"))
		})
	},
}

// A quantizer takes as many rows at a time as a vector has lanes, so that their scales are worked out together.
type quantizer struct {
	*simd.Builder
	size  int
	fixed bool
	// first is the first of the rows in hand.
	first simd.Int
}

// eachRow visits the rows in hand, with the number of each and where it starts.
func (q *quantizer) eachRow(visit func(row, start simd.Int)) {
	row, end := q.Copy(q.first), q.AddInt(q.first, simd.Imm(q.Lanes))
	q.If(end.Is(simd.Greater, q.Arg("rows")), func() { q.SetInt(end, q.Arg("rows")) })
	q.Loop(func() simd.Condition {
		offset := q.MulInt(q.Arg("rowStride"), row)
		ifPresent(q.Builder, "rowOffsets", func() {
			q.SetInt(offset, q.LoadInt(q.Arg("rowOffsets").At(0).Plus(q.MulInt(row, simd.Imm(simd.IntSize)))))
		})
		visit(row, q.AddInt(q.MulInt(offset, floats(1)), q.Arg("a")))
		q.Advance(row, simd.Imm(1))
		return row.Is(simd.Less, end)
	})
}

// eachRun passes over a row's runs in groups of vectors, and tells visit how many floats each group has.
func (q *quantizer) eachRun(start simd.Int, group int, visit func(x []simd.Vec, count simd.Int)) {
	tap := q.Arg("taps")
	q.Loop(func() simd.Condition {
		from, left := q.AddInt(q.MulInt(q.LoadInt(tap.At(0)), floats(1)), start), q.Arg("depth")
		for _, vectors := range []int{group, 1} {
			q.Consume(left, vectors*q.Lanes, func() {
				visit(several(vectors, func(v int) simd.Vec { return q.Load(from.At(v * q.Lanes)) }), simd.Imm(vectors*q.Lanes))
				q.Advance(from, floats(vectors*q.Lanes))
			})
		}
		q.If(left.Is(simd.Greater, simd.Imm(0)), func() { visit([]simd.Vec{q.LoadPart(from.At(0), left)}, left) })
		q.Advance(tap, simd.Imm(simd.IntSize))
		return tap.Is(simd.Less, q.AddInt(q.MulInt(q.Len("taps"), simd.Imm(simd.IntSize)), q.Arg("taps")))
	})
}

// findRange leaves two vectors in the argument ranges, whose extremes are the row's and zero.
// Compared as integers, a NaN of either sign is an extreme, and so reaches the scale.
func (q *quantizer) findRange(row, start simd.Int) {
	high, low := q.Const(0), q.Bits(1<<31)
	q.eachRun(start, unroll, func(x []simd.Vec, _ simd.Int) {
		q.Set(high, q.MaxSigned(high, combined(x, q.MaxSigned)))
		q.Set(low, q.MaxUnsigned(low, combined(x, q.MaxUnsigned)))
	})
	to := q.AddInt(q.MulInt(q.SubInt(row, q.first), floats(2*q.Lanes)), q.Arg("ranges"))
	q.Store(to.At(0), high)
	q.Store(to.At(q.Lanes), low)
}

// combined joins vectors as a tree.
func combined(x []simd.Vec, combine func(x, y simd.Vec) simd.Vec) simd.Vec {
	if len(x) == 1 {
		return x[0]
	}
	return combine(combined(x[:len(x)/2], combine), combined(x[len(x)/2:], combine))
}

// extremes folds the vectors of n rows, which lie two vectors apart, into one with a lane for each row.
func (q *quantizer) extremes(at simd.Address, n int, combine func(x, y simd.Vec) simd.Vec) simd.Vec {
	if n == 1 {
		return q.Load(at)
	}
	x, y := q.extremes(at, n/2, combine), q.extremes(at.At(n*q.Lanes), n/2, combine)
	return combine(q.EvenBlocks(x, y, n/2), q.OddBlocks(x, y, n/2))
}

func (q *quantizer) findScales() {
	ranges, offset := q.Arg("ranges"), q.MulInt(q.first, floats(1))
	high, low := q.extremes(ranges.At(0), q.Lanes, q.MaxSigned), q.extremes(ranges.At(q.Lanes), q.Lanes, q.MaxUnsigned)
	step := q.Const(1 / levelSpan)
	scale := q.Max(q.Const(leastScale), q.Sub(q.Mul(high, step), q.Mul(low, step)))
	inverse := q.Div(q.Const(1), scale)
	zero := q.Sub(q.NegMulAdd(low, inverse, q.Const(rounder)), q.Const(rounder))
	q.Store(q.Arg("scales").At(0).Plus(offset), scale)
	q.Store(q.Arg("inverses").At(0).Plus(offset), inverse)
	q.Store(q.Arg("zeros").At(0).Plus(offset), q.Add(zero, q.Splat(simd.Field("lowest"))))
}

func (q *quantizer) round(row, start simd.Int) {
	offset, base := q.MulInt(row, floats(1)), q.Const(rounder)
	inverse, zero := q.Splat(q.Arg("inverses").At(0).Plus(offset)), q.Add(q.Splat(q.Arg("zeros").At(0).Plus(offset)), base)
	bounded := func(level simd.Vec) simd.Vec { return level }
	if q.fixed {
		least, most := q.Sub(zero, q.Const(topLevel)), q.Add(zero, q.Const(topLevel))
		bounded = func(level simd.Vec) simd.Vec { return q.Min(q.Max(level, least), most) }
	}
	to := q.AddInt(q.MulInt(q.Arg("pitch"), row), q.Arg("out"))
	q.eachRun(start, simd.FloatSize/q.size, func(x []simd.Vec, count simd.Int) {
		for i := range x {
			x[i] = q.SubBits(bounded(q.MulAdd(x[i], inverse, zero)), base)
		}
		q.StoreLevels(to.At(0), q.size, x...)
		for range q.size {
			q.Advance(to, count)
		}
	})
}
