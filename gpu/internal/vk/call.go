// Package vk is the part of Vulkan that compute shaders need, loaded at run time without cgo.
// Nothing in it is safe for concurrent use.
package vk

import (
	"errors"
	"fmt"
	"runtime"
	"sync"
	"unsafe"
)

// handle is any Vulkan object. All are 64 bits wide on the systems that have a loader.
type handle = uintptr

var loader = sync.OnceValues(openLoader)

func advice() string {
	switch runtime.GOOS {
	case "darwin":
		return "install MoltenVK and the Vulkan loader (brew install molten-vk vulkan-loader)"
	case "windows":
		return "install your GPU's driver"
	}
	return "install the Vulkan loader and your GPU's driver (on Debian: libvulkan1 and mesa-vulkan-drivers)"
}

// result is a VkResult other than success.
type result int32

// The failures that callers tell apart.
const (
	ErrOutOfMemory result = -2
	ErrLost        result = -4
)

const (
	timedOut           result = 2
	noLayer            result = -6
	incompatibleDriver result = -9
)

var resultTexts = map[result]string{
	-1: "out of host memory", ErrOutOfMemory: "out of GPU memory", -3: "initialization failed", ErrLost: "the GPU was lost",
	-5: "memory cannot be mapped", -10: "too many objects",
	noLayer:            "the validation layer is not installed (on Debian: vulkan-validationlayers)",
	incompatibleDriver: "no Vulkan driver was found: " + advice(),
}

func (r result) Error() string {
	if text, known := resultTexts[r]; known {
		return text
	}
	return fmt.Sprintf("Vulkan result %d", int32(r))
}

// api calls the functions of an instance by name.
type api struct {
	lookUp    uintptr
	instance  handle
	functions map[string]uintptr
}

func (a *api) function(name string) uintptr {
	if a.functions[name] == 0 {
		a.functions[name] = invoke(a.lookUp, a.instance, uintptr(unsafe.Pointer(cString(name))))
	}
	return a.functions[name]
}

// do calls a function that cannot fail. Each argument is a handle, an int or an unsafe.Pointer.
func (a *api) do(name string, args ...any) uintptr {
	var pinner runtime.Pinner
	defer pinner.Unpin()
	words := make([]uintptr, len(args))
	for i, arg := range args {
		switch arg := arg.(type) {
		case handle:
			words[i] = arg
		case int:
			words[i] = uintptr(arg)
		case unsafe.Pointer:
			pinner.Pin(arg)
			words[i] = uintptr(arg)
		default:
			panic(fmt.Sprintf("vk: argument %d of %s is a %T", i, name, arg))
		}
	}
	return invoke(a.function(name), words...)
}

// try calls a function that returns a VkResult.
func (a *api) try(name string, args ...any) error {
	if a.function(name) == 0 {
		return errors.New("the Vulkan loader lacks " + name)
	}
	if r := result(a.do(name, args...)); r != 0 {
		return fmt.Errorf("%s: %w", name, r)
	}
	return nil
}

func ref[T any](p *T) unsafe.Pointer { return unsafe.Pointer(p) }

func cString(s string) *byte { return &append([]byte(s), 0)[0] }

func goString(p *byte) string {
	length := 0
	for *(*byte)(unsafe.Add(unsafe.Pointer(p), length)) != 0 {
		length++
	}
	return string(unsafe.Slice(p, length))
}
