package describe

import "github.com/pir/pir/core/internal/kernel/gen/simd"

// A variant of the Winograd kernels is the side of an output tile. Besides 0 and infinity, a side of 2
// interpolates at ±1 and a side of 4 at ±near and ±far, as package kernel's file winograd.go has it.
const near, far = 0.625, 1.5

func winogradSides(simd.Target) []int { return []int{2, 4} }

// spread turns a line of the input patch into its values at the points 0, +p, -p, ... and infinity.
func spread(b *simd.Builder, d []simd.Vec, emit func(simd.Vec)) {
	if len(d) == 4 {
		emit(b.Sub(d[2], d[0]))
		emit(b.Add(d[2], d[1]))
		emit(b.Sub(d[2], d[1]))
		emit(b.Sub(d[3], d[1]))
		return
	}
	end := func(d []simd.Vec) simd.Vec {
		return b.MulAdd(b.Const(near*near*far*far), d[0], b.MulAdd(b.Const(-near*near-far*far), d[2], d[4]))
	}
	pair := func(point, other float32) {
		even := b.MulAdd(b.Const(-other*other), d[2], d[4])
		odd := b.MulAdd(b.Const(-other*other), d[1], d[3])
		emit(b.MulAdd(b.Const(point), odd, even))
		emit(b.MulAdd(b.Const(-point), odd, even))
	}
	emit(end(d))
	pair(near, far)
	pair(far, near)
	emit(end(d[1:]))
}

// collect turns a line of products at the points into a line of the output tile.
func collect(b *simd.Builder, m []simd.Vec) []simd.Vec {
	nearEven, nearOdd := b.Add(m[1], m[2]), b.Sub(m[1], m[2])
	if len(m) == 4 {
		return []simd.Vec{b.Add(m[0], nearEven), b.Add(m[3], nearOdd)}
	}
	farEven, farOdd := b.Add(m[3], m[4]), b.Sub(m[3], m[4])
	return []simd.Vec{
		b.Add(b.Add(m[0], nearEven), farEven),
		b.MulAdd(b.Const(near), nearOdd, b.Mul(b.Const(far), farOdd)),
		b.MulAdd(b.Const(near*near), nearEven, b.Mul(b.Const(far*far), farEven)),
		b.MulAdd(b.Const(near*near*near), nearOdd, b.MulAdd(b.Const(far*far*far), farOdd, m[5])),
	}
}

// loadLine returns n vectors that lie a stride apart, and leaves the pointer past them.
func loadLine(a access, pointer, stride simd.Int, n int) []simd.Vec {
	line := make([]simd.Vec, n)
	for i := range line {
		line[i] = a.load(pointer.At(0))
		a.b.Advance(pointer, stride)
	}
	return line
}

// column returns a column of a matrix of vectors.
func column(b *simd.Builder, first simd.Address, rows, columns int) []simd.Vec {
	line := make([]simd.Vec, rows)
	for i := range line {
		line[i] = b.Load(first.At(i * columns * b.Lanes))
	}
	return line
}

// Both kernels transform one axis into the argument work, and the other out of it.
var winogradInputKernel = simd.Kernel{
	Name:     "winogradInput",
	Variants: winogradSides,
	Body: func(b *simd.Builder, side int) {
		n, work := side+2, b.Arg("work")
		pixelStride, rowStride, pointStride := b.Stride("channels"), b.Stride("rowStride"), b.Stride("pointStride")
		sweep(b, b.Arg("channels"), func(a access, channel simd.Int) {
			row, stored := b.AddInt(b.Arg("x"), channel), 0
			ahead := b.MulInt(pixelStride, simd.Imm(2*side))
			for range n {
				next := b.AddInt(row, ahead)
				for range side {
					b.Prefetch(next.At(0))
					b.Advance(next, pixelStride)
				}
				spread(b, loadLine(a, b.Copy(row), pixelStride, n), func(x simd.Vec) {
					b.Store(work.At(stored*b.Lanes), x)
					stored++
				})
				b.Advance(row, rowStride)
			}
			point := b.AddInt(b.Arg("points"), channel)
			for j := range n {
				spread(b, column(b, work.At(j*b.Lanes), n, n), func(x simd.Vec) {
					a.store(point.At(0), x)
					b.Prefetch(point.At(32))
					b.Advance(point, pointStride)
				})
			}
		})
	},
}

var winogradOutputKernel = simd.Kernel{
	Name:     "winogradOutput",
	Variants: winogradSides,
	Body: func(b *simd.Builder, side int) {
		n, work := side+2, b.Arg("work")
		pointStride := b.Stride("pointStride")
		sweep(b, b.Arg("channels"), func(a access, channel simd.Int) {
			point := b.AddInt(b.Arg("points"), channel)
			for j := range n {
				for i, x := range collect(b, loadLine(a, point, pointStride, n)) {
					b.Store(work.At((i*n+j)*b.Lanes), x)
				}
			}
			line, offset := b.Copy(work), b.Copy(channel)
			b.Consume(b.Arg("rows"), 1, func() {
				sums, bias := collect(b, column(b, line.At(0), n, 1)), loadBias(a, channel)
				for i, sum := range sums {
					sums[i] = b.Add(sum, bias)
				}
				storeWinogradRow(a, sums, offset)
				b.Advance(line, floats(n*b.Lanes))
				b.Advance(offset, b.Stride("rowStride"))
			})
		})
	},
}

// storeWinogradRow finishes a row of a tile, and stores the pixels that lie inside the output.
func storeWinogradRow(a access, sums []simd.Vec, offset simd.Int) {
	b := a.b
	eachSum := func(field string, visit func(at simd.Address, sum simd.Vec)) {
		pixel, stride, columns := b.AddInt(b.Arg(field), offset), b.Stride("channels"), b.Arg("columns")
		visit(pixel.At(0), sums[0])
		for i, sum := range sums[1:] {
			b.Advance(pixel, stride)
			b.If(columns.Is(simd.Greater, simd.Imm(i+1)), func() { visit(pixel.At(0), sum) })
		}
	}
	ifPresent(b, "addend", func() {
		eachSum("addend", func(at simd.Address, sum simd.Vec) { b.Set(sum, b.Add(sum, a.load(at))) })
	})
	finish(b, sums)
	eachSum("out", a.store)
}
