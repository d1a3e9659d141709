package memory

import (
	"math"

	"golang.org/x/sys/unix"
)

func installed() int {
	size, err := unix.SysctlUint64("hw.memsize")
	if err != nil {
		return math.MaxInt
	}
	return int(size)
}

// canMap has nothing to ask: macOS promises any amount.
func canMap(int) bool { return true }
