package describe

import (
	"github.com/pir/pir/core/internal/kernel/gen/simd"
	"github.com/pir/pir/internal/driver"
)

// partProducts lists the parts of the left and the right factor that are multiplied. What the other three products
// would add is below the rounding error of a float. Each shares a part with the one before, which saves loading it.
var partProducts = [][2]int{
	{lowPart, highPart}, {middlePart, highPart}, {highPart, highPart}, {highPart, lowPart}, {highPart, middlePart}, {middlePart, middlePart},
}

// The first of the matrices that hold a tile's four sums, its two left factors and its two right ones.
const (
	sumMatrices   simd.Matrix = 0
	leftMatrices  simd.Matrix = 4
	rightMatrices simd.Matrix = 6
)

// turnPrefetches is how many follow each of the partProducts.
const turnPrefetches = 8

// A variant of splitProductKernel is the late activation.
var splitProductKernel = simd.Kernel{
	Name:          "splitProduct",
	NeedsMatrices: true,
	Variants:      only(driver.Identity, driver.LeakyRelu, driver.HardSigmoid, driver.Sigmoid, driver.Swish, driver.Tanh, driver.Gelu, driver.GeluTanh),
	Body: func(b *simd.Builder, late int) {
		zero := func() simd.Int { return b.Copy(simd.Imm(0)) }
		s := splitProduct{
			Builder: b, late: driver.ActivationKind(late), stride: b.Copy(floats(b.Lanes)), ahead: b.Arg("ahead"),
			waiting: zero(), nextSum: zero(), out: zero(), addend: zero(), biases: [2]simd.Vec{b.Const(0), b.Const(0)},
		}
		tiles := func(position, end string, body func()) {
			b.StoreInt(simd.Field(position), zero())
			b.Loop(func() simd.Condition {
				body()
				return advanceArg(b, position, simd.Imm(2*b.Lanes)).Is(simd.Less, b.Arg(end))
			})
		}
		b.WithMatrices(func() {
			tiles("column", "columns", func() { tiles("row", "rows", s.tile) })
		})
		s.finishAll()
	},
}

// splitProduct takes tiles of two matrices by two. The vector units would be idle meanwhile,
// so the sums of a tile wait in memory, and are finished a few rows at a time between the products of the next.
type splitProduct struct {
	*simd.Builder
	late          driver.ActivationKind
	stride, ahead simd.Int
	// waiting counts the rows from nextSum on that are not finished. The first belongs at out, and gets addend.
	waiting, nextSum, out, addend simd.Int
	biases                        [2]simd.Vec
}

// left returns how many rows or columns there are from the tile's first on.
func (s *splitProduct) left(position, end string) simd.Int {
	return s.SubInt(s.Arg(end), s.Arg(position))
}

func (s *splitProduct) tile() {
	for m := range simd.Matrix(4) {
		s.ClearMatrix(sumMatrices + m)
	}
	oneOrTwo := func(left simd.Int, body func(count int)) {
		s.IfElse(left.Is(simd.Greater, simd.Imm(s.Lanes)), func() { body(2) }, func() { body(1) })
	}
	oneOrTwo(s.left("row", "rows"), func(down int) {
		oneOrTwo(s.left("column", "columns"), func(across int) { s.accumulate(down, across) })
	})
	s.finishAll()
	s.leaveWaiting()
}

// accumulate sums a tile of so many matrices down and across.
func (s *splitProduct) accumulate(down, across int) {
	square := s.Lanes * s.Lanes
	pointers := func(field, position string, count int) []simd.Int {
		first := s.AddInt(s.MulInt(s.Arg(position), s.Stride("lineWords")), s.Arg(field))
		if count == 1 {
			return []simd.Int{first}
		}
		return []simd.Int{first, s.AddInt(s.MulInt(s.Arg("lineWords"), floats(s.Lanes)), first)}
	}
	left, right := pointers("a", "row", down), pointers("b", "column", across)
	s.StoreInt(simd.Field("blocksLeft"), s.Arg("blocks"))
	s.Loop(func() simd.Condition {
		held := map[simd.Matrix]int{}
		load := func(m simd.Matrix, from simd.Int, part int) simd.Matrix {
			if old, ok := held[m]; !ok || old != part {
				s.LoadMatrix(m, from.At(part*square), s.stride)
				held[m] = part
			}
			return m
		}
		for turn, parts := range partProducts {
			// The two uses of a matrix that is about to change are together, so that its next load starts early.
			rightChanges := turn+1 < len(partProducts) && partProducts[turn+1][1] != parts[1]
			for n := range 4 {
				r, c := n/2, n%2
				if rightChanges {
					r, c = c, r
				}
				if r < down && c < across {
					x := load(leftMatrices+simd.Matrix(r), left[r], parts[0])
					s.AddProduct(sumMatrices+simd.Matrix(2*c+r), x, load(rightMatrices+simd.Matrix(c), right[c], parts[1]))
				}
			}
			s.prefetch()
			if down*across == 4 || turn == 0 {
				s.finishSome()
			}
		}
		for _, pointer := range append(left, right...) {
			s.Advance(pointer, floats(floatParts*square))
		}
		return advanceArg(s.Builder, "blocksLeft", simd.Imm(-1)).Is(simd.Greater, simd.Imm(0))
	})
}

func (s *splitProduct) prefetch() {
	step := s.Arg("aheadStep")
	for range turnPrefetches {
		s.Prefetch(s.ahead.At(0))
		s.Advance(s.ahead, step)
	}
}

// leaveWaiting stores the tile's sums, and notes where they belong.
func (s *splitProduct) leaveWaiting() {
	s.SetInt(s.nextSum, s.Arg("sums"))
	for m := range simd.Matrix(4) {
		s.StoreMatrix(s.nextSum.At(int(m)*s.Lanes*s.Lanes), s.stride, sumMatrices+m)
	}
	within := func(n simd.Int, most int) simd.Int {
		s.If(n.Is(simd.Greater, simd.Imm(most)), func() { s.SetInt(n, simd.Imm(most)) })
		s.If(n.Is(simd.Less, simd.Imm(0)), func() { s.SetInt(n, simd.Imm(0)) })
		return n
	}
	s.SetInt(s.waiting, within(s.left("row", "rows"), 2*s.Lanes))
	column := s.Stride("column")
	s.SetInt(s.out, s.AddInt(s.AddInt(s.MulInt(s.Arg("row"), s.Stride("outStride")), column), s.Arg("out")))
	s.SetInt(s.addend, s.AddInt(s.AddInt(s.MulInt(s.Arg("row"), s.Stride("addendStride")), column), s.Arg("addend")))
	for v, bias := range s.biases {
		s.StoreInt(simd.Field("lanes").Word(v), within(s.AddInt(s.left("column", "columns"), simd.Imm(-v*s.Lanes)), s.Lanes))
		s.Set(bias, loadBias(s.accessTo(v), s.AddInt(column, floats(v*s.Lanes))))
	}
}

func (s *splitProduct) accessTo(vector int) access {
	return access{s.Builder, s.LoadInt(simd.Field("lanes").Word(vector))}
}

func (s *splitProduct) finishAll() { s.While(s.waiting.Is(simd.Greater, simd.Imm(0)), s.finishRow) }

func (s *splitProduct) finishSome() {
	until := s.SubInt(s.waiting, s.Arg("turnRows"))
	s.If(until.Is(simd.Less, simd.Imm(0)), func() { s.SetInt(until, simd.Imm(0)) })
	s.While(s.waiting.Is(simd.Greater, until), s.finishRow)
}

func (s *splitProduct) finishRow() {
	// leave fetches the row's next tile, since a processor follows few rows by itself.
	leave := func(row simd.Int, strideField string) {
		s.Prefetch(row.At(2 * s.Lanes))
		s.Prefetch(row.At(3 * s.Lanes))
		s.Advance(row, s.Stride(strideField))
	}
	sums := several(2, func(v int) simd.Vec { return s.Add(s.Load(s.nextSum.At(2*v*s.Lanes*s.Lanes)), s.biases[v]) })
	ifPresent(s.Builder, "addend", func() {
		for v, sum := range sums {
			s.Set(sum, s.Add(sum, s.accessTo(v).load(s.addend.At(v*s.Lanes))))
		}
		leave(s.addend, "addendStride")
	})
	if s.late == driver.Identity {
		finish(s.Builder, sums)
	} else {
		sums = s.SideBySide(2, func(v int) simd.Vec {
			y := activation(s.Builder, s.late, func() simd.Vec { return sums[v] }, splatter(s.Builder, "alpha"), splatter(s.Builder, "beta"))
			return s.MulAdd(y, s.Splat(simd.Field("scale")), s.Splat(simd.Field("shift")))
		})
	}
	for v, sum := range sums {
		s.accessTo(v).store(s.out.At(v*s.Lanes), sum)
	}
	leave(s.out, "outStride")
	s.Advance(s.nextSum, floats(s.Lanes))
	s.Advance(s.waiting, simd.Imm(-1))
}
