package describe

import (
	"slices"

	"github.com/pir/pir/core/internal/kernel/gen/simd"
)

// lineFloats is the number of floats in a cache line.
const lineFloats = 16

// tileUnroll is the number of steps along the depth in one turn of the inner loop.
const tileUnroll = 4

// A variant of tileKernel is 10·vectors + rows. The limits are those of package kernel's file panel.go.
var tileKernel = simd.Kernel{
	Name: "tile",
	Variants: func(target simd.Target) (variants []int) {
		for vectors := 1; vectors <= target.Vectors/8+1; vectors++ {
			most := min(8, (target.Vectors-1)/vectors-1)
			if target.Recompiled {
				most = min(4, 8/vectors)
			}
			for rows := 1; rows <= most; rows++ {
				variants = append(variants, 10*vectors+rows)
			}
		}
		return variants
	},
	Body: func(b *simd.Builder, variant int) {
		t := tile{Builder: b, vectors: variant / 10, rows: variant % 10}
		t.ahead, t.aheadStep = b.Arg("ahead"), b.Arg("aheadStep")
		b.Loop(func() simd.Condition {
			if !b.Recompiled {
				t.prefetchNext("out", "outStride")
				ifPresent(b, "addend", func() { t.prefetchNext("addend", "addendStride") })
			}
			t.start()
			t.accumulate()
			ifPresent(b, "addend", t.add)
			finish(b, slices.Concat(t.sums...))
			t.store()
			advanceArg(b, "row", simd.Imm(t.rows))
			return advanceArg(b, "tiles", simd.Imm(-1)).Is(simd.Greater, simd.Imm(0))
		})
	},
}

// tile is a block of a product that stays in registers.
type tile struct {
	*simd.Builder
	vectors, rows int
	// sums is indexed by vector, then by row.
	sums             [][]simd.Vec
	ahead, aheadStep simd.Int
}

// accessTo returns how to reach a vector of a row, given how to reach the last.
func (t *tile) accessTo(vector int, last access) access {
	if vector == t.vectors-1 {
		return last
	}
	return access{b: t.Builder}
}

// firstRow returns where the tile starts in an argument that has its rows and columns, and the bytes between rows.
func (t *tile) firstRow(field, strideField string) (row, stride simd.Int) {
	stride = t.Stride(strideField)
	return t.AddInt(t.MulInt(t.Arg("row"), stride), t.Arg(field)), stride
}

// prefetchNext fetches the tile's place in the next sweep, since a processor follows few rows by itself.
func (t *tile) prefetchNext(field, strideField string) {
	row, stride := t.firstRow(field, strideField)
	t.Advance(row, t.Stride("nextSweep"))
	for range t.rows {
		for column := 0; column < t.vectors*t.Lanes; column += lineFloats {
			t.Prefetch(row.At(column))
		}
		t.Advance(row, stride)
	}
}

func (t *tile) start() {
	biases := make([]simd.Vec, t.vectors)
	for v := range biases {
		biases[v] = t.Const(0)
	}
	ifPresent(t.Builder, "bias", func() {
		bias := t.Arg("bias")
		wholeOrPart(t.Builder, "lastLanes", func(last access) {
			for v := range biases {
				t.Set(biases[v], t.accessTo(v, last).load(bias.At(v*t.Lanes)))
			}
		})
	})
	for _, bias := range biases {
		t.sums = append(t.sums, copies(t.Builder, bias, t.rows))
	}
}

// rowPointers returns where each of the tile's rows starts in a.
func (t *tile) rowPointers() []simd.Int {
	pointers := make([]simd.Int, t.rows)
	for r := range pointers {
		pointers[r] = t.Arg("a")
	}
	t.IfElse(t.Len("rowOffsets").Is(simd.Equal, simd.Imm(0)), func() {
		stride := t.Stride("rowStride")
		t.Advance(pointers[0], t.MulInt(t.Arg("row"), stride))
		for r := 1; r < t.rows; r++ {
			t.SetInt(pointers[r], t.AddInt(pointers[r-1], stride))
		}
	}, func() {
		offsets := t.AddInt(t.Arg("rowOffsets"), t.MulInt(t.Arg("row"), simd.Imm(simd.IntSize)))
		for r, pointer := range pointers {
			t.Advance(pointer, t.MulInt(t.LoadInt(offsets.At(0).Word(r)), floats(1)))
		}
	})
	return pointers
}

func (t *tile) accumulate() {
	rows, weights, tap := t.rowPointers(), t.Arg("b"), t.Arg("taps")
	t.Loop(func() simd.Condition {
		k := t.MulInt(t.LoadInt(tap.At(0)), floats(1))
		end := t.AddInt(t.Stride("depth"), k)
		switch {
		case t.Checked:
			t.rowByRow(2*tileUnroll, rows, k, end, weights)
			t.rowByRow(tileUnroll, rows, k, end, weights)
		case !t.Recompiled:
			t.unrolled(rows, k, end, weights)
		}
		t.While(k.Is(simd.Less, end), func() { t.steps(1, rows, k, weights) })
		t.Advance(tap, simd.Imm(simd.IntSize))
		taps := t.MulInt(t.Len("taps"), simd.Imm(simd.IntSize))
		return tap.Is(simd.Less, t.AddInt(taps, t.Arg("taps")))
	})
}

// unrolled takes several steps at a time, and leaves the last few.
func (t *tile) unrolled(rows []simd.Int, k, end, weights simd.Int) {
	t.Advance(end, floats(-tileUnroll))
	t.While(k.Is(simd.LessEqual, end), func() {
		for column := 0; column < t.vectors*t.Lanes; column += lineFloats {
			t.Prefetch(t.ahead.At(0))
			t.Advance(t.ahead, t.aheadStep)
		}
		t.steps(tileUnroll, rows, k, weights)
	})
	t.Advance(end, floats(tileUnroll))
}

// rowByRow takes n steps at a time, and leaves the last few. It reads the panel again for each row,
// and so has only two pointers in use at once.
func (t *tile) rowByRow(n int, rows []simd.Int, k, end, weights simd.Int) {
	t.Advance(end, floats(-n))
	t.While(k.Is(simd.LessEqual, end), func() {
		for r, row := range rows {
			for step := 0; step < n; step += tileUnroll {
				t.alongRow(r, row.At(step).Plus(k), weights.At(step*t.vectors*t.Lanes))
			}
		}
		t.Advance(weights, floats(n*t.vectors*t.Lanes))
		t.Advance(k, floats(n))
	})
	t.Advance(end, floats(n))
}

// alongRow takes tileUnroll steps in one row. Its factors come first, so that each has a register of its own:
// wazero's splat waits for the last value of the register that it writes.
func (t *tile) alongRow(r int, a, weights simd.Address) {
	for step, factor := range several(tileUnroll, func(i int) simd.Vec { return t.Splat(a.At(i)) }) {
		for v, sums := range t.sums {
			t.Set(sums[r], t.MulAdd(t.Load(weights.At((step*t.vectors+v)*t.Lanes)), factor, sums[r]))
		}
	}
}

// steps adds n outer products of a column of a and a row of the panel, and moves past them.
func (t *tile) steps(n int, rows []simd.Int, k, weights simd.Int) {
	for step := range n {
		panelRow := make([]simd.Vec, t.vectors)
		for v := range panelRow {
			panelRow[v] = t.Load(weights.At((step*t.vectors + v) * t.Lanes))
		}
		for r, row := range rows {
			a := t.Splat(row.At(step).Plus(k))
			for v, weight := range panelRow {
				t.Set(t.sums[v][r], t.MulAdd(a, weight, t.sums[v][r]))
			}
		}
	}
	t.Advance(weights, floats(n*t.vectors*t.Lanes))
	t.Advance(k, floats(n))
}

// eachSum visits the tile's place in an argument.
func (t *tile) eachSum(field, strideField string, visit func(a access, at simd.Address, sum simd.Vec)) {
	row, stride := t.firstRow(field, strideField)
	wholeOrPart(t.Builder, "lastLanes", func(last access) {
		for r := range t.rows {
			if r > 0 {
				t.Advance(row, stride)
			}
			for v, sums := range t.sums {
				visit(t.accessTo(v, last), row.At(v*t.Lanes), sums[r])
			}
		}
	})
}

func (t *tile) add() {
	t.eachSum("addend", "addendStride", func(a access, at simd.Address, sum simd.Vec) { t.Set(sum, t.Add(sum, a.load(at))) })
}

func (t *tile) store() { t.eachSum("out", "outStride", access.store) }
