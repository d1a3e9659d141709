// Package seeded makes property tests repeatable.
package seeded

import (
	"flag"
	"testing"
)

// Main runs a package's tests with a fixed seed for rapid. The flag -rapid.seed=0 asks for new cases.
func Main(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}
