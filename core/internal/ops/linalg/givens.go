package linalg

import (
	"cmp"
	"math"
	"slices"

	"github.com/pir/pir/core/internal/kernel"
	"github.com/pir/pir/core/op"
)

// A rotation turns (x, y) into (cosine·x + sine·y, cosine·y - sine·x).
type rotation struct{ cosine, sine float64 }

// rotationOf returns the rotation that turns (x, y) into (length, 0).
func rotationOf(x, y float64) (g rotation, length float64) {
	if square := x*x + y*y; isSafeSquare(square) {
		length = math.Sqrt(square)
	} else if length = math.Hypot(x, y); length == 0 {
		return rotation{1, 0}, 0
	}
	return rotation{x / length, y / length}, length
}

func (g rotation) of(x, y float64) (float64, float64) {
	return g.cosine*x + g.sine*y, g.cosine*y - g.sine*x
}

// vectors holds the rows that follow the rotations of a band. It is nil if only the values are wanted.
type vectors interface {
	rotateRows(i, j int, g rotation)
	swapRows(i, j int)
}

func (m dense[T]) rotateRows(i, j int, g rotation) {
	if singles, ok := any(&m).(*dense[float32]); ok {
		kernel.Chosen().Rotate(singles.row(i), singles.row(j), float32(g.cosine), float32(g.sine))
		return
	}
	x, y, cosine, sine := m.row(i), m.row(j), fromReal[T](g.cosine), fromReal[T](g.sine)
	for k := range x {
		x[k], y[k] = cosine*x[k]+sine*y[k], cosine*y[k]-sine*x[k]
	}
}

func follow(rows vectors, i, j int, g rotation) {
	if rows != nil {
		rows.rotateRows(i, j, g)
	}
}

// A band is a real matrix with a diagonal and the line above it. A symmetric one has that line below it too.
// Rotations of its rows are passed on to left, and those of the columns of one that is not symmetric to right.
type band struct {
	diagonal, above []float64
	left, right     vectors
	// precision is the share of its neighbours under which an element is negligible.
	precision float64
}

func newBand[T scalar](size int) *band {
	b := &band{diagonal: make([]float64, size), above: make([]float64, max(size-1, 0)), precision: epsilon}
	if _, ok := any(T(0)).(float32); ok {
		b.precision = singleEpsilon / 4
	}
	return b
}

// diagonalize calls sweep on the last block that has no negligible element above the diagonal, until there is none.
// A NaN or an infinity makes every value NaN.
func (b *band) diagonalize(c *op.Call, sweep func(first, last int)) {
	const maxSweeps = 100 // for one value; convergence is cubic, and takes about two
	size := euclidean(b.diagonal) + euclidean(b.above)
	if math.IsNaN(size - size) {
		for i := range b.diagonal {
			b.diagonal[i] = math.NaN()
		}
		return
	}
	floor := size * b.precision * b.precision * b.precision
	negligible := func(k int) bool {
		return math.Abs(b.above[k]) <= max(floor, b.precision*(math.Abs(b.diagonal[k])+math.Abs(b.diagonal[k+1])))
	}
	for last, sweeps := len(b.diagonal)-1, 0; last > 0; sweeps++ {
		first := last
		for first > 0 && !negligible(first-1) {
			first--
		}
		if first > 0 {
			b.above[first-1] = 0
		}
		if first == last || sweeps > maxSweeps {
			last, sweeps = last-1, 0
			continue
		}
		c.Checkpoint()
		sweep(first, last)
	}
}

// wilkinsonShift returns the eigenvalue of a symmetric 2×2 matrix that is nearer to its lower corner.
func wilkinsonShift(upper, beside, lower float64) float64 {
	half := upper/2 - lower/2
	return lower - beside*(beside/cmp.Or(half+math.Copysign(math.Hypot(half, beside), half), 1))
}

// sweepSymmetric is a QR iteration with an implicit shift. Each rotation moves a bulge one place down the band.
func (b *band) sweepSymmetric(first, last int) {
	d, e := b.diagonal, b.above
	x, bulge := d[first]-wilkinsonShift(d[last-1], e[last-1], d[last]), e[first]
	for k := first; k < last; k++ {
		g, length := rotationOf(x, bulge)
		if k > first {
			e[k-1] = length
		}
		mixed := g.sine*(d[k+1]-d[k]) + 2*g.cosine*e[k]
		d[k], d[k+1], e[k] = d[k]+g.sine*mixed, d[k+1]-g.sine*mixed, g.cosine*mixed-e[k]
		if x = e[k]; k+1 < last {
			bulge, e[k+1] = g.of(0, e[k+1])
		}
		follow(b.left, k, k+1, g)
	}
}

// sweepBidiagonal is Golub and Kahan's step: sweepSymmetric for the band's square, which is never formed.
func (b *band) sweepBidiagonal(first, last int) {
	d, e, size := b.diagonal, b.above, 0.0
	for k := first; k < last; k++ {
		size = max(size, math.Abs(d[k]), math.Abs(e[k]), math.Abs(d[k+1]))
	}
	// A zero on the diagonal would stop the bulge.
	if k := slices.IndexFunc(d[first:last], func(x float64) bool { return math.Abs(x) <= epsilon*size }); k >= 0 {
		b.clearRow(first+k, last)
		return
	}
	upper, beside, lower, before := d[last-1]/size, e[last-1]/size, d[last]/size, 0.0
	if last-1 > first {
		before = e[last-2] / size
	}
	shift, head := wilkinsonShift(upper*upper+before*before, upper*beside, lower*lower+beside*beside), d[first]/size
	x, bulge := head*head-shift, head*(e[first]/size)
	for k := first; k < last; k++ {
		g, length := rotationOf(x, bulge)
		if k > first {
			e[k-1] = length
		}
		x, e[k] = g.of(d[k], e[k])
		bulge, d[k+1] = g.of(0, d[k+1])
		follow(b.right, k, k+1, g)
		g, d[k] = rotationOf(x, bulge)
		e[k], d[k+1] = g.of(e[k], d[k+1])
		if x = e[k]; k+1 < last {
			bulge, e[k+1] = g.of(0, e[k+1])
		}
		follow(b.left, k, k+1, g)
	}
}

// clearRow takes a row's diagonal for zero, and rotates its other element into the rows that follow.
func (b *band) clearRow(row, last int) {
	d, e := b.diagonal, b.above
	bulge := e[row]
	d[row], e[row] = 0, 0
	for k := row + 1; k <= last; k++ {
		var g rotation
		if g, d[k] = rotationOf(d[k], bulge); k < last {
			e[k], bulge = g.of(e[k], 0)
		}
		follow(b.left, k, row, g)
	}
}

// sort orders the diagonal, and the vectors with it. Choose returns the value that comes first.
func (b *band) sort(choose func([]float64) float64) {
	d := b.diagonal
	for i := range d {
		next := i + max(slices.Index(d[i:], choose(d[i:])), 0) // NaN is not found
		d[i], d[next] = d[next], d[i]
		for _, rows := range []vectors{b.left, b.right} {
			if rows != nil {
				rows.swapRows(i, next)
			}
		}
	}
}
