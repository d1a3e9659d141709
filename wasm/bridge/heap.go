//go:build js

package main

import (
	"runtime"
	"runtime/debug"
	"syscall/js"
)

// firstHeap is the size of the heap at its first collection. Go's own choice is usualFirstHeap.
const firstHeap, usualFirstHeap = 64 << 20, 4 << 20

// delayFirstCollection spares a small model the collector, which would take a quarter of the time to open it:
// WebAssembly is at its slowest when it has just started.
func delayFirstCollection() {
	usual := debug.SetGCPercent(100 * firstHeap / usualFirstHeap)
	runtime.AddCleanup(new(*byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
}

// releaseLarge has the garbage collected once the current call is over, if these arrays are large.
// Until a collection finds that Go is done with an array, JavaScript cannot free it.
func releaseLarge(arrays map[string]js.Value) {
	size := 0
	for _, array := range arrays {
		size += array.Length()
	}
	if size > firstHeap {
		go runtime.GC()
	}
}
