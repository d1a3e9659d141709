package kernel

import (
	"sync"
	"syscall"
)

// matricesPermitted asks Linux to save AMX's registers for this process. Without that, their first use is a fault.
var matricesPermitted = sync.OnceValue(func() bool {
	const requestPermission, tileData = 0x1023, 18 // ARCH_REQ_XCOMP_PERM and XFEATURE_XTILEDATA
	_, _, failure := syscall.RawSyscall(syscall.SYS_ARCH_PRCTL, requestPermission, tileData, 0)
	return failure == 0
})
