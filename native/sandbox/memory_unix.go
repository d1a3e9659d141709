//go:build unix

package sandbox

import (
	"context"

	"github.com/tetratelabs/wazero/experimental"
	"golang.org/x/sys/unix"
)

// withMappedMemory gives a guest address space of its own. Its memory then grows without a copy, which would
// stall the host, and goes back to the system on release.
func withMappedMemory(ctx context.Context, limit int64) (_ context.Context, release func()) {
	space, err := unix.Mmap(-1, 0, int(limit), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return ctx, func() {} // Go's heap serves too
	}
	allocate := func(_, _ uint64) experimental.LinearMemory { return mappedMemory(space) }
	return experimental.WithMemoryAllocator(ctx, experimental.MemoryAllocatorFunc(allocate)), func() { _ = unix.Munmap(space) }
}

type mappedMemory []byte

func (m mappedMemory) Reallocate(size uint64) []byte { return m[:size] }

func (mappedMemory) Free() {}
