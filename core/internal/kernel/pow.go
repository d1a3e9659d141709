package kernel

import (
	"math"
	"sync"
)

// A power is 2^(y·log₂x). That product needs some 35 bits for the result to have 24, which vectors of float32 lack,
// so it is found in float64. Tables leave short series, and a power that float32 can hold comes out exact.

const (
	powBits  = 6
	powSteps = 1 << powBits
	// powStep is the distance between the bits of two entries of the table of logarithms.
	powStep = 1 << (23 - powBits)
	// powStart begins the octave that the table covers. It puts 1 in the middle of an entry, where log₂x loses no digit.
	powStart = 0x3f300000 - powStep/2
)

type powTables struct {
	logs   [powSteps]struct{ inverse, log float64 }
	powers [powSteps]uint64
}

var powTable = sync.OnceValue(func() *powTables {
	t := new(powTables)
	for i := range uint32(powSteps) {
		middle := float64(math.Float32frombits(powStart + i*powStep + powStep/2))
		t.logs[i].inverse, t.logs[i].log = 1/middle, math.Log2(middle)
		t.powers[i] = math.Float64bits(math.Exp2(float64(i) / powSteps))
	}
	return t
})

func pow(dst, x, y []float32) {
	const (
		signBit, smallestNormal, infinity = 1 << 31, 0x00800000, 0x7f800000
		// rounder, added to a number, leaves the nearest count of steps in the low bits of the sum.
		rounder = 0x1.8p52 / powSteps
		// beyond is an exponent of 2 that overflows or vanishes in float32, by its sign.
		beyond = 200
		ln2    = math.Ln2
	)
	t := powTable()
	x, y = x[:len(dst)], y[:len(dst)]
	for i, base := range x {
		size, exponent := math.Float32bits(base)&^signBit, float64(y[i])
		octave := (size - powStart) & (signBit | infinity)
		entry := &t.logs[(size-powStart)/powStep%powSteps]
		r := float64(math.Float32frombits(size-octave))*entry.inverse - 1
		r2 := r * r
		series := r*(1/ln2) + r2*(-0.5/ln2+r*(1/(3*ln2))+r2*(-0.25/ln2+r*(0.2/ln2)))
		product := exponent * (entry.log + float64(int32(octave)>>23) + series)
		if size-smallestNormal >= infinity-smallestNormal || !(product < beyond && product > -beyond) {
			dst[i] = float32(math.Pow(float64(base), exponent))
			continue
		}
		rounded := product + rounder
		steps, f := math.Float64bits(rounded), product-(rounded-rounder)
		scale := math.Float64frombits(t.powers[steps%powSteps] + steps>>powBits<<52)
		power := float32(scale * (1 + f*ln2 + f*f*(ln2*ln2/2+f*(ln2*ln2*ln2/6))))
		if base < 0 {
			power *= signOfPower(exponent)
		}
		dst[i] = power
	}
}

// signOfPower returns -1 to a power.
func signOfPower(exponent float64) float32 {
	switch half := exponent / 2; math.Floor(half) {
	case half:
		return 1
	case half - 0.5:
		return -1
	}
	return float32(math.NaN())
}
