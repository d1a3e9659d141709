package describe

import (
	"math"
	"slices"

	"github.com/pir/pir/core/internal/kernel/gen/simd"
)

// winogradNodes has, for each side of a patch, the positive points besides 0 and infinity at which it is evaluated.
// Package kernel's file winograd.go has the same.
var winogradNodes = map[int][]float32{4: {1}, 6: {0.625, 1.5}, 8: {0.5, 1, 1.75}}

// spread turns a line of a patch into its values at the points 0, +node, -node, ... and infinity.
// It stores each as it makes it, since they would not all fit the registers.
func spread(b *simd.Builder, d []simd.Vec, store func(point int, x simd.Vec)) {
	nodes := winogradNodes[len(d)]
	for k, node := range nodes {
		others := evenPolynomial(slices.Concat(nodes[:k], nodes[k+1:]))
		factors := several(len(others), func(j int) simd.Vec { return b.Const(others[j]) })
		// weighed takes the line from its i-th value on, with the coefficients of the other nodes' polynomial.
		weighed := func(i int) simd.Vec {
			sum := d[i+2*len(factors)]
			for j, factor := range factors {
				sum = b.MulAdd(factor, d[i+2*j], sum)
			}
			return sum
		}
		odd, even := weighed(1), weighed(2)
		if k == 0 {
			store(0, b.NegMulAdd(b.Const(node*node), weighed(0), even))
		}
		x := b.Const(node)
		store(1+2*k, b.MulAdd(x, odd, even))
		store(2+2*k, b.NegMulAdd(x, odd, even))
		if k == len(nodes)-1 {
			store(len(d)-1, b.NegMulAdd(b.Const(node*node), odd, weighed(3)))
		}
	}
}

// evenPolynomial returns the coefficients of 1, x², x⁴... in the product of x² - n² over the nodes, less the last, which is 1.
func evenPolynomial(nodes []float32) []float32 {
	product := []float32{1}
	for _, n := range nodes {
		product = slices.Insert(product, 0, 0)
		for i := range len(product) - 1 {
			product[i] -= n * n * product[i+1]
		}
	}
	return product[:len(nodes)]
}

// collect turns a line of products at the points into a line of the output tile.
func collect(b *simd.Builder, side int, m []simd.Vec) []simd.Vec {
	nodes := winogradNodes[len(m)]
	// The even outputs take the sum of each pair of opposite points, and the odd ones the difference.
	var pairs [2][]simd.Vec
	for k := range nodes {
		pairs[0], pairs[1] = append(pairs[0], b.Add(m[1+2*k], m[2+2*k])), append(pairs[1], b.Sub(m[1+2*k], m[2+2*k]))
	}
	return several(side, func(i int) (sum simd.Vec) {
		switch i {
		case 0:
			sum = m[0]
		case side - 1:
			sum = m[len(m)-1]
		}
		for k, node := range nodes {
			switch power, term := float32(math.Pow(float64(node), float64(i))), pairs[i%2][k]; {
			case sum == 0:
				sum = b.Mul(b.Const(power), term)
			case power == 1:
				sum = b.Add(sum, term)
			default:
				sum = b.MulAdd(b.Const(power), term, sum)
			}
		}
		return sum
	})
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
// A variant of this one is the side of a patch.
var winogradInputKernel = simd.Kernel{
	Name:     "winogradInput",
	Variants: only(4, 6, 8),
	Body: func(b *simd.Builder, n int) {
		work, energy := b.Arg("work"), b.Const(0)
		pixels, points := newStrides(b, b.Stride("pixelStride"), 2), newStrides(b, b.Stride("pointStride"), 2)
		sweep(b, b.Arg("channels"), func(a access, channel simd.Int) {
			row, ahead := b.AddInt(b.Arg("x"), channel), b.Stride("ahead")
			for i := range n {
				line := pixels.load(a, b.Copy(row), n)
				squares := b.Mul(line[0], line[0])
				for _, x := range line[1:] {
					squares = b.MulAdd(x, x, squares)
				}
				b.Set(energy, b.Add(energy, squares))
				spread(b, line, func(j int, x simd.Vec) { b.Store(work.At((i*n+j)*b.Lanes), x) })
				pixels.each(b, b.AddInt(row, ahead), 4, func(_ int, at simd.Address) { b.Prefetch(at) })
				b.Advance(row, b.Stride("rowStride"))
			}
			point := b.AddInt(b.Arg("points"), channel)
			for j := range n {
				spread(b, column(b, work.At(j*b.Lanes), n, n), func(i int, x simd.Vec) {
					a.store(point.At(0).Plus(points[i%2]), x)
					if i%2 == 1 {
						b.Advance(point, points[2])
					}
				})
			}
		})
		b.StoreFirst(simd.Field("energy"), b.Fold(energy, b.Add))
	},
}

// A variant of winogradOutputKernel is 10·patch + tile, of their sides.
var winogradOutputKernel = simd.Kernel{
	Name:     "winogradOutput",
	Variants: only(42, 64, 65, 84, 85),
	Body: func(b *simd.Builder, variant int) {
		n, side, work := variant/10, variant%10, b.Arg("work")
		points := newStrides(b, b.Stride("pointStride"), 2)
		sweep(b, b.Arg("channels"), func(a access, channel simd.Int) {
			point := b.AddInt(b.Arg("points"), channel)
			for j := range n {
				for i, x := range collect(b, side, points.load(a, point, n)) {
					b.Store(work.At((i*n+j)*b.Lanes), x)
				}
			}
			line, offset := b.Copy(work), b.Copy(channel)
			b.Consume(b.Arg("rows"), 1, func() {
				sums, bias := collect(b, side, column(b, line.At(0), n, 1)), loadBias(a, channel)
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
		pixel, stride, columns := b.AddInt(b.Arg(field), offset), b.Stride("pixelStride"), b.Arg("columns")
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
