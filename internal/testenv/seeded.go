package testenv

import (
	"flag"
	"testing"
)

// RunSeeded runs a package's tests with a fixed seed for rapid. The flag -rapid.seed=0 asks for new cases.
func RunSeeded(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

// Sampled thins out a sweep that repeats itself, or repeats the conformance cases: it reports whether to take the
// ith turn. That is each of them, but under -short one in sixteen. WebAssembly runs Go five to fifteen times slower.
func Sampled(i int) bool { return !testing.Short() || i%16 == 0 }
