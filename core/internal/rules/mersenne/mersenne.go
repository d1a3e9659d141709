// Package mersenne draws the random numbers that Paddle's CPU kernels draw from a seed:
// those of the 64-bit Mersenne Twister, through the distributions of GCC's C++ library.
package mersenne

import (
	"math"
	"math/rand/v2"
)

const (
	stateSize = 312
	shiftSize = 156
)

// Source is the generator MT19937-64. It implements [rand.Source].
type Source struct {
	state [stateSize]uint64
	used  int
}

// New returns a generator. As in Paddle, the seed 0 asks for other numbers each time.
func New(seed int) *Source {
	s := &Source{used: stateSize}
	s.state[0] = uint64(seed)
	if seed == 0 {
		s.state[0] = rand.Uint64()
	}
	for i := 1; i < stateSize; i++ {
		previous := s.state[i-1]
		s.state[i] = 6364136223846793005*(previous^previous>>62) + uint64(i)
	}
	return s
}

// Uint64 returns the next 64 bits.
func (s *Source) Uint64() uint64 {
	if s.used == stateSize {
		s.twist()
	}
	x := s.state[s.used]
	s.used++
	x ^= x >> 29 & 0x5555555555555555
	x ^= x << 17 & 0x71d67fffeda60000
	x ^= x << 37 & 0xfff7eee000000000
	return x ^ x>>43
}

func (s *Source) twist() {
	const lowBits = 1<<31 - 1
	for i := range s.state {
		next, far := i+1, i+shiftSize
		if far >= stateSize {
			if far -= stateSize; next == stateSize {
				next = 0
			}
		}
		joined := s.state[i]&^lowBits | s.state[next]&lowBits
		s.state[i] = s.state[far] ^ joined>>1 ^ -(joined&1)&0xb5026f5aa96619e9
	}
	s.used = 0
}

// toFloat is T(x), without the branch on the top bit that half of all draws would mispredict.
func toFloat[T float32 | float64](x uint64) T {
	if x < 1<<55 {
		return T(int64(x))
	}
	return 2 * T(int64(x>>1|x&1)) // the lowest bit is too far down to count for more than breaking a tie
}

// Uniform draws a number from low up to, but not including, high.
func Uniform[T float32 | float64](s *Source, low, high T) T {
	unit := toFloat[T](s.Uint64()) * 0x1p-64
	if unit == 1 {
		unit = T(math.Nextafter(1, 0))
	}
	if unit == 1 {
		unit = T(math.Nextafter32(1, 0))
	}
	return product(unit, high-low) + low
}

// product is never fused with an addition that follows, which would round otherwise than Paddle.
func product[T float32 | float64](a, b T) T {
	return T(a * b) //nolint:unconvert // the conversion is what forbids the fusion
}

// Normal fills out with normally distributed numbers, by Marsaglia's polar method.
func Normal[T float32 | float64](s *Source, out []T, mean, deviation T) {
	for len(out) > 0 {
		x, y := Uniform[T](s, -1, 1), Uniform[T](s, -1, 1)
		square := product(x, x) + product(y, y)
		if square > 1 || square == 0 {
			continue
		}
		scale := T(math.Sqrt(float64(-2 * T(math.Log(float64(square))) / square)))
		pair := [...]T{product(y*scale, deviation) + mean, product(x*scale, deviation) + mean}
		out = out[copy(out, pair[:]):]
	}
}
