package modeltest

import (
	"os"
	"path/filepath"
	"testing"
)

// Shared returns the path of one of other people's models or images, which are not part of the repository,
// or with "" that of their folder. That is PIR_MODELS, or else shared/models beside the checkout. Without it the test is skipped.
func Shared(t testing.TB, name string) string {
	t.Helper()
	dir := os.Getenv("PIR_MODELS")
	if dir == "" {
		dir = filepath.Join(checkout(), "..", "shared", "models")
	}
	if _, err := os.Stat(dir); err != nil {
		t.Skip("set PIR_MODELS to a folder of real models:", err)
	}
	return filepath.Join(dir, name)
}

// checkout returns the nearest folder, from the test's upwards, that has a go.mod.
func checkout() string {
	dir, _ := os.Getwd()
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
	}
	return dir
}
