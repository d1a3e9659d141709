package cpu

import (
	"unsafe"

	"github.com/pir/pir/core/internal/kernel"
	"github.com/pir/pir/internal/driver"
)

// elements views memory as a slice of T.
func elements[T any](memory []byte) []T { return kernel.Elements[T](memory) }

// buffer returns the elements of one of a frame's buffers, or nil for None.
func buffer[T any](frame *driver.Frame, name driver.Buffer) []T {
	if name == driver.None {
		return nil
	}
	return elements[T](frame.Memory[name])
}

func sizeOf[T any]() int {
	var zero T
	return int(unsafe.Sizeof(zero))
}
