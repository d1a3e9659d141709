package linalg

import (
	"cmp"
	"errors"
	"math"
	"math/cmplx"
	"slices"

	"github.com/pir/pir/core/op"
)

// schur holds a matrix as q·t·q⁻¹ while t is made upper triangular. If q has no rows only the diagonal of t is wanted.
type schur[T float64 | complex128] struct {
	t, q dense[T]
	// isReal asks for shifts in conjugate pairs, which keep a real matrix real until a pair of eigenvalues splits off.
	isReal bool
	// precision is the epsilon of the matrix's dtype. One sweep more than that needs could change the order.
	precision float64
}

func (s schur[T]) at(i, j int) complex128 { return toComplex(s.t.at(i, j)) }

// triangulate leaves blocks of 2×2 on the diagonal, for splitPairs.
func (s schur[T]) triangulate(c *op.Call) error {
	if slices.ContainsFunc(s.t.values, func(x T) bool { return x*0 != 0 }) {
		return errors.New("holds a NaN or an infinity")
	}
	s.balance(c)
	s.toHessenberg(c)
	const maxSweeps = 300 // for one eigenvalue
	for last, sweeps := s.t.rows-1, 0; last > 0; sweeps++ {
		switch first := s.unreduced(last); {
		case first >= last-1:
			last, sweeps = first-1, -1
		case sweeps > maxSweeps:
			return errors.New("has eigenvalues that do not converge")
		default:
			c.Checkpoint()
			s.sweep(first, last, sweeps)
		}
	}
	return nil
}

// toHessenberg makes each column zero from two rows under the diagonal.
func (s schur[T]) toHessenberg(c *op.Call) {
	n := s.t.rows
	column, scratch := make([]T, n), make([]T, 2*n)
	for k := 1; k < n-1; k++ {
		c.Checkpoint()
		h := s.clearBelow(column[k:], k)
		h.adjoint().reflectColumns(s.t.from(k, k), scratch)
		conjugate(h.vector)
		h.reflectRows(s.t.from(0, k), scratch)
		h.reflectRows(s.q.from(0, k), scratch)
	}
}

// clearBelow returns the reflection that clears what lies under the element left of a row's diagonal, and applies it
// to that column alone. The vector takes the memory of x, and its length.
func (s schur[T]) clearBelow(x []T, row int) reflection[T] {
	h, image := reflectionOf(s.t.readColumn(x, row, row-1))
	for i := range x {
		s.t.row(row + i)[row-1] = 0
	}
	s.t.row(row)[row-1] = fromReal[T](image)
	return h
}

// reflect applies, on both sides, a reflection of two or three axes from k on, inside the block from first to last.
func (s schur[T]) reflect(h reflection[T], k, first, last int) {
	top, right := first, last+1
	if s.q.rows > 0 {
		top, right = 0, s.t.columns
	}
	width := len(h.vector)
	h.adjoint().reflectShort(s.t.values[k*s.t.stride+k:], right-k, 1, s.t.stride)
	conjugate(h.vector)
	h.reflectShort(s.t.values[top*s.t.stride+k:], min(k+width, last)+1-top, s.t.stride, 1)
	h.reflectShort(s.q.from(0, k).values, s.q.rows, s.q.stride, 1)
}

// reflectShort applies a reflection of two or three axes to vectors that start apart, with a step between their elements.
func (h reflection[T]) reflectShort(values []T, count, apart, step int) {
	second, third := h.vector[1], h.vector[len(h.vector)-1]
	a, b, c := h.scale, h.scale*conj(second), h.scale*conj(third)
	if len(h.vector) == 2 {
		for at := 0; at < count*apart; at += apart {
			x, y := &values[at], &values[at+step]
			along := a**x + b**y
			*x, *y = *x-along, *y-along*second
		}
		return
	}
	for at := 0; at < count*apart; at += apart {
		x, y, z := &values[at], &values[at+step], &values[at+2*step]
		along := a**x + b**y + c**z
		*x, *y, *z = *x-along, *y-along*second, *z-along*third
	}
}

// unreduced returns the first row of the block that ends at last, and clears the negligible element that sets it apart.
func (s schur[T]) unreduced(last int) int {
	for k := last; k > 0; k-- {
		if s.negligible(k) {
			s.t.row(k)[k-1] = 0
			return k
		}
	}
	return 0
}

// negligible is Ahues and Tisseur's test of the element left of the diagonal in a row.
func (s schur[T]) negligible(k int) bool {
	upper, lower, below, above := s.at(k-1, k-1), s.at(k, k), taxicab(s.at(k, k-1)), taxicab(s.at(k-1, k))
	const tiny = 0x1p-970
	return below <= tiny || below <= s.precision*cmp.Or(taxicab(upper)+taxicab(lower), above) &&
		below*above <= max(tiny, s.precision*taxicab(lower)*taxicab(upper-lower))
}

// pair returns the eigenvalues of the 2×2 block that ends at a row. The second is the one nearer to its last element.
func (s schur[T]) pair(last int) (upper, lower complex128) {
	d := s.at(last, last)
	half, product := (s.at(last-1, last-1)-d)/2, s.at(last-1, last)*s.at(last, last-1)
	root := cmplx.Sqrt(half*half + product)
	if s.isReal && imag(root) != 0 {
		upper = complex(real(d+half), math.Abs(imag(root)))
		return upper, cmplx.Conj(upper)
	}
	if real(root*cmplx.Conj(half)) < 0 {
		root = -root
	}
	if half+root == 0 {
		return d, d
	}
	return d + half + root, d - product/(half+root)
}

// sweep is one QR iteration with an implicit shift, or two for a real matrix.
func (s schur[T]) sweep(first, last, count int) {
	_, shift := s.pair(last)
	if count%10 == 9 {
		shift = s.exceptionalShift(first, last, count%20 == 9)
	}
	head, below := s.at(first, first), s.at(first+1, first)
	x := []T{fromComplex[T](head - shift), fromComplex[T](below), 0}[:2]
	if other := cmplx.Conj(shift); s.isReal {
		size := complex(taxicab(head-shift)+taxicab(below), 0) // dividing by it keeps the squares in range
		below /= size
		x = append(x[:0], fromReal[T](real((head-shift)/size*(head-other)+s.at(first, first+1)*below)),
			fromComplex[T](below*(head+s.at(first+1, first+1)-(shift+other))), fromComplex[T](below*s.at(first+2, first+1)))
	}
	h, _ := reflectionOf(x)
	s.reflect(h, first, first, last)
	for k := first + 1; k < last; k++ {
		s.reflect(s.clearBelow(x[:min(len(x), last+1-k)], k), k, first, last)
	}
}

// splitPairs finishes what triangulate began, in complex numbers.
func (s schur[T]) splitPairs() schur[complex128] {
	z := schur[complex128]{complexCopy(s.t), complexCopy(s.q), s.isReal, s.precision}
	for last := z.t.rows - 1; last > 0; last-- {
		if first := last - 1; z.at(last, first) != 0 {
			upper, lower := z.pair(last)
			h, _ := reflectionOf([]complex128{upper - z.at(last, last), z.at(last, first)})
			z.reflect(h, first, first, last)
			z.t.row(first)[first], z.t.row(last)[first], z.t.row(last)[last] = upper, 0, lower
		}
	}
	return z
}

func complexCopy[T scalar](m dense[T]) dense[complex128] {
	z := newMatrix[complex128](m.rows, m.columns)
	for i, value := range m.values {
		z.values[i] = toComplex(value)
	}
	return z
}
