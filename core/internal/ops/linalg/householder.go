package linalg

import (
	"math"
	"slices"

	"github.com/pir/pir/core/op"
)

// A reflection is Householder's matrix I - scale·v·vᴴ, for a vector v that begins with 1.
type reflection[T scalar] struct {
	vector []T
	scale  T
}

// reflectionOf returns the reflection whose adjoint turns x into a real multiple of the first axis, and that multiple,
// whose sign is the one that LAPACK gives it. The vector takes the memory of x.
func reflectionOf[T scalar](x []T) (reflection[T], float64) {
	const tiny, boost = 0x1p-100, 0x1p100
	head := x[0]
	if head == conj(head) && !slices.ContainsFunc(x[1:], func(value T) bool { return value != 0 }) {
		x[0] = 1
		return reflection[T]{x, 0}, realPart(head)
	}
	length := euclidean(x)
	if length < tiny { // whose inverse may overflow
		scaleBy(x, boost)
		h, image := reflectionOf(x)
		return h, image / boost
	}
	image := -math.Copysign(length, realPart(head))
	rounded := fromReal[T](image)
	scaleBy(x[1:], 1/(head-rounded))
	x[0] = 1
	return reflection[T]{x, (rounded - head) / rounded}, image
}

func (h reflection[T]) adjoint() reflection[T] { return reflection[T]{h.vector, conj(h.scale)} }

// conjugated returns the conjugate of the vector, for which a complex one needs the memory of scratch.
func (h reflection[T]) conjugated(scratch []T) []T {
	if !isComplex[T]() {
		return h.vector
	}
	vector := scratch[:copy(scratch, h.vector)]
	conjugate(vector)
	return vector
}

// reflectRows applies the reflection to each row of m. Scratch holds a row and a column.
func (h reflection[T]) reflectRows(m dense[T], scratch []T) {
	if h.scale == 0 || m.rows == 0 {
		return
	}
	along := scratch[:m.rows]
	m.timesVector(along, h.conjugated(scratch[m.rows:]))
	scaleBy(along, h.scale)
	m.subtractSmallProduct(columnOf(along), rowOf(h.vector))
}

// reflectColumns is like reflectRows for each column.
func (h reflection[T]) reflectColumns(m dense[T], scratch []T) {
	if h.scale == 0 {
		return
	}
	along := scratch[:m.columns]
	clear(along)
	rowOf(along).subtractSmallProduct(rowOf(h.conjugated(scratch[m.columns:])), m)
	scaleBy(along, -h.scale)
	m.subtractSmallProduct(columnOf(h.vector), rowOf(along))
}

// basisOf returns, as rows, the first columns of a product of reflections. Each acts on the last of so many axes,
// and on fewer than the one before it.
func basisOf[T scalar](c *op.Call, product []reflection[T], count, axes int) dense[T] {
	const band = 64 // rows, which stay in the cache while all the reflections pass
	basis := identity[T](count, axes)
	c.For((count+band-1)/band, len(product)*axes, func(start, end int) {
		scratch := make([]T, band+axes)
		for top := start * band; top < end*band; top += band {
			c.Checkpoint()
			bottom := min(top+band, count)
			for _, h := range slices.Backward(product) {
				if first := axes - len(h.vector); first < bottom {
					h.reflectRows(basis.block(max(top, first), bottom, first, axes), scratch)
				}
			}
		}
	})
	return basis
}
