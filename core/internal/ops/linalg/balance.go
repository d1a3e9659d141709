package linalg

import (
	"math/cmplx"

	"github.com/pir/pir/core/op"
)

// balance permutes and scales the axes as LAPACK does. That keeps small eigenvalues accurate, and decides their order.
func (s schur[T]) balance(c *op.Call) {
	first, end := s.isolate(c)
	for changed := true; changed; {
		changed = false
		for i := first; i < end; i++ {
			c.Checkpoint()
			changed = s.equalize(i, first, end) || changed
		}
	}
}

// isolate moves the axes whose eigenvalue stands on the diagonal to either end, and returns those that are left.
func (s schur[T]) isolate(c *op.Call) (first, end int) {
	end = s.t.rows
	alone := func(i int, at func(j int) T) bool {
		c.Checkpoint()
		for j := first; j < end; j++ {
			if j != i && at(j) != 0 {
				return false
			}
		}
		return true
	}
	for i := end - 1; i >= 0; i-- {
		if alone(i, func(j int) T { return s.t.at(i, j) }) {
			end--
			s.exchange(i, end)
			i = end
		}
	}
	for i := first; i < end; i++ {
		if alone(i, func(j int) T { return s.t.at(j, i) }) {
			s.exchange(i, first)
			i = first
			first++
		}
	}
	return first, end
}

func (s schur[T]) exchange(a, b int) {
	s.t.swapRows(a, b)
	s.t.swapColumns(a, b)
	s.q.swapColumns(a, b)
}

// equalize scales an axis by the power of two that brings the lengths of its row and its column nearest,
// and reports whether that was worth doing.
func (s schur[T]) equalize(i, first, end int) bool {
	const worthwhile, largest = 0.95, 0x1p400
	column := s.t.readColumn(make([]T, end-first), first, i)
	down, across, factor := euclidean(column), euclidean(s.t.row(i)[first:end]), 1.0
	for down*factor < across/factor/2 && factor < largest {
		factor *= 2
	}
	for down*factor/2 >= across/factor && factor > 1/largest {
		factor /= 2
	}
	if down == 0 || across == 0 || !(down*factor+across/factor < worthwhile*(down+across)) {
		return false
	}
	diagonal, f := s.t.at(i, i), fromReal[T](factor)
	scaleBy(s.t.row(i), 1/f)
	for _, m := range []dense[T]{s.t, s.q} {
		for k := range m.rows {
			m.row(k)[i] *= f
		}
	}
	s.t.row(i)[i] = diagonal
	return true
}

// exceptionalShift breaks a cycle. As in LAPACK, it is taken at the top and at the bottom of the block in turn.
func (s schur[T]) exceptionalShift(first, last int, top bool) complex128 {
	const along, beside = 0.75, 0.6614378277661477 // the latter is the root of 7/16
	corner, near, far := last, last, last-1
	if top {
		corner, near, far = first, first+1, first+2
	}
	if !s.isReal {
		return s.at(corner, corner) + complex(along*cmplx.Abs(s.at(near, near-1)), 0)
	}
	size := cmplx.Abs(s.at(near, near-1)) + cmplx.Abs(s.at(far, far-1))
	return s.at(corner, corner) + complex(along*size, beside*size)
}
