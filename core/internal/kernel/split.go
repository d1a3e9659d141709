package kernel

import "math"

// AMX multiplies only bfloat16, which has 8 of a float's 24 bits. So a float is split into three parts whose sum it is.
// The parts have its sign, and only the lowest can be infinite, so no infinity meets a zero or an opposite that is not really there.
const (
	highPart = iota
	middlePart
	lowPart
	floatParts
)

const (
	// matrixSide is the rows of one of AMX's registers, and the words in each. A word is a pair of bfloat16.
	matrixSide  = 16
	matrixWords = matrixSide * matrixSide
	// A block has a matrix for each part. It covers matrixSide rows or columns, and blockDepth of their depth:
	// the i-th pair is the i-th element of that and the one matrixSide further on.
	blockWords = floatParts * matrixWords
	blockDepth = 2 * matrixSide
)

// LeastSplit is the smallest size of a float whose parts are sure not to be subnormal.
const LeastSplit = 0x1p-103

// halfOf returns the first or the second of a pair.
func halfOf(pair float32, i int) float32 {
	return math.Float32frombits(math.Float32bits(pair) >> (16 * i) << 16)
}

func splitFloat(x float32) [floatParts]float32 {
	top := func(x float32) float32 { return math.Float32frombits(math.Float32bits(x) &^ 0xffff) }
	finite := min(max(x, -math.MaxFloat32), math.MaxFloat32)
	high := top(finite)
	middle := top(finite - high)
	return [...]float32{high, middle, x - high - middle}
}

// splitArgs makes a number of whole blocks, and then a partial one unless firstLanes is 0.
type splitArgs struct {
	out, x []float32
	// The vectors of a block's row lie at its offset and second further on. Each block starts step after the last.
	rowOffsets   *[matrixSide]int
	second, step int
	// In the partial block, the two vectors of a row have this many lanes.
	blocks, firstLanes, secondLanes int
	// ahead is how much further on in x to prefetch.
	ahead int
}

func (args *splitArgs) portable() {
	for block := range args.blocks + min(1, args.firstLanes) {
		for i := range matrixWords {
			at, lane := block*args.step+args.rowOffsets[i/matrixSide]+i%matrixSide, i%matrixSide
			var lower, upper [floatParts]float32
			if block < args.blocks || lane < args.firstLanes {
				lower = splitFloat(args.x[at])
			}
			if block < args.blocks || lane < args.secondLanes {
				upper = splitFloat(args.x[at+args.second])
			}
			for part := range floatParts {
				pair := math.Float32bits(lower[part])>>16 | math.Float32bits(upper[part])&^0xffff
				args.out[block*blockWords+part*matrixWords+i] = math.Float32frombits(pair)
			}
		}
	}
}
