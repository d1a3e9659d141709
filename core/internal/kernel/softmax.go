package kernel

import (
	"math"
	"slices"
)

// SoftmaxFloor is where Paddle clamps x - max in a softmax.
const SoftmaxFloor = -64

type softmaxArgs struct {
	// variant is 1 for the logarithm.
	variant     int
	dst, x      []float32
	rows, width int
}

func (args *softmaxArgs) portable() { softmax(args.dst, args.x, args.width, args.variant == 1) }

func (s Set) softmax(dst, x []float32, width int, logarithm bool) {
	args := &softmaxArgs{dst: dst, x: x[:len(dst)], rows: len(dst) / width, width: width}
	if logarithm {
		args.variant = 1
	}
	args.run(s)
}

func softmax[T Float](dst, x []T, width int, logarithm bool) {
	for start := 0; start < len(dst); start += width {
		out, row := dst[start:start+width], x[start:start+width]
		largest, sum := slices.Max(row), 0.0
		for i, v := range row {
			shifted := max(v-largest, SoftmaxFloor)
			power := math.Exp(float64(shifted))
			out[i], sum = pick(logarithm, shifted, T(power)), sum+power
		}
		if logarithm {
			affine(out, out, 1, T(-math.Log(sum)))
		} else {
			affine(out, out, T(1/sum), 0)
		}
	}
}
