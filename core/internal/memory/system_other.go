//go:build !linux && !darwin && !windows

package memory

import (
	"math"
	"runtime"
)

func installed() int {
	if runtime.GOARCH == "wasm" {
		return 4 << 30 // all that 32 bits address
	}
	return math.MaxInt
}

func canMap(int) bool { return true }
