package describe

import "github.com/pir/pir/core/internal/kernel/gen/simd"

// strides has the multiples of a stride, from none up, so that a pointer need not move for each address.
type strides []simd.Int

func newStrides(b *simd.Builder, stride simd.Int, most int) strides {
	s := strides{simd.Imm(0), stride}
	for len(s) <= most {
		s = append(s, b.AddInt(s[len(s)-1], stride))
	}
	return s
}

// each visits n addresses that lie a stride apart. It moves the pointer if n is more than the largest multiple.
func (s strides) each(b *simd.Builder, pointer simd.Int, n int, visit func(i int, at simd.Address)) {
	leap := len(s) - 1
	for i := range n {
		if i > 0 && i%leap == 0 {
			b.Advance(pointer, s[leap])
		}
		visit(i, pointer.At(0).Plus(s[i%leap]))
	}
}

// pass is like each for an n that the largest multiple divides, and leaves the pointer past the addresses.
func (s strides) pass(b *simd.Builder, pointer simd.Int, n int, visit func(i int, at simd.Address)) {
	s.each(b, pointer, n, visit)
	b.Advance(pointer, s[len(s)-1])
}

// load passes over n vectors.
func (s strides) load(a access, pointer simd.Int, n int) []simd.Vec {
	line := make([]simd.Vec, n)
	s.pass(a.b, pointer, n, func(i int, at simd.Address) { line[i] = a.load(at) })
	return line
}
