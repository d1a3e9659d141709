package main

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestGeneratedFilesAreCurrent(t *testing.T) {
	files, err := generate()
	require.NoError(t, err)
	paths, err := filepath.Glob(filepath.Join(kernelFolder, prefix+"*"))
	require.NoError(t, err)
	assert.Len(t, paths, len(files), "run go generate ./core/internal/kernel")
	for _, path := range paths {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
		assert.True(t, bytes.Equal(files[filepath.Base(path)], text), "%s is stale: run go generate ./core/internal/kernel", path)
	}
}
