// Package wasmhost holds what every user of wazero needs: compiled code that is kept between processes,
// and memory that costs the host no more than the guest has touched.
package wasmhost

import (
	"context"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/tetratelabs/wazero"

	"github.com/pir/pir/internal/files"
)

// CacheDir returns the folder of that name in pir's cache, or "" if the user has no cache.
func CacheDir(name string) string {
	dir, _ := files.InCache(name) // without one, a start is only slower
	return dir
}

// WithCache calls compile, which compiles module on a runtime with the cache that it is given, and closes that runtime
// if it fails. The code is kept in dir, unless that is empty. Damaged code is compiled again, and a folder that cannot
// be used is done without, so an error is the module's own. The caller closes the cache after the runtime.
func WithCache(ctx context.Context, dir string, module []byte, compile func(wazero.CompilationCache) error) (wazero.CompilationCache, error) {
	try := func(cache wazero.CompilationCache) (wazero.CompilationCache, error) {
		if err := compile(cache); err != nil {
			_ = cache.Close(ctx) // it holds no code
			return nil, err
		}
		return cache, nil
	}
	if dir != "" {
		// With a folder for each module, only the code that is about to run is checked.
		dir = filepath.Join(dir, fmt.Sprintf("%08x", crc32.ChecksumIEEE(module)))
		if cache, err := wazero.NewCompilationCacheWithDir(dir); err == nil && removeDamaged(dir) == nil {
			if cache, err = try(cache); err == nil || ctx.Err() != nil {
				seal(dir)
				return cache, err
			}
		}
	}
	return try(wazero.NewCompilationCache())
}

// Beside each of wazero's files lies a checksum. Its own leaves out the offsets of the functions, to which it jumps.
const sealExtension = ".crc32"

// entries returns wazero's finished files, which lie in a folder for each of its versions.
func entries(dir string) (paths []string) {
	names, _ := fs.Glob(os.DirFS(dir), "*/*") // the pattern is well formed
	for _, name := range names {
		if path := filepath.Join(dir, name); filepath.Ext(path) == "" {
			paths = append(paths, path)
		}
	}
	return paths
}

func removeDamaged(dir string) error {
	for _, path := range entries(dir) {
		want, _ := os.ReadFile(path + sealExtension) // a missing one matches nothing
		if got, err := checksum(path); err == nil && got == string(want) {
			continue
		}
		for _, damaged := range []string{path, path + sealExtension} {
			if err := os.RemoveAll(damaged); err != nil {
				return err
			}
		}
	}
	return nil
}

// seal gives new entries their checksums. One that it misses is compiled again.
func seal(dir string) {
	for _, path := range entries(dir) {
		if _, err := os.Stat(path + sealExtension); err == nil {
			continue
		}
		if sum, err := checksum(path); err == nil {
			_ = os.WriteFile(path+sealExtension, []byte(sum), 0o600)
		}
	}
}

func checksum(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close() //nolint:errcheck // it was only read
	sum := crc32.NewIEEE()
	_, err = io.Copy(sum, file)
	return fmt.Sprintf("%08x", sum.Sum32()), err
}
