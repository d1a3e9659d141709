package kernel

import (
	"testing"
	"unsafe"

	"github.com/pir/pir/core/internal/memory/guardpage"
	"github.com/pir/pir/core/tensor"
)

// guarded returns a copy of values beside a page that may not be touched.
func guarded(t *testing.T, values []float32) []float32 {
	block, free := guardpage.Copy(tensor.Vector(values...).Bytes())
	t.Cleanup(free)
	return unsafe.Slice((*float32)(unsafe.Pointer(unsafe.SliceData(block))), len(values))
}
