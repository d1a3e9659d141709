package signal

import (
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pir/pir/core/internal/kernel"
)

func TestFourierAgreesWithItsDefinition(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for length := 1; length <= 2*maxRadix+20; length++ {
		x, want := make([]complex128, length), make([]complex128, length)
		for j := range x {
			x[j] = complex(random.NormFloat64(), random.NormFloat64())
			for k := range want {
				want[k] += x[j] * cmplx.Rect(1, -2*math.Pi*float64(j*k%length)/float64(length))
			}
		}
		assert.Less(t, worstError[float64](x, want, 1), 1e-12, "length %d", length)
		assert.Less(t, worstError[float32](x, want, 1+length%19), 2e-5, "length %d", length)
	}
}

// worstError transforms another multiple of x in each lane.
func worstError[T kernel.Float](x, want []complex128, lanes int) (worst float64) {
	f := newFourier[T](len(x))
	s := f.newSpace(lanes, func() {})
	b := batchIn(s.lines, len(x), lanes)
	for i := range b.part(0) {
		z := x[i/lanes] * complex(float64(1+i%lanes), 0)
		b.part(0)[i], b.part(1)[i] = T(real(z)), T(imag(z))
	}
	f.transform(b, s)
	for i, re := range b.part(0) {
		worst = max(worst, cmplx.Abs(complex(float64(re), float64(b.part(1)[i]))/complex(float64(1+i%lanes), 0)-want[i/lanes]))
	}
	return worst
}

func BenchmarkFourier(b *testing.B) {
	for _, length := range []int{400, 512, 1 << 16, 65537} {
		f := newFourier[float32](length)
		s := f.newSpace(1, func() {})
		b.Run(fmt.Sprint(length), func(b *testing.B) {
			for b.Loop() {
				f.transform(batchIn(s.lines, length, 1), s)
			}
		})
	}
}
