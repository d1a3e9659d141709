package kernel

import "github.com/pir/pir/internal/driver"

// Boxes is a run of boxes, each of Rows × Pixels pixels of Channels values. None of those is 0.
type Boxes struct {
	Count, Rows, Pixels, Channels int
	// Stride is the number of values from a row to the next, and Step that from a box to the next, which may be 0.
	Stride, Step int
}

type boxArgs struct {
	variant                                     driver.Reduction
	dst, x                                      []float32
	count, rows, pixels, channels, stride, step int
	// pitch is the number of values from a pixel of a box to the next.
	pitch int
}

func (args *boxArgs) portable() {
	foldBoxes(args.variant, args.dst, args.x, Boxes{args.count, args.rows, args.pixels, args.channels, args.stride, args.step}, args.pitch)
}

func (s Set) box(reduction driver.Reduction, dst, x []float32, b Boxes) {
	dst, x = dst[:b.Count*b.Channels], x[:(b.Count-1)*b.Step+(b.Rows-1)*b.Stride+b.Pixels*b.Channels]
	args := &boxArgs{reduction, dst, x, b.Count, b.Rows, b.Pixels, b.Channels, b.Stride, b.Step, b.Channels}
	if b.Step == b.Channels { // boxes at every pixel are one box of all their channels, which fill whole vectors
		args.count, args.channels = 1, len(dst)
	}
	args.run(s.forChannels(args.channels))
}

// forChannels leaves pixels of one channel, which would fill a single lane, to the portable loops.
func (s Set) forChannels(channels int) Set {
	if channels == 1 {
		return Portable
	}
	return s
}

func box[T Float](reduction driver.Reduction, dst, x []T, b Boxes) {
	foldBoxes(reduction, dst, x, b, b.Channels)
}

// foldBoxes compares as Paddle does: a NaN hides the values before it, and gives way to the next one.
func foldBoxes[T Float](reduction driver.Reduction, dst, x []T, b Boxes, pitch int) {
	for o := range b.Count {
		for c := range b.Channels {
			result := dst[o*b.Channels+c]
			for r := range b.Rows {
				for p := range b.Pixels {
					if v := x[o*b.Step+r*b.Stride+p*pitch+c]; reduction == driver.Sum {
						result += v
					} else {
						result = pick(result > v, result, v)
					}
				}
			}
			dst[o*b.Channels+c] = result
		}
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
	args := &blendArgs{taps, dst, x, weight[:count], index[:count], channels}
	if taps != 1 && taps != 2 && taps != 4 {
		s = Portable
	}
	args.run(s.forChannels(channels))
}

func blend[T Float](dst, x []T, channels, taps int, index []int, weight []T) {
	if channels == 1 && taps == 1 { // the planes of an image in NCHW
		weight = weight[:len(dst)]
		for i, at := range index[:len(dst)] {
			dst[i] = weight[i] * x[at]
		}
		return
	}
	if channels == 1 && taps == 2 {
		for i := range dst {
			dst[i] = weight[2*i]*x[index[2*i]] + weight[2*i+1]*x[index[2*i+1]]
		}
		return
	}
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
