package weights

import (
	"runtime"
	"sync"
	"sync/atomic"
	"unsafe"
	"weak"

	"github.com/pir/pir/core/tensor"
)

// Set is the weights of one session. It is safe for concurrent use once all are added.
type Set struct {
	store *Store
	// borrowed holds the blocks of memory that the model's owner can reach. No other session may come to rely on them.
	borrowed map[uintptr]bool
	// pinned maps each tensor that steps and host kernels read as it is to its Weight.
	pinned sync.Map
	// released counts the bytes of the originals that were let go since the last collection.
	released atomic.Int64
}

// NewSet starts the set of a session whose model has these parameters.
func (s *Store) NewSet(parameters map[string]*tensor.Tensor) *Set {
	s.sweep()
	set := &Set{store: s, borrowed: map[uintptr]bool{}}
	for _, t := range parameters {
		if t != nil {
			set.borrowed[blockOf(t)] = true
		}
	}
	return set
}

// blockOf returns where a tensor's block of memory ends, which is the same for its views.
func blockOf(t *tensor.Tensor) uintptr {
	return uintptr(unsafe.Pointer(unsafe.SliceData(t.Bytes()))) + uintptr(cap(t.Bytes()))
}

// Add takes in a constant, which must not change while the session lives. Unless it is [Releasable], it is pinned.
func (s *Set) Add(t *tensor.Tensor) Weight {
	if w, added := s.Find(t); added {
		return w
	}
	h := &holding{set: s, stored: t.DType(), shape: t.Shape(), original: t}
	w := Weight{h, h.stored}
	switch {
	case !Releasable(t):
		w.Pin()
	case !s.borrowed[blockOf(t)]:
		h.original = s.store.share(h.identity(), t)
	}
	return w
}

// Find returns the weight whose pinned tensor is t, if there is one. A nil set has none.
func (s *Set) Find(t *tensor.Tensor) (Weight, bool) {
	if s == nil {
		return Weight{}, false
	}
	value, _ := s.pinned.Load(t)
	w, found := value.(Weight)
	return w, found
}

// EachPinned visits the tensors that are read as they are.
func (s *Set) EachPinned(visit func(*tensor.Tensor)) {
	for key := range s.pinned.Range {
		t, _ := key.(*tensor.Tensor)
		visit(t)
	}
}

// collectEvery is how many bytes of originals a session lets go between two collections.
const collectEvery = 64 << 20

// reclaim lets the next packed forms take the memory of released originals. Left to its own pace, the collector
// would wait until the heap held most of the weights twice.
func (s *Set) reclaim(original weak.Pointer[tensor.Tensor], size int) {
	if s.released.Add(int64(size)) < collectEvery {
		return
	}
	s.released.Store(0)
	runtime.GC()
	if original.Value() != nil { // the caller holds the model, so try less often
		s.released.Store(-7 * collectEvery)
	}
}
