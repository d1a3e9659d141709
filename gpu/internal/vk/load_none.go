//go:build nogpu || !((linux || darwin || windows) && (amd64 || arm64))

package vk

import "errors"

func openLoader() (uintptr, error) {
	return 0, errors.New("this build has no Vulkan support: it needs Linux, macOS or Windows on amd64 or arm64, without the nogpu tag")
}

// Without a loader, nothing reaches these.

func invoke(uintptr, ...uintptr) uintptr { return 0 }

func newCallback(any) uintptr { return 0 }
