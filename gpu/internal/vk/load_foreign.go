//go:build !nogpu && (linux || darwin || windows) && (amd64 || arm64)

package vk

import "github.com/ebitengine/purego"

//go:uintptrescapes
func invoke(function uintptr, args ...uintptr) uintptr {
	result, _, _ := purego.SyscallN(function, args...)
	return result
}

func newCallback(function any) uintptr { return purego.NewCallback(function) }
