package cpu

import (
	"math"
	"slices"
	"sync"

	"github.com/pir/pir/core/internal/kernel"
	"github.com/pir/pir/core/internal/memory"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// The bits of the smallest normal float32, and of infinity. Packing with no scale leaves all between them as they are.
const smallestNormalBits, infinityBits = 0x00800000, 0x7f800000

// A packedWeight is the CPU's form of a weight.
type packedWeight struct {
	floats []float32
	scan   sync.Once
	// flushed says that the weight has elements so small that some or all of their bits are lost here.
	flushed bool
}

// An unpacker recovers a weight from a packing that holds each of its elements. It implements [driver.Unpacker].
type unpacker struct {
	packing
	form    *packedWeight
	weight  driver.Weight
	scale   []float32
	threads int
}

// reversible reports whether Unpack can work.
func (u *unpacker) reversible() bool {
	// Levels would not survive being divided by their scale, and take little room.
	return u.weight.Stored().DType() != tensor.Int8 && u.holds == u.weight.Len() && u.holds < infinityBits-smallestNormalBits &&
		!slices.ContainsFunc(u.scale, func(s float32) bool { return magnitudeBits(s) >= infinityBits })
}

// Lossless implements [driver.Unpacker].
func (u *unpacker) Lossless() bool {
	if u.scale != nil {
		return false
	}
	least := uint32(smallestNormalBits)
	if u.splitting != nil {
		least = math.Float32bits(kernel.LeastSplit)
	}
	tiny := func(x float32) bool { return magnitudeBits(x)-1 < least-1 }
	u.form.scan.Do(func() { u.form.flushed = slices.ContainsFunc(floatsOf(u.weight), tiny) })
	return !u.form.flushed
}

func magnitudeBits(x float32) uint32 { return math.Float32bits(x) &^ (1 << 31) }

// Unpack implements [driver.Unpacker]. No layout needs an inverse of its own: packing the elements' indices shows
// where each went, and packing ones shows what it was multiplied by.
func (u *unpacker) Unpack() *tensor.Tensor {
	weights := memory.Make[float32](u.holds)
	for i := range weights {
		weights[i] = math.Float32frombits(smallestNormalBits + uint32(i))
	}
	indices := u.run(u.threads, memory.Make[float32](u.size), weights, nil)
	var scales []float32
	if u.scale != nil {
		for i := range weights {
			weights[i] = 1
		}
		scales = u.run(u.threads, memory.Make[float32](u.size), weights, u.scale)
	}
	packed := u.form.floats
	if u.splitting != nil {
		packed = u.splitting.join(packed)
	}
	for at, index := range indices {
		if index == 0 { // padding
			continue
		}
		value := packed[at]
		if scales != nil {
			value = unscaled(value, scales[at])
		}
		weights[math.Float32bits(index)-smallestNormalBits] = value
	}
	return tensor.Vector(weights...)
}

// unscaled returns a weight that gives the product again when it is multiplied by the scale.
func unscaled(product, scale float32) float32 {
	if scale == 0 {
		return product
	}
	weight := product / scale
	if float32(weight*scale) != product { // just below a power of two, where floats lie twice as close
		return math.Nextafter32(weight, 2*weight)
	}
	return weight
}
