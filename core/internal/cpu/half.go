package cpu

import (
	"math"

	"github.com/pir/pir/core/tensor"
)

// A conversion converts all the elements of x into out, with the results of [tensor.Tensor.As].
type conversion func(out, x []byte)

// halfConversions serve the casts around each step of a 16-bit model, several times as fast as the general path.
var halfConversions = map[[2]tensor.DType]conversion{
	{tensor.Float16, tensor.Float32}:  onElements(widenFloat16),
	{tensor.BFloat16, tensor.Float32}: onElements(widenBFloat16),
	{tensor.Float32, tensor.Float16}:  onElements(narrowToFloat16),
	{tensor.Float32, tensor.BFloat16}: onElements(narrowToBFloat16),
}

func onElements[Out, X any](convert func(out []Out, x []X)) conversion {
	return func(out, x []byte) { convert(elements[Out](out), elements[X](x)) }
}

const (
	// float16Shift is how many more bits of mantissa a float32 has, and float16Rebias the difference of the exponents' biases.
	float16Shift, float16Rebias = 13, (127 - 15) << 23
	// The bits of float16's smallest normal number and of its infinity.
	float16Normal, float16Infinity = 0x0400, 0x7c00
	// quietBit is set in each NaN that a conversion gives.
	quietBit = 1 << 22
)

func widenFloat16(out []uint32, x []uint16) {
	out = out[:len(x)]
	for i, half := range x {
		magnitude := uint32(half &^ 0x8000)
		bits := magnitude<<float16Shift + float16Rebias
		if magnitude-float16Normal >= float16Infinity-float16Normal {
			switch {
			case magnitude < float16Normal:
				bits = math.Float32bits(float32(magnitude) * 0x1p-24)
			case magnitude == float16Infinity:
				bits = infinityBits
			default:
				bits |= infinityBits | quietBit
			}
		}
		out[i] = bits | uint32(half&0x8000)<<16
	}
}

func narrowToFloat16(out []uint16, x []uint32) {
	const least, past = float16Normal<<float16Shift + float16Rebias, float16Infinity<<float16Shift + float16Rebias
	out = out[:len(x)]
	for i, bits := range x {
		magnitude := bits &^ (1 << 31)
		half := roundedShift(magnitude-float16Rebias, float16Shift)
		if magnitude-least >= past-least {
			switch {
			case magnitude < least: // a float32 near 0.5 has the spacing of a subnormal float16, so the sum rounds it
				half = math.Float32bits(math.Float32frombits(magnitude)+0.5) - math.Float32bits(0.5)
			case magnitude <= infinityBits:
				half = float16Infinity
			default:
				half = (magnitude | quietBit) >> float16Shift & 0x7fff
			}
		}
		out[i] = uint16(half | bits>>16&0x8000)
	}
}

func widenBFloat16(out []uint32, x []uint16) {
	out = out[:len(x)]
	for i, half := range x {
		out[i] = uint32(half) << 16
	}
}

func narrowToBFloat16(out []uint16, x []uint32) {
	out = out[:len(x)]
	for i, bits := range x {
		half := roundedShift(bits, 16)
		if bits&^(1<<31) > infinityBits {
			half = (bits | quietBit) >> 16
		}
		out[i] = uint16(half)
	}
}

// roundedShift shifts right, and rounds to the nearest even.
func roundedShift(bits, shift uint32) uint32 {
	return (bits + 1<<(shift-1) - 1 + bits>>shift&1) >> shift
}
