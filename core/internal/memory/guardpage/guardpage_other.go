//go:build !linux

package guardpage

import "github.com/pir/pir/core/internal/memory"

// Copy returns a copy of data, and the function that frees it. Only on Linux is it guarded.
func Copy(data []byte) (block []byte, free func()) {
	return append(memory.Aligned(len(data))[:0], data...), func() {}
}
