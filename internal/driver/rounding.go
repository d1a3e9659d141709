package driver

// Rounding lets a float32 GEMM or Conv whose weights are stored in int8 round its input to 8 bits too, and sum in
// integers. A device may ignore it, and compute in float32.
type Rounding struct {
	Int8 bool
	// Limit, unless it is 0, is the magnitude that the top level stands for, and clips the input.
	// Otherwise each row or window gets the scale and the zero point that span its values.
	Limit float64
}

// MaxInt8Depth is the most products in a sum of integers: 255·128 times it still fits in an int32.
const MaxInt8Depth = 1 << 16

// LevelBound is what lets AVX2 sum four products of bytes in 16 bits, whatever the input is. Weights are within it
// if, in each [LevelGroup] of a column, the positive levels add up to no more than this, and so do the negative ones.
// Others take slower kernels there.
const LevelBound = 128

// LevelGroup returns the group of a position in a column. That of a filter runs through the channels of each tap in turn.
func LevelGroup(position int) int { return position>>3<<1 | position>>1&1 }

// Int8Task is a [Task] that may sum in integers.
type Int8Task interface {
	// Int8Layers returns how many of its GEMMs and convolutions do.
	Int8Layers() int
}
