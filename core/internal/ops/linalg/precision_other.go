//go:build !wasm

package linalg

// single and double hold real matrices, in the factorizations that the browser computes in complex128.
type (
	single = float32
	double = float64
)
