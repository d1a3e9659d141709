//go:build vulkan

package shader

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestNoArrayHasASpecializedLength(t *testing.T) {
	paths, err := filepath.Glob("spirv/*.spv")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	array := regexp.MustCompile(`OpTypeArray %\w+ (%\w+)`)
	for _, path := range paths {
		text, err := exec.CommandContext(t.Context(), "spirv-dis", path).Output()
		require.NoError(t, err)
		for _, match := range array.FindAllStringSubmatch(string(text), -1) {
			require.False(t, strings.Contains(string(text), match[1]+" = OpSpecConstant"), path)
		}
	}
}

func TestBinariesAreCurrentAndValid(t *testing.T) {
	dir := t.TempDir()
	output, err := exec.CommandContext(t.Context(), "./compile.sh", dir).CombinedOutput()
	require.NoError(t, err, "%s", output)
	committed, err := binaries.ReadDir("spirv")
	require.NoError(t, err)
	compiled, err := os.ReadDir(dir)
	require.NoError(t, err)
	require.Len(t, committed, len(compiled))
	for _, file := range compiled {
		want, err := os.ReadFile(filepath.Join(dir, file.Name()))
		require.NoError(t, err)
		got, err := Kernel{Shader: strings.TrimSuffix(file.Name(), ".spv")}.Code()
		require.NoError(t, err)
		require.True(t, bytes.Equal(want, got), "%s is stale: run go generate ./gpu/...", file.Name())
	}
}
