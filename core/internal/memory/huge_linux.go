package memory

import (
	"syscall"
	"unsafe"
)

const hugePage = 2 << 20

// adviseHuge gives a hint for each huge page that a block touches, which a kernel without transparent huge pages
// refuses harmlessly.
func adviseHuge(block []byte) {
	start := uintptr(unsafe.Pointer(unsafe.SliceData(block)))
	first, end := start&^(hugePage-1), (start+uintptr(len(block))+hugePage-1)&^(hugePage-1)
	_, _, _ = syscall.Syscall(syscall.SYS_MADVISE, first, end-first, syscall.MADV_HUGEPAGE)
}
