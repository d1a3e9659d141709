package cpu

import (
	"encoding/binary"
	"math"
	"sync"

	"github.com/pir/pir/core/tensor"
)

// halfConversions serve the casts around each step of a 16-bit model. They give the bits of [tensor.Tensor.As],
// several times as fast, mostly by working on two ordinary numbers at once, in the lanes of a 64-bit word.
var halfConversions = map[[2]tensor.DType]func(out, x []byte){
	{tensor.Float16, tensor.Float32}:  widenFloat16s,
	{tensor.BFloat16, tensor.Float32}: widenBFloat16s,
	{tensor.Float32, tensor.Float16}:  narrowToFloat16s,
	{tensor.Float32, tensor.BFloat16}: narrowToBFloat16s,
}

const (
	// lanes, times a 32-bit number, repeats it in both halves of a word.
	lanes   = 1<<32 | 1
	signBit = 1 << 31
	// quietBit is set in each NaN that a conversion gives.
	quietBit = 1 << 22
	// A float32 has this many more bits of mantissa than a float16, and this much more bias in its exponent.
	float16Shift, float16Rebias = 13, (127 - 15) << 23
	// The bits of the float32 that equal float16's smallest normal number, and the first that is past its range.
	float16Least, float16Past = float16Rebias + 1<<23, float16Rebias + 31<<23
)

var littleEndian = binary.LittleEndian

// spread puts two adjacent 16-bit numbers at the top of a lane each, and joined takes them from the bottoms.
func spread(pair uint32) uint64 { return (uint64(pair)<<16 | uint64(pair)<<32) & (0xffff0000 * lanes) }

func joined(pair uint64) uint32 { return uint32(pair&0xffff | pair>>16&0xffff0000) }

// atLeast has the sign bit of each lane whose magnitude reaches a bound.
func atLeast(magnitudes uint64, bound uint64) uint64 {
	return (magnitudes + (signBit-bound)*lanes) & (signBit * lanes)
}

// rounded shifts each lane right, to the nearest even. Bits of the upper lane enter the top of the lower one.
func rounded(pair uint64, shift uint64) uint64 {
	return (pair + (1<<(shift-1)-1)*lanes + pair>>shift&lanes) >> shift
}

func widenBFloat16s(out, x []byte) {
	for ; len(x) >= 8 && len(out) >= 16; out, x = out[16:], x[8:] {
		littleEndian.PutUint64(out, spread(littleEndian.Uint32(x)))
		littleEndian.PutUint64(out[8:], spread(littleEndian.Uint32(x[4:])))
	}
	for ; len(x) > 0; out, x = out[4:], x[2:] {
		littleEndian.PutUint32(out, uint32(littleEndian.Uint16(x))<<16)
	}
}

func widenFloat16s(out, x []byte) {
	singles, halves := elements[uint32](out), elements[uint16](x)
	singles, table := singles[:len(halves)], float16Values()
	for i, half := range halves {
		singles[i] = table[half]
	}
}

// float16Values holds the bits of each float16 as a float32. A lookup has no branch for zeros to mislead.
var float16Values = sync.OnceValue(func() *[1 << 16]uint32 {
	all := tensor.Must(tensor.Zeros(tensor.Float16, 1<<16))
	for i := range all.Len() {
		littleEndian.PutUint16(all.Bytes()[2*i:], uint16(i))
	}
	return (*[1 << 16]uint32)(elements[uint32](all.As(tensor.Float32).Bytes()))
})

func narrowToFloat16s(out, x []byte) {
	for len(x) > 0 {
		for ; len(x) >= 8 && len(out) >= 4; out, x = out[4:], x[8:] {
			pair := littleEndian.Uint64(x)
			magnitudes := pair &^ (signBit * lanes)
			if atLeast(magnitudes, float16Least)&^atLeast(magnitudes, float16Past) != signBit*lanes {
				break
			}
			littleEndian.PutUint32(out, joined(rounded(magnitudes-float16Rebias*lanes, float16Shift)|(pair^magnitudes)>>16))
		}
		if len(x) > 0 {
			littleEndian.PutUint16(out, narrowToFloat16(littleEndian.Uint32(x)))
			out, x = out[2:], x[4:]
		}
	}
}

func narrowToFloat16(bits uint32) uint16 {
	var half uint32
	switch magnitude := bits &^ signBit; {
	case magnitude < float16Least: // a float32 near 0.5 has the spacing of a subnormal float16, so the sum rounds it
		half = math.Float32bits(math.Float32frombits(magnitude)+0.5) - math.Float32bits(0.5)
	case magnitude <= infinityBits:
		half = uint32(rounded(uint64(min(magnitude, float16Past)-float16Rebias), float16Shift))
	default:
		half = (magnitude | quietBit) >> float16Shift & 0x7fff
	}
	return uint16(half | bits&signBit>>16)
}

func narrowToBFloat16s(out, x []byte) {
	for len(x) > 0 {
		for ; len(x) >= 8 && len(out) >= 4; out, x = out[4:], x[8:] {
			pair := littleEndian.Uint64(x)
			if atLeast(pair&^(signBit*lanes), infinityBits+1) != 0 {
				break
			}
			littleEndian.PutUint32(out, joined(rounded(pair, 16)))
		}
		if len(x) > 0 {
			littleEndian.PutUint16(out, narrowToBFloat16(littleEndian.Uint32(x)))
			out, x = out[2:], x[4:]
		}
	}
}

func narrowToBFloat16(bits uint32) uint16 {
	if bits&^signBit > infinityBits {
		return uint16((bits | quietBit) >> 16)
	}
	return uint16(rounded(uint64(bits), 16))
}
