//go:build !wasm

package signal

// single is what float32 and narrower signals are transformed in.
type single = float32
