package shader

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
)

// Digest tells these shaders and candidate tiles from those of another version.
func Digest() string {
	hash := sha256.New()
	paths, _ := fs.Glob(binaries, "spirv/*") // the pattern is sound, and what it finds can be read
	for _, path := range paths {
		code, _ := binaries.ReadFile(path)
		hash.Write(code)
	}
	hash.Write(fmt.Appendf(nil, "%#v", Candidates))
	return fmt.Sprintf("%x", hash.Sum(nil))
}
