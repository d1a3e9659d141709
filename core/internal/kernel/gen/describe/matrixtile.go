package describe

import "github.com/pir/pir/core/internal/kernel/gen/simd"

// The first of the matrices that hold a tile's four sums, its two left factors and its two right ones.
const (
	sumMatrices   simd.Matrix = 0
	leftMatrices  simd.Matrix = 4
	rightMatrices simd.Matrix = 6
)

// turnPrefetches is how many prefetches a turn makes.
const turnPrefetches = 8

// matrixTiles makes a product in tiles of two matrices by two, column after column. The vector units would be idle
// meanwhile, so the sums of a tile wait in memory, and are finished in turns between the products of the next.
type matrixTiles struct {
	*simd.Builder
	// accumulate sums a tile of so many matrices down and across.
	accumulate func(down, across int)
	// note, if there is one, is called as a tile starts to wait, with its first column in bytes.
	note func(column simd.Int)
	// restore, if there is one, turns the next row of sums into floats, with their biases.
	restore func(sums []simd.Vec)
	// late, if there is one, takes the place of the arguments' Finish.
	late func(sum simd.Vec) simd.Vec

	// stride is the bytes in a row of a matrix.
	stride, ahead simd.Int
	// waiting counts the rows from nextSum on that are not finished. The first belongs at out, and gets addend.
	waiting, nextSum, out, addend simd.Int
	biases                        []simd.Vec
}

// run calls nextColumn after each column of tiles.
func (t *matrixTiles) run(nextColumn func()) {
	zero := func() simd.Int { return t.Copy(simd.Imm(0)) }
	t.stride, t.ahead, t.biases = t.Copy(floats(t.Lanes)), t.Arg("ahead"), copies(t.Builder, t.Const(0), 2)
	t.waiting, t.nextSum, t.out, t.addend = zero(), zero(), zero(), zero()
	tiles := func(position, end string, body func()) {
		t.StoreInt(simd.Field(position), zero())
		t.Loop(func() simd.Condition {
			body()
			return advanceArg(t.Builder, position, simd.Imm(2*t.Lanes)).Is(simd.Less, t.Arg(end))
		})
	}
	t.WithMatrices(func() {
		tiles("column", "columns", func() {
			tiles("row", "rows", t.tile)
			nextColumn()
		})
	})
	t.finishAll()
}

// remaining returns how many rows or columns there are from the tile's first on.
func (t *matrixTiles) remaining(position, end string) simd.Int {
	return t.SubInt(t.Arg(end), t.Arg(position))
}

func (t *matrixTiles) tile() {
	for m := range simd.Matrix(4) {
		t.ClearMatrix(sumMatrices + m)
	}
	oneOrTwo := func(remaining simd.Int, body func(count int)) {
		t.IfElse(remaining.Is(simd.Greater, simd.Imm(t.Lanes)), func() { body(2) }, func() { body(1) })
	}
	t.StoreInt(simd.Field("blocksLeft"), t.Arg("blocks"))
	oneOrTwo(t.remaining("row", "rows"), func(down int) {
		oneOrTwo(t.remaining("column", "columns"), func(across int) { t.accumulate(down, across) })
	})
	t.finishAll()
	t.leaveWaiting()
}

// eachBlock runs body for each block along the tile's depth.
func (t *matrixTiles) eachBlock(body func()) {
	t.Loop(func() simd.Condition {
		body()
		return advanceArg(t.Builder, "blocksLeft", simd.Imm(-1)).Is(simd.Greater, simd.Imm(0))
	})
}

// eachProduct multiplies the left factors by the right ones.
func (t *matrixTiles) eachProduct(down, across int, add func(sum, x, y simd.Matrix)) {
	for r := range simd.Matrix(down) {
		for c := range simd.Matrix(across) {
			add(sumMatrices+2*c+r, leftMatrices+r, rightMatrices+c)
		}
	}
}

func (t *matrixTiles) prefetch() {
	step := t.Arg("aheadStep")
	for range turnPrefetches {
		t.Prefetch(t.ahead.At(0))
		t.Advance(t.ahead, step)
	}
}

// leaveWaiting stores the tile's sums, and notes where they belong.
func (t *matrixTiles) leaveWaiting() {
	t.SetInt(t.nextSum, t.Arg("sums"))
	for m := range simd.Matrix(4) {
		t.StoreMatrix(t.nextSum.At(int(m)*t.Lanes*t.Lanes), t.stride, sumMatrices+m)
	}
	within := func(n simd.Int, most int) simd.Int {
		t.If(n.Is(simd.Greater, simd.Imm(most)), func() { t.SetInt(n, simd.Imm(most)) })
		t.If(n.Is(simd.Less, simd.Imm(0)), func() { t.SetInt(n, simd.Imm(0)) })
		return n
	}
	t.SetInt(t.waiting, within(t.remaining("row", "rows"), 2*t.Lanes))
	column := t.Stride("column")
	t.SetInt(t.out, t.AddInt(t.AddInt(t.MulInt(t.Arg("row"), t.Stride("outStride")), column), t.Arg("out")))
	t.SetInt(t.addend, t.AddInt(t.AddInt(t.MulInt(t.Arg("row"), t.Stride("addendStride")), column), t.Arg("addend")))
	for v, bias := range t.biases {
		t.StoreInt(simd.Field("lanes").Word(v), within(t.AddInt(t.remaining("column", "columns"), simd.Imm(-v*t.Lanes)), t.Lanes))
		t.Set(bias, loadBias(t.accessTo(v), t.AddInt(column, floats(v*t.Lanes))))
	}
	if t.note != nil {
		t.note(column)
	}
}

func (t *matrixTiles) accessTo(vector int) access {
	return access{t.Builder, t.LoadInt(simd.Field("lanes").Word(vector))}
}

func (t *matrixTiles) finishAll() { t.While(t.waiting.Is(simd.Greater, simd.Imm(0)), t.finishRow) }

func (t *matrixTiles) finishSome() {
	until := t.SubInt(t.waiting, t.Arg("turnRows"))
	t.If(until.Is(simd.Less, simd.Imm(0)), func() { t.SetInt(until, simd.Imm(0)) })
	t.While(t.waiting.Is(simd.Greater, until), t.finishRow)
}

func (t *matrixTiles) finishRow() {
	// leave fetches the row's next tile, since a processor follows few rows by itself.
	leave := func(row simd.Int, strideField string) {
		t.Prefetch(row.At(2 * t.Lanes))
		t.Prefetch(row.At(3 * t.Lanes))
		t.Advance(row, t.Stride(strideField))
	}
	sums := several(2, func(v int) simd.Vec { return t.Load(t.nextSum.At(2 * v * t.Lanes * t.Lanes)) })
	if t.restore != nil {
		t.restore(sums)
	} else {
		for v, sum := range sums {
			t.Set(sum, t.Add(sum, t.biases[v]))
		}
	}
	ifPresent(t.Builder, "addend", func() {
		for v, sum := range sums {
			t.Set(sum, t.Add(sum, t.accessTo(v).load(t.addend.At(v*t.Lanes))))
		}
		leave(t.addend, "addendStride")
	})
	if t.late != nil {
		sums = t.SideBySide(2, func(v int) simd.Vec {
			return t.MulAdd(t.late(sums[v]), t.Splat(simd.Field("scale")), t.Splat(simd.Field("shift")))
		})
	} else {
		finish(t.Builder, sums)
	}
	for v, sum := range sums {
		t.accessTo(v).store(t.out.At(v*t.Lanes), sum)
	}
	leave(t.out, "outStride")
	t.Advance(t.nextSum, floats(t.Lanes))
	t.Advance(t.waiting, simd.Imm(-1))
}
