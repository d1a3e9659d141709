package cpu

import (
	"fmt"
	"slices"

	"github.com/pir/pir/core/internal/kernel"
	"github.com/pir/pir/internal/driver"
)

// A resizer makes each row of the output in two blends: of whole input rows, then of that row's pixels.
// Pixels cost more, so where many output rows share their input rows, it blends the pixels of those first.
type resizer[T kernel.Float] struct {
	driver.Resize
	loops   *kernel.Loops[T]
	output  driver.Extent
	weights [3][]T
	// rowTaps is the number of input rows in an output row.
	rowTaps int
}

func resizeTask[T kernel.Float](d *Backend, step *driver.Resize) (driver.Task, error) {
	for axis, taps := range step.Taps {
		if i := slices.IndexFunc(taps.Index, func(index int) bool { return index < 0 || index >= step.Input[axis] }); i >= 0 {
			return nil, fmt.Errorf("%s: a tap lies at %d; want a position below %d", step.Describe(), taps.Index[i], step.Input[axis])
		}
	}
	r := &resizer[T]{Resize: *step, loops: kernel.LoopsOf[T](d.set), output: step.Output(), rowTaps: step.Taps[0].Width * step.Taps[1].Width}
	for axis, taps := range step.Taps {
		r.weights[axis] = make([]T, len(taps.Index))
		for i := range r.weights[axis] {
			r.weights[axis][i] = T(taps.WeightOf(i))
		}
	}
	rows, outLength := step.Batch*r.output[0]*r.output[1], r.output[2]*step.Channels
	if r.rowTaps > 1 && r.output[1] > r.rowTaps*step.Input[1] {
		scratch := 3*r.rowTaps*sizeOf[int]() + r.rowTaps*(1+outLength)*sizeOf[T]()
		// A part is long, since it starts by blending pixels.
		return d.newTask(0, scratch, inParts(rows, ceilDiv(outLength, 8), r.stretch)), nil
	}
	scratch := r.rowTaps*sizeOf[int]() + (r.rowTaps+step.Input[2]*step.Channels)*sizeOf[T]()
	return d.newTask(0, scratch, inParts(rows, outLength, r.run)), nil
}

func (r *resizer[T]) run(frame *driver.Frame, scratch []byte, first, end int) {
	x, out := buffer[T](frame, r.X), buffer[T](frame, r.Out)
	inLength, outLength := r.Input[2]*r.Channels, r.output[2]*r.Channels
	index, floats := elements[int](scratch)[:r.rowTaps], elements[T](scratch[r.rowTaps*sizeOf[int]():])
	blended, weight := floats[:inLength], floats[inLength:][:r.rowTaps]
	previous := -1
	for o := first; o < end; o++ {
		row, source := out[o*outLength:][:outLength], blended
		r.rowsOf(o, index, weight)
		switch {
		case r.rowTaps > 1:
			r.loops.Blend(blended, x, inLength, r.rowTaps, index, weight)
		case index[0] == previous:
			copy(row, out[(o-1)*outLength:])
			continue
		default:
			source, previous = x[index[0]*inLength:][:inLength], index[0]
		}
		r.loops.Blend(row, source, r.Channels, r.Taps[2].Width, r.Taps[2].Index, r.weights[2])
	}
}

// stretch keeps, for each tap, the last input row that it read, at the width of the output.
func (r *resizer[T]) stretch(frame *driver.Frame, scratch []byte, first, end int) {
	x, out, taps := buffer[T](frame, r.X), buffer[T](frame, r.Out), r.rowTaps
	inLength, outLength := r.Input[2]*r.Channels, r.output[2]*r.Channels
	ints, floats := elements[int](scratch), elements[T](scratch[3*taps*sizeOf[int]():])
	index, held, inOrder := ints[:taps], ints[taps:2*taps], ints[2*taps:3*taps]
	widened, weight := floats[:taps*outLength], floats[taps*outLength:][:taps]
	for k := range taps {
		held[k], inOrder[k] = -1, k
	}
	for o := first; o < end; o++ {
		r.rowsOf(o, index, weight)
		for k, row := range index {
			if held[k] != row {
				held[k] = row
				r.loops.Blend(widened[k*outLength:][:outLength], x[row*inLength:][:inLength], r.Channels, r.Taps[2].Width, r.Taps[2].Index, r.weights[2])
			}
		}
		r.loops.Blend(out[o*outLength:][:outLength], widened, outLength, taps, inOrder, weight)
	}
}

// rowsOf stores the numbers and weights of the input rows that make up an output row.
func (r *resizer[T]) rowsOf(row int, index []int, weight []T) {
	image, depth, height := row/r.output[1]/r.output[0], r.Taps[0], r.Taps[1]
	firstZ, firstY := row/r.output[1]%r.output[0]*depth.Width, row%r.output[1]*height.Width
	for k := range index {
		z, y := firstZ+k/height.Width, firstY+k%height.Width
		index[k] = (image*r.Input[0]+depth.Index[z])*r.Input[1] + height.Index[y]
		weight[k] = r.weights[0][z] * r.weights[1][y]
	}
}
