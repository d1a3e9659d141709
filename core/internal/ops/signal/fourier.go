package signal

import (
	"math"
	"math/bits"
	"math/cmplx"

	"github.com/pir/pir/core/internal/kernel"
	"github.com/pir/pir/core/internal/memory"
)

// maxRadix is the largest prime factor that is transformed directly, at a cost of its square.
const maxRadix = 61

// fourier is the forward, unscaled transform of one length. It takes O(n log n) for any length,
// and is safe for concurrent use.
type fourier[T kernel.Float] struct {
	length int
	// A length with small factors takes a pass for each, over the roots of unity.
	factors []int
	roots   []complex128
	// Any other is a convolution with a chirp (Bluestein), through a longer transform.
	longer        *fourier[T]
	chirp, filter []complex128
}

func newFourier[T kernel.Float](length int) *fourier[T] {
	f := &fourier[T]{length: length}
	rest := length
	for ; rest%4 == 0; rest /= 4 {
		f.factors = append(f.factors, 4)
	}
	for radix := 2; radix <= maxRadix; radix++ {
		for ; rest%radix == 0; rest /= radix {
			f.factors = append(f.factors, radix)
		}
	}
	if rest > 1 {
		return newChirpFourier[T](length)
	}
	f.roots = memory.Make[complex128](length)
	for k := range f.roots {
		f.roots[k] = root(k, length)
	}
	return f
}

func newChirpFourier[T kernel.Float](length int) *fourier[T] {
	padded := 1 << bits.Len(uint(2*length-2))
	f := &fourier[T]{length: length, longer: newFourier[T](padded), chirp: memory.Make[complex128](length), filter: memory.Make[complex128](padded)}
	s := f.longer.newSpace(1, func() {})
	filter := batchIn(s.lines, padded, 1)
	re, im := filter.part(0), filter.part(1)
	for k := range f.chirp {
		f.chirp[k] = root(k*k%(2*length), 2*length)
		re[k], im[k] = T(real(f.chirp[k])), T(-imag(f.chirp[k]))
		re[(padded-k)%padded], im[(padded-k)%padded] = re[k], im[k]
	}
	f.longer.transform(filter, s)
	for k := range f.filter {
		f.filter[k] = complex(float64(re[k])/float64(padded), float64(im[k])/float64(padded))
	}
	return f
}

// root returns e to the power of -2πik/n, exactly where that lies on an axis.
func root(k, n int) complex128 {
	quarters := [...]complex128{1, -1i, -1, 1i}
	return quarters[4*k/n] * cmplx.Rect(1, -math.Pi/2*float64(4*k%n)/float64(n))
}

// A space is the memory that one batch at a time needs.
type space[T kernel.Float] struct {
	lines, spare, padded, factors []T
	// checkpoint is called after each pass over the data.
	checkpoint func()
}

func (f *fourier[T]) newSpace(lanes int, checkpoint func()) *space[T] {
	room, radix := func(points int) []T { return memory.Make[T](2 * points * lanes) }, 2
	for _, factor := range f.factors {
		radix = max(radix, factor)
	}
	return &space[T]{room(f.length), room(max(f.length, len(f.filter))), room(len(f.filter)), make([]T, 4*radix*radix), checkpoint}
}

// transform works in place, by Stockham's algorithm: each pass turns interleaved transforms into radix times as many.
func (f *fourier[T]) transform(b batch[T], s *space[T]) {
	if f.longer != nil {
		f.convolve(b, s)
		return
	}
	from, to, stride := b.values, s.spare[:len(b.values)], 1
	for _, radix := range f.factors {
		if radix == 4 {
			kernel.Butterflies(kernel.Chosen(), to, from, stride*b.lanes, f.roots, stride)
		} else {
			f.split(to, from, stride, b.lanes, radix, s.factors)
		}
		from, to, stride = to, from, stride*radix
		s.checkpoint()
	}
	copy(b.values, from)
}

// split is a pass of any radix. Each butterfly is a product with a matrix of roots, which it writes out in real numbers.
func (f *fourier[T]) split(to, from []T, stride, lanes, radix int, factors []T) {
	set, part := kernel.Chosen(), f.length/radix
	blocks := kernel.Blocks{Rows: radix, Depth: 2 * radix, Columns: stride * lanes, OutRow: stride * lanes, ARow: 2 * radix, BRow: part * lanes}
	forRe, forIm := factors, factors[2*radix*radix:]
	clear(to)
	for start := 0; start < part; start += stride {
		for k := range radix {
			for j := range radix {
				z, at := f.roots[(j*part+start)*k%f.length], 2*radix*k+j
				forRe[at], forRe[at+radix], forIm[at], forIm[at+radix] = T(-real(z)), T(imag(z)), T(-imag(z)), T(-real(z))
			}
		}
		kernel.SubtractProduct(set, to[start*radix*lanes:], forRe, from[start*lanes:], &blocks)
		kernel.SubtractProduct(set, to[(f.length+start*radix)*lanes:], forIm, from[start*lanes:], &blocks)
	}
}

func (f *fourier[T]) convolve(b batch[T], s *space[T]) {
	padded := batchIn(s.padded, len(f.filter), b.lanes)
	clear(padded.values)
	padded.setProduct(b, f.chirp)
	f.longer.transform(padded, s)
	padded.setProduct(padded, f.filter)
	padded.conjugate() // before and after, which makes the second transform an inverse one
	f.longer.transform(padded, s)
	padded.conjugate()
	b.setProduct(padded, f.chirp)
}
