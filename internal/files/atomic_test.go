package files_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/internal/files"
)

func writing(path, text string, failure error) files.Output {
	return files.Output{Path: path, Write: func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return errors.Join(err, failure)
	}}
}

func TestAFailureChangesNoFile(t *testing.T) {
	dir := t.TempDir()
	first, second := filepath.Join(dir, "first"), filepath.Join(dir, "second")
	require.NoError(t, files.WriteAtomic(writing(first, "old", nil)))
	err := files.WriteAtomic(writing(first, "new", nil), writing(second, "half", errors.New("out of paper")))
	require.EqualError(t, err, "cannot write "+second+": out of paper")

	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	require.Len(t, left, 1)
	text, err := os.ReadFile(first)
	require.NoError(t, err)
	require.Equal(t, "old", string(text))
}

func TestAPrivateFileStaysPrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no such modes")
	}
	path := filepath.Join(t.TempDir(), "weights")
	require.NoError(t, os.WriteFile(path, nil, 0o600))
	require.NoError(t, files.WriteAtomic(writing(path, "new", nil)))
	info, err := os.Stat(path)
	require.NoError(t, err)
	require.Equal(t, os.FileMode(0o600), info.Mode().Perm())
}
