package wasmhost

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tetratelabs/wazero"
)

// seven exports f, which returns 7.
const seven = "\x00asm\x01\x00\x00\x00" + "\x01\x05\x01\x60\x00\x01\x7f" + "\x03\x02\x01\x00" + "\x07\x05\x01\x01f\x00\x00" + "\x0a\x06\x01\x04\x00\x41\x07\x0b"

func runSeven(t *testing.T, dir string) {
	ctx := t.Context()
	cache, err := WithCache(ctx, dir, []byte(seven), func(cache wazero.CompilationCache) error {
		runtime := wazero.NewRuntimeWithConfig(ctx, Capped(pageSize).WithCompilationCache(cache))
		defer func() { require.NoError(t, runtime.Close(ctx)) }()
		module, err := runtime.Instantiate(ctx, []byte(seven))
		if err != nil {
			return err
		}
		got, err := module.ExportedFunction("f").Call(ctx)
		require.Equal(t, []uint64{7}, got)
		return err
	})
	require.NoError(t, err)
	require.NoError(t, cache.Close(ctx))
}

func TestDamagedCodeIsCompiledAgain(t *testing.T) {
	dir := t.TempDir()
	runSeven(t, dir)
	paths, err := filepath.Glob(filepath.Join(dir, "*", "*", "*"))
	require.NoError(t, err)
	require.Len(t, paths, 2)
	entry := paths[0]
	sound, err := os.ReadFile(entry)
	require.NoError(t, err)

	first, err := os.Stat(entry)
	require.NoError(t, err)
	runSeven(t, dir)
	second, err := os.Stat(entry)
	require.NoError(t, err)
	require.Equal(t, first.ModTime(), second.ModTime(), "sound code is kept")

	damages := [][]byte{nil, sound[:len(sound)/2]}
	for at := 0; at < len(sound); at += 4 {
		flipped := slices.Clone(sound)
		flipped[at] ^= 0x55
		damages = append(damages, flipped)
	}
	for _, damaged := range damages {
		require.NoError(t, os.WriteFile(entry, damaged, 0o600))
		runSeven(t, dir)
		rebuilt, err := os.ReadFile(entry)
		require.NoError(t, err)
		require.Equal(t, sound, rebuilt)
	}
}

func TestACacheThatCannotBeUsedIsDoneWithout(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(file, nil, 0o600))
	runSeven(t, file)
	runSeven(t, "")
}
