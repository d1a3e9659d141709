package kernel

import (
	"os"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// guarded returns a copy of values that ends where a page begins that may not be touched.
func guarded(t *testing.T, values []float32) []float32 {
	t.Helper()
	page, size := os.Getpagesize(), 4*len(values)
	end := (size/page + 1) * page
	memory, err := unix.Mmap(-1, 0, end+page, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, unix.Munmap(memory)) })
	require.NoError(t, unix.Mprotect(memory[end:], unix.PROT_NONE))
	floats := unsafe.Slice((*float32)(unsafe.Pointer(&memory[end-size])), len(values))
	copy(floats, values)
	return floats
}
