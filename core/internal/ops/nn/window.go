package nn

import (
	"fmt"
	"math"
	"slices"

	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/internal/symbolic/dim"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// maxWindowValue bounds sizes, strides, dilations and paddings, so that their products cannot overflow.
const maxWindowValue = math.MaxInt32

// slide is how a window moves along one axis. Its size may be unknown.
type slide struct {
	size, stride, dilation int
	before, after          int // padding
}

// window has a slide for each axis of an image.
type window []slide

// readWindow reads strides, paddings and, if the op has them, dilations and padding_algorithm.
func readWindow(in *op.Args, input, size tensor.Shape) (window, error) {
	strides, err := perAxis(in, "strides", len(input), 1)
	if err != nil {
		return nil, err
	}
	dilations := slices.Repeat([]int{1}, len(input))
	if in.Schema.Param("dilations") != nil {
		if dilations, err = perAxis(in, "dilations", len(input), 1); err != nil {
			return nil, err
		}
	}
	w := make(window, len(input))
	for i := range w {
		w[i] = slide{size: size[i], stride: strides[i], dilation: dilations[i]}
	}
	return w, w.pad(in, input)
}

func (w window) pad(in *op.Args, input tensor.Shape) error {
	algorithm := "EXPLICIT"
	if in.Schema.Param("padding_algorithm") != nil {
		algorithm = in.Str("padding_algorithm")
	}
	switch algorithm {
	case "VALID":
		return nil
	case "SAME":
		for i := range w {
			w[i].padSame(input[i])
		}
		return nil
	}
	count := len(w)
	if len(in.Ints("paddings")) == 2*len(w) {
		count *= 2
	}
	paddings, err := perAxis(in, "paddings", count, 0)
	if err != nil {
		return err
	}
	for i, pads := range slices.Collect(slices.Chunk(paddings, count/len(w))) {
		w[i].before, w[i].after = pads[0], pads[len(pads)-1]
	}
	return nil
}

// padSame pads so that there is a position for each stride of the input. As in Paddle, it drops the dilation.
func (s *slide) padSame(input int) {
	positions := (input + s.stride - 1) / s.stride
	total := max((positions-1)*s.stride+s.size-input, 0)
	s.dilation, s.before, s.after = 1, total/2, total-total/2
}

// perAxis returns a list that must have count values, none below least.
func perAxis(in *op.Args, name string, count, least int) ([]int, error) {
	values := in.Ints(name)
	if len(values) != count || slices.Min(values) < least || slices.Max(values) > maxWindowValue {
		return nil, fmt.Errorf("%s is %v, want %d values from %d to %d", name, tensor.Shape(values), count, least, maxWindowValue)
	}
	return values, nil
}

// reach is the distance from the first tap to the last, both included.
func (s slide) reach() int { return s.dilation*(s.size-1) + 1 }

// tap returns the input position that tap k of output position o reads, which may lie in the padding.
func (s slide) tap(o, k int) int { return o*s.stride + k*s.dilation - s.before }

// positions returns how many places the window takes along each axis; with ceil, one more if there is a remainder.
// Paddle's division rounds toward zero, so a window that overhangs by less than a stride still has one place.
func (w window) positions(input tensor.Shape, ceil bool) (tensor.Shape, error) {
	output := make(tensor.Shape, len(w))
	for i, s := range w {
		if input[i] < 0 || s.size < 0 {
			output[i] = tensor.Unknown
			continue
		}
		room := input[i] + s.before + s.after - s.reach()
		if ceil {
			room += s.stride - 1
		}
		output[i] = room/s.stride + 1
		if output[i] < min(input[i], 1) {
			return nil, fmt.Errorf("x has the size %v, too small for a window of %d along axis %d with the padding %d and %d",
				input, s.reach(), i, s.before, s.after)
		}
	}
	return output, nil
}

// over returns the window as a step takes it.
func (w window) over(input, output tensor.Shape) driver.Window {
	ones := driver.Extent{1, 1, 1}
	step := driver.Window{Input: extentOf(input, 1), Output: extentOf(output, 1), Size: ones, Stride: ones, Dilation: ones}
	for i, s := range w {
		axis := len(ones) - len(w) + i
		step.Size[axis], step.Stride[axis], step.Dilation[axis], step.Pad[axis] = s.size, s.stride, s.dilation, s.before
	}
	return step
}

// dims is [window.positions] for symbolic dimensions, and a window of the given size.
func (w window) dims(o *symbolic.Op, input, size []dim.Expr, ceil bool) []dim.Expr {
	output, one, same := make([]dim.Expr, len(w)), dim.Of(1), padsSame(o.Args)
	for i, s := range w {
		room := input[i].Add(s.overhang(o, input[i], size[i]))
		if ceil {
			room = room.Plus(s.stride - 1)
		}
		if same && !ceil && input[i].AtLeast(1) {
			output[i] = input[i].Plus(s.stride - 1).Over(s.stride)
			continue
		}
		fits := dim.Gt(room, dim.Of(-s.stride))
		o.Require(dim.Or(fits, dim.And(dim.Not(input[i]), dim.Gt(room, dim.Of(-2*s.stride)))))
		output[i] = dim.Max(room.Over(s.stride).Plus(1), one)
		if !input[i].AtLeast(1) {
			output[i] = dim.Select(fits, output[i], dim.Of(0))
		}
	}
	return output
}

// overhang returns the padding less the window's reach.
func (s slide) overhang(o *symbolic.Op, input, size dim.Expr) dim.Expr {
	if !padsSame(o.Args) {
		return size.Plus(-1).Times(-s.dilation).Plus(s.before + s.after - 1)
	}
	lastStart := input.Plus(-1).Over(s.stride).Times(s.stride)
	return dim.Max(lastStart.Sub(input), size.Times(-1))
}

func padsSame(in *op.Args) bool {
	return in.Schema.Param("padding_algorithm") != nil && in.Str("padding_algorithm") == "SAME"
}
