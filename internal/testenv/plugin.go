package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// BuildPlugin compiles the main package in a folder as a plug-in, and returns the module.
func BuildPlugin(tb testing.TB, dir string) []byte {
	path := filepath.Join(tb.TempDir(), "plugin.wasm")
	build := exec.CommandContext(tb.Context(), "go", "build", "-buildmode=c-shared", "-buildvcs=false", "-ldflags=-s -w", "-o", path, dir)
	build.Env = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm")
	output, err := build.CombinedOutput()
	require.NoError(tb, err, "%s", output)
	module, err := os.ReadFile(path)
	require.NoError(tb, err)
	return module
}
