package exec

import (
	"slices"
	"unsafe"

	"github.com/pir/pir/core/internal/memory"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// slab is the memory of a value that outlives its plan. It serves another value once nothing refers to it.
type slab struct {
	memory []byte
	refs   int
	// resident, unless it is nil, holds the value on a device.
	resident *Resident
}

func (s *slab) evict() {
	if s.resident != nil {
		s.resident.Free()
		s.resident = nil
	}
}

// heap is the memory of a run's values.
type heap struct {
	*workspace
	// live holds the slabs in use, by their first byte, which every reshaped view of a tensor shares.
	// Together they have held bytes.
	live map[*byte]*slab
	held int
	// loose is at least the size of the values that are in no slab, and that the garbage collector frees.
	loose int
}

// hugeResult is the size from which a result is worth huge pages, though it is written once: they fault less often.
const hugeResult = 32 << 20

func allocateResult(size int) []byte {
	if size >= hugeResult {
		return memory.Lasting(size)
	}
	return memory.Uncleared(size)
}

// allocate returns memory with anything in it, and one reference to it.
func (h *heap) allocate(size int) []byte {
	if size == 0 {
		return nil
	}
	s := h.takeSlab(sizeClass(size))
	s.refs, h.held = 1, h.held+len(s.memory)
	h.live[&s.memory[0]] = s
	return s.memory[:size:size]
}

func (h *heap) takeSlab(size int) *slab {
	if free := h.free[size]; len(free) > 0 {
		s := free[len(free)-1]
		h.free[size], h.spare = slices.Delete(free, len(free)-1, len(free)), h.spare-size
		return s
	}
	if h.spare > h.held+size { // values that grow leave a trail of slabs that are too small
		h.dropFree()
	}
	return &slab{memory: allocateResult(size)}
}

func (h *heap) dropFree() { h.free, h.spare = nil, 0 }

func (h *heap) slabOf(memory []byte) *slab { return h.live[unsafe.SliceData(memory)] }

func (h *heap) retain(memory []byte) {
	if s := h.slabOf(memory); s != nil {
		s.refs++
	}
}

func (h *heap) release(memory []byte) {
	if s := h.slabOf(memory); s != nil {
		if s.refs--; s.refs == 0 {
			h.recycle(s)
		}
	}
}

func (h *heap) recycle(s *slab) {
	h.forget(s)
	if h.free == nil {
		h.free = map[int][]*slab{}
	}
	size := len(s.memory)
	h.free[size], h.spare = append(h.free[size], s), h.spare+size
}

func (h *heap) forget(s *slab) {
	s.evict()
	delete(h.live, &s.memory[0])
	h.held -= len(s.memory)
}

// escape leaves a tensor's slab to the garbage collector, since its references can no longer be counted.
func (h *heap) escape(memory []byte) {
	if s := h.slabOf(memory); s != nil {
		h.forget(s)
		h.loose += len(s.memory)
	}
}

// adoptResult accounts for a tensor that a host kernel gave: a source, a part of one, or memory of its own.
func (h *heap) adoptResult(result []byte, sources [][]byte) {
	if h.slabOf(result) != nil {
		return
	}
	for _, source := range sources {
		if within(result, source) {
			h.escape(source)
			return
		}
	}
	h.loose += len(result)
}

func within(part, whole []byte) bool {
	return uintptr(unsafe.Pointer(unsafe.SliceData(part)))-uintptr(unsafe.Pointer(unsafe.SliceData(whole))) < uintptr(len(whole))
}

// eachMemory visits the memory of each tensor in a value.
func eachMemory(d op.Datum, visit func([]byte)) {
	one := func(t *tensor.Tensor) {
		if t != nil && len(t.Bytes()) > 0 {
			visit(t.Bytes())
		}
	}
	one(d.Tensor)
	for _, t := range d.List {
		one(t)
	}
}
