//go:build !nogpu && (linux || darwin) && (amd64 || arm64)

package vk

import (
	"fmt"
	"runtime"

	"github.com/ebitengine/purego"
)

// openLoader returns the address of vkGetInstanceProcAddr.
func openLoader() (uintptr, error) {
	names := []string{"libvulkan.so.1"}
	if runtime.GOOS == "darwin" {
		names = []string{
			"libvulkan.1.dylib", "/usr/local/lib/libvulkan.1.dylib", "/opt/homebrew/lib/libvulkan.1.dylib",
			"libMoltenVK.dylib", "/usr/local/lib/libMoltenVK.dylib", "/opt/homebrew/lib/libMoltenVK.dylib", // which works without a loader
		}
	}
	for _, name := range names {
		if library, err := purego.Dlopen(name, purego.RTLD_NOW); err == nil {
			return purego.Dlsym(library, "vkGetInstanceProcAddr")
		}
	}
	return 0, fmt.Errorf("cannot load %s: %s", names[0], advice())
}
