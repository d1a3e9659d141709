//go:build !nogpu && (amd64 || arm64)

package vk

import (
	"fmt"

	"golang.org/x/sys/windows"
)

// openLoader returns the address of vkGetInstanceProcAddr.
func openLoader() (uintptr, error) {
	entry := windows.NewLazySystemDLL("vulkan-1.dll").NewProc("vkGetInstanceProcAddr")
	if entry.Find() != nil {
		return 0, fmt.Errorf("cannot load vulkan-1.dll: %s", advice())
	}
	return entry.Addr(), nil
}
