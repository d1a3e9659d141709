package gpu_test

import (
	"os"
	"testing"
)

// TestMain gives the examples a cache that cannot be written, so that they neither time tiles nor touch the user's.
func TestMain(m *testing.M) {
	if err := os.Setenv("PIR_CACHE", os.DevNull); err != nil {
		panic(err)
	}
	m.Run()
}
