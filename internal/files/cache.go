package files

import (
	"fmt"
	"os"
	"path/filepath"
)

// InCache returns a path for what pir can fetch or compile again: inside PIR_CACHE, or else inside pir in the
// user's cache folder. It makes no folder.
func InCache(names ...string) (string, error) {
	root := os.Getenv("PIR_CACHE")
	if root == "" {
		user, err := os.UserCacheDir()
		if err != nil {
			return "", fmt.Errorf("set PIR_CACHE to a folder for the cache: %w", err)
		}
		root = filepath.Join(user, "pir")
	}
	return filepath.Join(root, filepath.Join(names...)), nil
}
