package describe

import (
	"slices"

	"github.com/pir/pir/core/internal/kernel/gen/simd"
)

// The ways to multiply levels, as kernel.Dot numbers them.
const (
	dotWords = 1 + iota
	dotPairs
	dotBytes
)

// A variant of levelTileKernel is 100·dot + 10·vectors + rows. The heights are those of package kernel's file levels.go.
var levelTileKernel = simd.Kernel{
	Name: "levelTile",
	Variants: func(target simd.Target) (variants []int) {
		for dot, has := range []bool{dotWords: target.WordDots, dotPairs: target.PairDots, dotBytes: target.ByteDots} {
			for vectors := 1; has && vectors <= target.Vectors/8+1; vectors++ {
				for _, rows := range slices.Compact([]int{1, 2, levelTileRows(target, dot, vectors)}) {
					variants = append(variants, 100*dot+10*vectors+rows)
				}
			}
		}
		return variants
	},
	Body: func(b *simd.Builder, variant int) {
		t := levelTile{tile: tile{Builder: b, vectors: variant / 10 % 10, rows: variant % 10}, dot: variant / 100}
		t.ahead, t.aheadStep = b.Arg("ahead"), b.Arg("aheadStep")
		b.Loop(func() simd.Condition {
			if !b.Recompiled {
				t.prefetchNext("out", "outStride")
				ifPresent(b, "addend", func() { t.prefetchNext("addend", "addendStride") })
			}
			t.accumulate()
			t.restore()
			t.complete()
			advanceArg(b, "row", simd.Imm(t.rows))
			return advanceArg(b, "tiles", simd.Imm(-1)).Is(simd.Greater, simd.Imm(0))
		})
	},
}

func levelTileRows(target simd.Target, dot, vectors int) int {
	switch {
	case target.Recompiled:
		return min(4, 8/vectors)
	case dot == dotPairs:
		return min(4, (target.Vectors-4)/vectors-2)
	case (target.Vectors-3)/vectors < 6:
		return 3
	}
	return 6
}

// A levelTile is a tile of a product of integers. A lane holds four bytes of the depth, or two int16.
type levelTile struct {
	tile
	dot int
}

func (t *levelTile) accumulate() {
	for range t.vectors {
		t.sums = append(t.sums, several(t.rows, func(int) simd.Vec { return t.Const(0) }))
	}
	pitch, weights, k := t.Arg("pitch"), t.Arg("b"), t.Copy(simd.Imm(0))
	rows := []simd.Int{t.AddInt(t.MulInt(t.Arg("row"), pitch), t.Arg("a"))}
	for len(rows) < t.rows {
		rows = append(rows, t.AddInt(rows[len(rows)-1], pitch))
	}
	steps := 2
	switch {
	case t.Checked:
		end := t.AddInt(pitch, floats(-2*tileUnroll))
		t.While(k.Is(simd.LessEqual, end), func() { t.byRows(2*tileUnroll, rows, k, weights) })
	case t.Recompiled:
		steps = 1
	}
	t.While(k.Is(simd.Less, pitch), func() {
		for line := 0; line < steps*t.vectors*t.Lanes; line += 2 * lineFloats {
			t.Prefetch(t.ahead.At(0))
			t.Advance(t.ahead, t.aheadStep)
		}
		if t.dot == dotPairs {
			t.twoSteps(rows, k, weights)
		} else {
			t.steps(steps, rows, k, weights)
		}
		t.Advance(weights, floats(steps*t.vectors*t.Lanes))
		t.Advance(k, floats(steps))
	})
}

func (t *levelTile) panelRow(weights simd.Int, step int) []simd.Vec {
	return several(t.vectors, func(v int) simd.Vec { return t.Load(weights.At((step*t.vectors + v) * t.Lanes)) })
}

func (t *levelTile) addDot(sum, a, weight simd.Vec) {
	if t.dot == dotBytes {
		t.AddDotBytes(sum, a, weight)
	} else {
		t.Set(sum, t.AddBits(sum, t.DotWords(a, weight)))
	}
}

func (t *levelTile) steps(n int, rows []simd.Int, k, weights simd.Int) {
	for step := range n {
		panelRow := t.panelRow(weights, step)
		for r, row := range rows {
			a := t.Splat(row.At(step).Plus(k))
			for v, weight := range panelRow {
				t.addDot(t.sums[v][r], a, weight)
			}
		}
	}
}

// twoSteps adds four products in 16 bits before it widens them, which takes three multiplications in place of four.
// The weights are bounded so that this cannot overflow.
func (t *levelTile) twoSteps(rows []simd.Int, k, weights simd.Int) {
	first, second := t.panelRow(weights, 0), t.panelRow(weights, 1)
	for r, row := range rows {
		a, next := t.Splat(row.At(0).Plus(k)), t.Splat(row.At(1).Plus(k))
		for v, sums := range t.sums {
			t.Set(sums[r], t.AddBits(sums[r], t.SumWords(t.AddWords(t.DotPairs(a, first[v]), t.DotPairs(next, second[v])))))
		}
	}
}

// byRows takes n steps as [tile.rowByRow] does.
func (t *levelTile) byRows(n int, rows []simd.Int, k, weights simd.Int) {
	for r, row := range rows {
		for first := 0; first < n; first += tileUnroll {
			for i, a := range several(tileUnroll, func(i int) simd.Vec { return t.Splat(row.At(first + i).Plus(k)) }) {
				for v, sums := range t.sums {
					t.addDot(sums[r], a, t.Load(weights.At(((first+i)*t.vectors+v)*t.Lanes)))
				}
			}
		}
	}
	t.Advance(weights, floats(n*t.vectors*t.Lanes))
	t.Advance(k, floats(n))
}

// restore turns the sums into floats, and undoes each row's zero point and scale.
func (t *levelTile) restore() {
	offset, totals := t.MulInt(t.Arg("row"), floats(1)), t.Arg("totals")
	zeros, scales := t.AddInt(t.Arg("zeros"), offset), t.AddInt(t.Arg("scales"), offset)
	for r := range t.rows {
		zero, scale := t.Splat(zeros.At(r)), t.Splat(scales.At(r))
		for v, sums := range t.sums {
			t.Set(sums[r], t.ToFloat(sums[r]))
			t.Set(sums[r], t.NegMulAdd(zero, t.Load(totals.At(v*t.Lanes)), sums[r]))
			t.Set(sums[r], t.Mul(sums[r], scale))
		}
	}
}

// complete applies a whole epilogue, from the per-channel scale on, and stores the tile.
func (t *tile) complete() {
	wholeOrPart(t.Builder, "lastLanes", func(last access) {
		for v, sums := range t.sums {
			perColumn := func(field string, absent float32) simd.Vec {
				x := t.Const(absent)
				ifPresent(t.Builder, field, func() { t.Set(x, t.accessTo(v, last).load(t.Arg(field).At(v*t.Lanes))) })
				return x
			}
			scale, bias := perColumn("channelScale", 1), perColumn("bias", 0)
			for _, sum := range sums {
				t.Set(sum, t.MulAdd(sum, scale, bias))
			}
		}
	})
	ifPresent(t.Builder, "addend", t.add)
	finish(t.Builder, slices.Concat(t.sums...))
	t.store()
}
