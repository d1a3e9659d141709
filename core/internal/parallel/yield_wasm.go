package parallel

import (
	"runtime"
	"time"
)

// timeSlice is how long work may keep WebAssembly's one thread.
const timeSlice = time.Millisecond

var sliceStart time.Time

// yield stands in for preemption, which WebAssembly lacks. Reading the clock is a call to the host on every
// runtime: there a Go host can collect its garbage, and end a guest whose time is up.
// Rescheduling lets the guest's own timers fire.
func yield() {
	if time.Since(sliceStart) > timeSlice {
		runtime.Gosched()
		sliceStart = time.Now()
	}
}
