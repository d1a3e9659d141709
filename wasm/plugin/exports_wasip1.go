package plugin

import (
	"slices"
	"unsafe"

	"github.com/pir/pir/internal/pluginabi"
)

// An instance serves one call at a time. The host reads and writes the two messages between calls.
var request, reply []byte

//go:wasmexport pir_abi_version
func abiVersion() uint32 { return pluginabi.Version }

//go:wasmexport pir_reserve
func reserve(size uint32) uint32 {
	request = slices.Grow(request[:0], int(size))[:size]
	return address(request)
}

//go:wasmexport pir_call
func call(size uint32) uint64 {
	reply = nil // so that its memory can hold the next
	reply = guest.Serve(request[:size])
	return uint64(address(reply))<<32 | uint64(len(reply))
}

func address(data []byte) uint32 { return uint32(uintptr(unsafe.Pointer(unsafe.SliceData(data)))) }
