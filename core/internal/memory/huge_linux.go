package memory

import "syscall"

const hugePage = 2 << 20

// adviseHuge gives a hint, which a kernel without transparent huge pages refuses harmlessly.
func adviseHuge(block []byte) { _ = syscall.Madvise(block, syscall.MADV_HUGEPAGE) }
