package signal

import "github.com/pir/pir/core/internal/kernel"

// A batch holds lines that are transformed side by side, one in each lane: all the real parts, point by point,
// and then all the imaginary ones.
type batch[T kernel.Float] struct {
	values []T
	lanes  int
}

func batchIn[T kernel.Float](memory []T, points, lanes int) batch[T] {
	return batch[T]{memory[:2*points*lanes], lanes}
}

// part returns the real parts for 0, and the imaginary ones for 1.
func (b batch[T]) part(i int) []T { return b.values[i*len(b.values)/2:][:len(b.values)/2] }

func (b batch[T]) conjugate() { negate(b.part(1), b.part(1)) }

func negate[T kernel.Float](dst, x []T) {
	kernel.LoopsOf[T](kernel.Chosen()).Affine(dst, x, -1, T(kernel.NegativeZero))
}

// mirror completes the spectra of real signals from their first halves.
func (b batch[T]) mirror() {
	re, im := b.part(0), b.part(1)
	low, high := b.lanes, len(re)-b.lanes
	for ; low < high; low, high = low+b.lanes, high-b.lanes {
		copy(re[high:][:b.lanes], re[low:])
		copy(im[high:][:b.lanes], im[low:])
	}
	negate(im[high+b.lanes:], im[high+b.lanes:])
}

// setProduct sets the first points to those of x, each times its factor.
func (b batch[T]) setProduct(x batch[T], factors []complex128) {
	re, im, xRe, xIm := b.part(0), b.part(1), x.part(0), x.part(1)
	for k, z := range factors {
		c, d := T(real(z)), T(imag(z))
		for i := k * b.lanes; i < (k+1)*b.lanes; i++ {
			re[i], im[i] = xRe[i]*c-xIm[i]*d, xRe[i]*d+xIm[i]*c
		}
	}
}
