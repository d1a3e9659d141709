//go:build !wasm

package parallel

// yield has nothing to do where the runtime preempts goroutines.
func yield() {}
