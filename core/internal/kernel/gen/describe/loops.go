package describe

import "github.com/pir/pir/core/internal/kernel/gen/simd"

// unroll is the number of vectors that a light loop takes at once.
const unroll = 4

// fitting returns the number of vectors that a loop can take at once, if each needs that many registers.
func fitting(b *simd.Builder, registers int) int { return min(unroll, b.Vectors/registers) }

// access reads and writes either whole vectors or, if lanes is a register, that many of their first lanes.
type access struct {
	b     *simd.Builder
	lanes simd.Int
}

func (a access) load(from simd.Address) simd.Vec {
	if a.lanes.Register == 0 {
		return a.b.Load(from)
	}
	return a.b.LoadPart(from, a.lanes)
}

func (a access) store(to simd.Address, x simd.Vec) {
	if a.lanes.Register == 0 {
		a.b.Store(to, x)
	} else {
		a.b.StorePart(to, x, a.lanes)
	}
}

// wholeOrPart runs body with access to whole vectors, or to as many lanes as an argument says if that is fewer.
func wholeOrPart(b *simd.Builder, field string, body func(a access)) {
	lanes := b.Arg(field)
	b.IfElse(lanes.Is(simd.GreaterEqual, simd.Imm(b.Lanes)), func() { body(access{b: b}) }, func() { body(access{b, lanes}) })
}

// sweep calls body for each vector of a run of n floats, with its offset in bytes. The last may be partial.
// It uses up the register n.
func sweep(b *simd.Builder, n simd.Int, body func(a access, offset simd.Int)) {
	sweepGroups(b, n, 1, func(a access, offset simd.Int, _ int) { body(a, offset) })
}

// sweepGroups is like sweep, but calls body for size vectors at once for as long as there are that many.
// body gets their number and the offset of the first.
func sweepGroups(b *simd.Builder, n simd.Int, size int, body func(a access, offset simd.Int, vectors int)) {
	offset := b.Copy(simd.Imm(0))
	take := func(vectors int) {
		b.Consume(n, vectors*b.Lanes, func() {
			body(access{b: b}, offset, vectors)
			b.Advance(offset, floats(vectors*b.Lanes))
		})
	}
	if size > 1 {
		take(size)
	}
	take(1)
	b.If(n.Is(simd.Greater, simd.Imm(0)), func() { body(access{b, n}, offset, 1) })
}

// prefetchNextRow fetches what lies a stride after a group of a sweep. Otherwise a kernel that makes several passes over
// each row would wait for memory in some of them, and leave it idle in the others.
func prefetchNextRow(b *simd.Builder, row, stride, offset simd.Int, vectors int) {
	if vectors == 1 || b.Recompiled {
		return
	}
	next := b.AddInt(row, stride)
	for i := 0; i < vectors*b.Lanes; i += lineFloats {
		b.Prefetch(next.At(i).Plus(offset))
	}
}

// walk calls visit count times, at least once, and advances a pointer each time. It uses up both registers.
func walk(b *simd.Builder, pointer, count, step simd.Int, visit func(pointer simd.Int)) {
	b.Loop(func() simd.Condition {
		visit(pointer)
		b.Advance(pointer, step)
		b.Advance(count, simd.Imm(-1))
		return count.Is(simd.Greater, simd.Imm(0))
	})
}
