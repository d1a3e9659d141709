package memory

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"runtime/metrics"
	"sync"
	"sync/atomic"
	"unsafe"
)

// ErrExhausted is the error for memory that the process cannot have. Go cannot recover from asking for such memory,
// so whatever a model decides the size of is cleared here first.
var ErrExhausted = errors.New("out of memory")

const (
	// checkEvery is how many bytes may be asked for between two looks at the heap.
	checkEvery = 32 << 20
	// spare is kept free for what is allocated between two looks, and because the heap grows in large steps.
	spare = 128 << 20
	// freeFactor is how many times a block's size must be free in a heap that cannot grow.
	freeFactor = 4
)

var (
	unchecked atomic.Int64
	// checking keeps two callers from counting on the same free memory.
	checking sync.Mutex
	ceiling  = sync.OnceValue(installed)
)

// Allocate returns zeros that are aligned for every element type.
func Allocate(size int) (block []byte, err error) {
	err = grant(size, func() {
		words := make([]uint64, (size+7)/8)
		block = unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(words))), size)
	})
	return block, err
}

// MustAllocate is like [Allocate] for callers that return no error. It panics with the error, and whoever recovers
// hands that on.
func MustAllocate(size int) []byte {
	block, err := Allocate(size)
	if err != nil {
		panic(err)
	}
	return block
}

// Check tells whether the caller may go on to allocate about size bytes by itself.
func Check(size int) error { return grant(size, func() {}) }

// Need is like [Check] for count things of size bytes each, and panics as [MustAllocate] does.
func Need(count, size int) {
	if err := Check(min(count, math.MaxInt/size) * size); err != nil {
		panic(err)
	}
}

// Make is the built-in make for a length that a model decides. It panics as [MustAllocate] does.
func Make[T any](length int) []T {
	Need(length, int(unsafe.Sizeof(*new(T))))
	return make([]T, length)
}

// Exhausted returns the value of a recovered panic if it is an [ErrExhausted], or else nil.
func Exhausted(cause any) error {
	if err, ok := cause.(error); ok && errors.Is(err, ErrExhausted) {
		return err
	}
	return nil
}

func grant(size int, use func()) error {
	if size < 0 || size >= checkEvery || unchecked.Add(int64(size)) >= checkEvery {
		checking.Lock()
		defer checking.Unlock()
		if size < 0 || size > ceiling() || !fits(size) {
			return fmt.Errorf("%w: the process cannot have another %d MiB", ErrExhausted, (uint(size)-1)>>20+1)
		}
		unchecked.Store(0)
	}
	use()
	return nil
}

// fits collects the garbage before it says no.
func fits(size int) bool {
	belowCeiling := func() bool { return heapBytes("objects")+size <= ceiling()-min(spare, ceiling()/8) }
	canGrow := canMap(size + spare)
	if canGrow && belowCeiling() {
		return true
	}
	runtime.GC()
	// A heap that cannot grow must use its free memory, which Go never unmaps. That may be in pieces, so it is
	// counted on only now that no garbage lies between them, and only if there is several times as much as is needed.
	return belowCeiling() && (canGrow || size <= (heapBytes("free")+heapBytes("released")-2*checkEvery)/freeFactor)
}

// heapBytes returns the size of one class of the heap's memory. Unlike runtime.ReadMemStats it stops no goroutine.
func heapBytes(class string) int {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/" + class + ":bytes"}}
	metrics.Read(sample)
	return int(sample[0].Value.Uint64())
}
