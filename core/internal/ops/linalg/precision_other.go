//go:build !wasm

package linalg

// single and double hold real matrices.
type (
	single = float32
	double = float64
)
