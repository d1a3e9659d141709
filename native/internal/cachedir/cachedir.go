// Package cachedir says where pir keeps what it can fetch or compile again.
package cachedir

import (
	"fmt"
	"os"
	"path/filepath"
)

// Of returns a path inside PIR_CACHE, or else inside pir in the user's cache folder. It makes no folder.
func Of(names ...string) (string, error) {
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
