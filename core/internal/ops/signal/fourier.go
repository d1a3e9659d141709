package signal

import (
	"math"
	"math/bits"
	"math/cmplx"

	"github.com/pir/pir/core/internal/memory"
)

// maxRadix is the largest prime factor that is transformed directly, at a cost of its square.
const maxRadix = 61

// fourier is the forward, unscaled transform of one length. It takes O(n log n) for any length,
// and is safe for concurrent use.
type fourier struct {
	length int
	// A length with small factors takes a pass for each, over the roots of unity.
	factors []int
	roots   []complex128
	// Any other is a convolution with a chirp (Bluestein), through a longer transform.
	longer        *fourier
	chirp, filter []complex128
}

func newFourier(length int) *fourier {
	f := &fourier{length: length}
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
		return newChirpFourier(length)
	}
	f.roots = memory.Make[complex128](length)
	for k := range f.roots {
		f.roots[k] = root(k, length)
	}
	return f
}

func newChirpFourier(length int) *fourier {
	padded := 1 << bits.Len(uint(2*length-2))
	f := &fourier{length: length, longer: newFourier(padded), chirp: memory.Make[complex128](length), filter: memory.Make[complex128](padded)}
	for k := range f.chirp {
		f.chirp[k] = root(k*k%(2*length), 2*length)
		f.filter[k] = cmplx.Conj(f.chirp[k]) * complex(1/float64(padded), 0)
		f.filter[(padded-k)%padded] = f.filter[k]
	}
	f.longer.transform(f.filter, f.longer.newScratch(), func() {})
	return f
}

// root returns e to the power of -2πik/n, exactly where that lies on an axis.
func root(k, n int) complex128 {
	quarters := [...]complex128{1, -1i, -1, 1i}
	return quarters[4*k/n] * cmplx.Rect(1, -math.Pi/2*float64(4*k%n)/float64(n))
}

// newScratch returns the memory that one transform at a time needs.
func (f *fourier) newScratch() []complex128 {
	return memory.Make[complex128](max(f.length, 2*len(f.filter)))
}

// transform works in place, and calls checkpoint after each pass over the data.
func (f *fourier) transform(x, scratch []complex128, checkpoint func()) {
	if f.longer != nil {
		f.convolve(x, scratch, checkpoint)
		return
	}
	from, to, stride := x, scratch[:f.length], 1
	for _, radix := range f.factors {
		switch radix {
		case 2:
			f.halve(to, from, stride)
		case 4:
			f.quarter(to, from, stride)
		default:
			f.split(to, from, stride, radix)
		}
		from, to, stride = to, from, stride*radix
		checkpoint()
	}
	copy(x, from)
}

// split is one pass of Stockham's algorithm: it turns stride interleaved transforms into radix times as many.
func (f *fourier) split(to, from []complex128, stride, radix int) {
	part := f.length / radix
	for start := 0; start < part; start += stride {
		for k := range radix {
			sums := to[start*radix+k*stride:][:stride]
			clear(sums)
			for j := range radix {
				factor := f.roots[(j*part+start)*k%f.length]
				for i, value := range from[j*part+start:][:stride] {
					sums[i] += factor * value
				}
			}
		}
	}
}

// halve is split for the radix 2.
func (f *fourier) halve(to, from []complex128, stride int) {
	half := f.length / 2
	for start := 0; start < half; start += stride {
		low, high, factor := from[start:][:stride], from[half+start:][:stride], f.roots[start]
		sums, differences := to[2*start:][:stride], to[2*start+stride:][:stride]
		for i := range low {
			sums[i], differences[i] = low[i]+high[i], (low[i]-high[i])*factor
		}
	}
}

// quarter is split for the radix 4, whose own roots of unity need no multiplication.
func (f *fourier) quarter(to, from []complex128, stride int) {
	part := f.length / 4
	for start := 0; start < part; start += stride {
		once, twice, thrice := f.roots[start], f.roots[2*start], f.roots[3*start]
		for i, at := start, 4*start; i < start+stride; i, at = i+1, at+1 {
			a, b, c, d := from[i], from[part+i], from[2*part+i], from[3*part+i]
			turned := complex(imag(b-d), -real(b-d))
			to[at], to[at+stride] = a+c+(b+d), (a-c+turned)*once
			to[at+2*stride], to[at+3*stride] = (a+c-(b+d))*twice, (a-c-turned)*thrice
		}
	}
}

func (f *fourier) convolve(x, scratch []complex128, checkpoint func()) {
	padded, scratch := scratch[:len(f.filter)], scratch[len(f.filter):]
	clear(padded)
	for k, chirp := range f.chirp {
		padded[k] = x[k] * chirp
	}
	f.longer.transform(padded, scratch, checkpoint)
	for k, gain := range f.filter { // conjugation before and after makes the second transform an inverse one
		padded[k] = cmplx.Conj(padded[k] * gain)
	}
	f.longer.transform(padded, scratch, checkpoint)
	for k, chirp := range f.chirp {
		x[k] = cmplx.Conj(padded[k]) * chirp
	}
}
