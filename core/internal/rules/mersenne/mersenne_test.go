package mersenne_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pir/pir/core/internal/rules/mersenne"
)

// The C++ standard fixes this value for std::mt19937_64.
func TestTenThousandthNumber(t *testing.T) {
	source := mersenne.New(5489)
	for range 9999 {
		source.Uint64()
	}
	assert.Equal(t, uint64(9981545732273789042), source.Uint64())
}

func TestSeedZeroIsNotRepeated(t *testing.T) {
	assert.NotEqual(t, mersenne.New(0).Uint64(), mersenne.New(0).Uint64())
}

func TestUniformRoundsAsAConversionDoes(t *testing.T) {
	source, bits := mersenne.New(7), mersenne.New(7)
	for range 5000 {
		assert.Equal(t, float64(bits.Uint64())/(1<<64), mersenne.Uniform[float64](source, 0, 1))
		assert.Equal(t, float32(bits.Uint64())/(1<<64), mersenne.Uniform[float32](source, 0, 1))
	}
}
