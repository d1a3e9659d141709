package kernel

import (
	"math"
	"unsafe"
)

// grouped returns how many of n elements the kernels take that meet bytes, and so have no partial vectors.
func (s Set) grouped(n int) int { return n & -(4 * s.Lanes()) }

// Conversion is a cast to or from float32 that has a vector form.
type Conversion int

// The conversions. A float that int32 cannot hold becomes the lowest one, as on x86.
const (
	FromInt8 Conversion = iota
	FromUint8
	FromInt32
	ToInt32
)

// Convert fills dst, whose elements have 4 bytes.
func (s Set) Convert(conversion Conversion, dst, x []byte) {
	count, size := len(dst)/4, pick(conversion < FromInt32, 1, 4)
	done := s.grouped(count)
	(&convertArgs{conversion, dst, x[:count*size], done}).run(s)
	(&convertArgs{conversion, dst[4*done:], x[size*done:], count - done}).portable()
}

type convertArgs struct {
	variant Conversion
	dst, x  []byte
	count   int
}

func (args *convertArgs) portable() {
	dst := Elements[float32](args.dst)[:args.count]
	switch args.variant {
	case FromInt8:
		Cast(dst, Elements[int8](args.x))
	case FromUint8:
		Cast(dst, args.x)
	case FromInt32:
		Cast(dst, Elements[int32](args.x))
	case ToInt32:
		Truncate(Elements[int32](args.dst)[:args.count], Elements[float32](args.x))
	}
}

// Cast converts anything but floats to integers.
func Cast[D, S int8 | uint8 | int32 | int64 | Float](dst []D, x []S) {
	for ; len(dst) >= 4 && len(x) >= 4; dst, x = dst[4:], x[4:] {
		dst[0], dst[1], dst[2], dst[3] = D(x[0]), D(x[1]), D(x[2]), D(x[3])
	}
	for i := range dst {
		dst[i] = D(x[i])
	}
}

// Truncate converts floats. One that does not fit becomes the lowest integer.
func Truncate[D int32 | int64](dst []D, x []float32) {
	lowest := D(-1) << (8*unsafe.Sizeof(dst[0]) - 1)
	bound := math.Float32bits(-float32(lowest))
	for i, v := range x[:len(dst)] {
		dst[i] = pick(math.Float32bits(v)&math.MaxInt32 < bound, D(v), lowest)
	}
}

// Elements views memory as a slice of T.
func Elements[T any](memory []byte) []T {
	var zero T
	if uintptr(len(memory)) < unsafe.Sizeof(zero) {
		return nil
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&memory[0])), uintptr(len(memory))/unsafe.Sizeof(zero))
}
