package kernel

import "github.com/pir/pir/internal/driver"

type boxArgs struct {
	variant              driver.Reduction
	dst, x               []float32
	rows, stride, pixels int
}

func (args *boxArgs) portable() {
	box(args.variant, args.dst, args.x, args.rows, args.stride, args.pixels)
}

func (s Set) box(reduction driver.Reduction, dst, x []float32, rows, stride, pixels int) {
	args := boxArgs{reduction, dst, x[:(rows-1)*stride+pixels*len(dst)], rows, stride, pixels}
	args.run(s.forChannels(len(dst)))
}

// forChannels leaves pixels of one channel, which would fill a single lane, to the portable loops.
func (s Set) forChannels(channels int) Set {
	if channels == 1 {
		return Portable
	}
	return s
}

// box compares as Paddle does: a NaN hides the values before it, and gives way to the next one.
func box[T Float](reduction driver.Reduction, dst, x []T, rows, stride, pixels int) {
	for c, result := range dst {
		for r := range rows {
			for p := range pixels {
				if v := x[r*stride+p*len(dst)+c]; reduction == driver.Sum {
					result += v
				} else {
					result = pick(result > v, result, v)
				}
			}
		}
		dst[c] = result
	}
}

type blendArgs struct {
	// variant is the number of taps.
	variant        int
	dst, x, weight []float32
	index          []int
	channels       int
}

func (args *blendArgs) portable() {
	blend(args.dst, args.x, args.channels, args.variant, args.index, args.weight)
}

// blend trusts that each index lies inside x.
func (s Set) blend(dst, x []float32, channels, taps int, index []int, weight []float32) {
	count := len(dst) / channels * taps
	args := blendArgs{taps, dst, x, weight[:count], index[:count], channels}
	if taps != 1 && taps != 2 && taps != 4 {
		s = Portable
	}
	args.run(s.forChannels(channels))
}

func blend[T Float](dst, x []T, channels, taps int, index []int, weight []T) {
	for at, tap := 0, 0; at < len(dst); at, tap = at+channels, tap+taps {
		for c := range channels {
			sum := weight[tap] * x[index[tap]*channels+c]
			for k := tap + 1; k < tap+taps; k++ {
				sum += weight[k] * x[index[k]*channels+c]
			}
			dst[at+c] = sum
		}
	}
}
