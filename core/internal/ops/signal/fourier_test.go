package signal

import (
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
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
		f := newFourier(length)
		f.transform(x, f.newScratch(), func() {})
		worst := 0.0
		for k := range x {
			worst = max(worst, cmplx.Abs(x[k]-want[k]))
		}
		assert.Less(t, worst, 1e-12, "length %d", length)
	}
}

func BenchmarkFourier(b *testing.B) {
	for _, length := range []int{400, 512, 1 << 16, 65537} {
		f := newFourier(length)
		x, scratch := make([]complex128, length), f.newScratch()
		b.Run(fmt.Sprint(length), func(b *testing.B) {
			for b.Loop() {
				f.transform(x, scratch, func() {})
			}
		})
	}
}
