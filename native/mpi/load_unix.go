//go:build !nompi && (linux || darwin) && (amd64 || arm64)

package mpi

import (
	"cmp"
	"fmt"
	"os"
	"runtime"
	"syscall"
	"unsafe"

	"github.com/ebitengine/purego"
)

// openLibrary loads Open MPI, globally since its plug-ins look for its symbols.
func openLibrary() (lookUp func(name string) (uintptr, error), err error) {
	names, advice := []string{"libmpi.so.40", "libmpi.so.80"}, "on Debian: apt install openmpi-bin"
	if runtime.GOOS == "darwin" {
		names, advice = nil, "brew install open-mpi"
		for _, folder := range []string{"", "/opt/homebrew/lib/", "/usr/local/lib/"} {
			names = append(names, folder+"libmpi.40.dylib", folder+"libmpi.80.dylib")
		}
	}
	if chosen := os.Getenv("PIR_MPI"); chosen != "" {
		names = []string{chosen}
	}
	for _, name := range names {
		var handle uintptr
		var failure error
		if keepingSignals(func() { handle, failure = purego.Dlopen(name, purego.RTLD_NOW|purego.RTLD_GLOBAL) }); failure == nil {
			return func(name string) (uintptr, error) { return purego.Dlsym(handle, name) }, nil
		}
		err = cmp.Or(err, failure)
	}
	return nil, fmt.Errorf("cannot load Open MPI (%w): install it (%s), or set PIR_MPI to its library", err, advice)
}

//go:uintptrescapes
func invoke(function uintptr, args ...uintptr) { purego.SyscallN(function, args...) }

// keepingSignals undoes what do does to the handlers by which Go turns a fault into a panic, and hears an interrupt.
// Some of the network libraries that Open MPI loads, such as UCX and PSM, set their own.
func keepingSignals(do func()) {
	sigaction, err := purego.Dlsym(purego.RTLD_DEFAULT, "sigaction")
	if err == nil {
		for _, signal := range []syscall.Signal{syscall.SIGSEGV, syscall.SIGBUS, syscall.SIGFPE, syscall.SIGILL, syscall.SIGABRT, syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM} {
			saved := new([32]uint64) // room for any struct sigaction
			invoke(sigaction, uintptr(signal), 0, uintptr(unsafe.Pointer(saved)))
			defer func() { invoke(sigaction, uintptr(signal), uintptr(unsafe.Pointer(saved)), 0) }()
		}
	}
	do()
}
