package describe

import "github.com/pir/pir/core/internal/kernel/gen/simd"

// A variant of the Winograd kernels is the side of an output tile. Besides 0 and infinity, a side of 2
// interpolates at ±1 and a side of 4 at ±near and ±far, as package kernel's file winograd.go has it.
const near, far = 0.625, 1.5

var winogradSides = only(2, 4)

// spreader returns the function that turns a line of the input patch into its values at the points
// 0, +p, -p, ... and infinity.
func spreader(b *simd.Builder, side int) func(d []simd.Vec) []simd.Vec {
	if side == 2 {
		return func(d []simd.Vec) []simd.Vec {
			return []simd.Vec{b.Sub(d[2], d[0]), b.Add(d[2], d[1]), b.Sub(d[2], d[1]), b.Sub(d[3], d[1])}
		}
	}
	n, f, nn, ff := b.Const(near), b.Const(far), b.Const(near*near), b.Const(far*far)
	return func(d []simd.Vec) []simd.Vec {
		nearEven, farEven := b.NegMulAdd(ff, d[2], d[4]), b.NegMulAdd(nn, d[2], d[4])
		nearOdd, farOdd := b.NegMulAdd(ff, d[1], d[3]), b.NegMulAdd(nn, d[1], d[3])
		return []simd.Vec{
			b.NegMulAdd(nn, b.NegMulAdd(ff, d[0], d[2]), nearEven),
			b.MulAdd(n, nearOdd, nearEven), b.NegMulAdd(n, nearOdd, nearEven),
			b.MulAdd(f, farOdd, farEven), b.NegMulAdd(f, farOdd, farEven),
			b.NegMulAdd(nn, nearOdd, b.NegMulAdd(ff, d[3], d[5])),
		}
	}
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
		pixels, points := newStrides(b, b.Stride("channels"), n/2), newStrides(b, b.Stride("pointStride"), n/2)
		spread, rowStride := spreader(b, side), b.Stride("rowStride")
		sweep(b, b.Arg("channels"), func(a access, channel simd.Int) {
			row := b.AddInt(b.Arg("x"), channel)
			for i := range n {
				pixel := b.Copy(row)
				for j, x := range spread(pixels.load(a, pixel, n)) {
					b.Store(work.At((i*n+j)*b.Lanes), x)
				}
				// These are the next tile's.
				pixels.each(b, pixel, side, func(_ int, at simd.Address) { b.Prefetch(at) })
				b.Advance(row, rowStride)
			}
			point := b.AddInt(b.Arg("points"), channel)
			for j := range n {
				values := spread(column(b, work.At(j*b.Lanes), n, n))
				points.pass(b, point, n, func(i int, at simd.Address) { a.store(at, values[i]) })
			}
		})
	},
}

var winogradOutputKernel = simd.Kernel{
	Name:     "winogradOutput",
	Variants: winogradSides,
	Body: func(b *simd.Builder, side int) {
		n, work := side+2, b.Arg("work")
		points := newStrides(b, b.Stride("pointStride"), n/2)
		sweep(b, b.Arg("channels"), func(a access, channel simd.Int) {
			point := b.AddInt(b.Arg("points"), channel)
			for j := range n {
				for i, x := range collect(b, points.load(a, point, n)) {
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
