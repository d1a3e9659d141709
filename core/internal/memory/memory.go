// Package memory allocates the aligned blocks that kernels work on, and refuses those that the process cannot have.
package memory

import (
	"strings"
	"sync"
	"unsafe"
)

// CacheLine is the least alignment of a block, which keeps each vector load within one line.
const CacheLine = 64

// Aligned returns zeros that start on a cache line. It panics as [MustAllocate] does.
func Aligned(size int) []byte { return alignedTo(size, CacheLine) }

// Lasting is like Aligned, for a block that will be used many times. A large one lies in huge pages where the
// system has them, so that streaming through it does not stop every few kilobytes to translate an address.
func Lasting(size int) []byte {
	if hugePage == 0 || size < hugePage {
		return Aligned(size)
	}
	block := alignedTo(size, hugePage)
	adviseHuge(block)
	return block
}

// Uncleared is like [Aligned], but the block holds anything. That spares a pass through one that is about to be overwritten.
func Uncleared(size int) []byte {
	padded := size + CacheLine
	Need(padded, 1)
	var owner strings.Builder // the standard library's one way to get memory that is not cleared
	owner.Grow(padded)
	owner.WriteByte(0)
	return alignedIn(unsafe.Slice(unsafe.StringData(owner.String()), padded), size, CacheLine)
}

func alignedTo(size, alignment int) []byte {
	return alignedIn(MustAllocate(size+alignment-1), size, alignment)
}

func alignedIn(block []byte, size, alignment int) []byte {
	skip := int(-uintptr(unsafe.Pointer(unsafe.SliceData(block))) % uintptr(alignment))
	return block[skip : skip+size : skip+size]
}

// A Store cuts lasting blocks that die together out of larger ones, so that small blocks share huge pages.
// The zero value is ready, and safe for concurrent use.
type Store struct {
	mutex sync.Mutex
	free  []byte
	given int
}

// storeChunk is the size of the blocks that a Store cuts up.
const storeChunk = 2 << 20

// Take returns zeros that start on a cache line.
func (s *Store) Take(size int) []byte {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	padded := (size + CacheLine - 1) &^ (CacheLine - 1)
	if s.given += padded; s.given < hugePage/2 || hugePage == 0 { // a small model is not worth a huge page
		return Aligned(size)
	}
	if padded >= storeChunk/16 {
		return amongHuge(size)
	}
	if len(s.free) < padded {
		s.free = amongHuge(storeChunk)
	}
	block := s.free[:size:size]
	s.free = s.free[padded:]
	return block
}

// amongHuge is like [Lasting], but wastes nothing on alignment: blocks that follow each other share the huge pages at their ends.
func amongHuge(size int) []byte {
	block := Aligned(size)
	adviseHuge(block)
	return block
}
