//go:build unix

package wasmhost

import (
	"context"
	"sync"

	"github.com/tetratelabs/wazero/experimental"
	"golang.org/x/sys/unix"
)

// WithMappedMemory gives each module that is instantiated under the context address space of its own. Its memory then
// grows without a copy, which would stall the host and leave garbage, and goes back to the system when it is closed.
// Call release once none of those modules can run any more.
func WithMappedMemory(ctx context.Context) (_ context.Context, release func()) {
	m := &mapper{}
	return experimental.WithMemoryAllocator(ctx, m), m.release
}

type mapper struct {
	mu     sync.Mutex
	mapped []*mappedMemory
}

func (m *mapper) Allocate(_, limit uint64) experimental.LinearMemory {
	space, err := unix.Mmap(-1, 0, int(limit), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil { // as under ulimit -v
		return &heapMemory{}
	}
	memory := &mappedMemory{space}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.mapped = append(m.mapped, memory)
	return memory
}

func (m *mapper) release() {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, memory := range m.mapped {
		_ = unix.Munmap(memory.space) // it fails only for what is not mapped
		memory.space = nil
	}
	m.mapped = nil
}

type mappedMemory struct{ space []byte }

func (m *mappedMemory) Reallocate(size uint64) []byte { return m.space[:size] }

// Free keeps the addresses valid: a guest can close its own module, and wazero still runs its code afterwards.
func (m *mappedMemory) Free() { _ = unix.Madvise(m.space, unix.MADV_DONTNEED) }

type heapMemory struct{ data []byte }

func (m *heapMemory) Reallocate(size uint64) []byte {
	m.data = append(m.data, make([]byte, int(size)-len(m.data))...)
	return m.data
}

func (*heapMemory) Free() {}
