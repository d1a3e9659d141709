package main

import (
	"os"
	"runtime/debug"
)

// gcPercent is below Go's 100 because the heap is mostly weights, which hold no pointers: collecting often
// costs little, and waiting for the heap to double costs a second model's worth of memory.
const gcPercent = 25

// ballast keeps a small heap from being collected after every megabyte. It is never touched, so it takes no memory.
var ballast []byte //nolint:unused // only the collector reads it

// paceCollector suits the garbage collector to models, unless the user has set its pace.
func paceCollector() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
		ballast = make([]byte, 12<<20)
	}
}
