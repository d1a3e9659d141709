package shader

import (
	"math"

	"github.com/pir/pir/internal/driver"
)

// Push constants, specialization constants and the table all hold 32-bit words.

func words(values ...int) []int32 {
	converted := make([]int32, len(values))
	for i, value := range values {
		converted[i] = int32(value)
	}
	return converted
}

// float returns the word that holds a float32.
func float(value float64) int { return int(int32(math.Float32bits(float32(value)))) }

func flag(set bool) int {
	if set {
		return 1
	}
	return 0
}

// bitSet has a bit for each flag, from the lowest.
func bitSet(flags ...bool) (bits int) {
	for i, set := range flags {
		bits |= flag(set) << i
	}
	return bits
}

// present has a bit for each buffer that is not None.
func present(buffers ...driver.Buffer) (bits int) {
	for i, buffer := range buffers {
		bits |= flag(buffer != driver.None) << i
	}
	return bits
}
