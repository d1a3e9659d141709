package shape

import (
	"fmt"
	"math"
	"slices"

	"github.com/pir/pir/core/internal/declare/legacy"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/strided"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/internal/symbolic/dim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// bounds picks a range of indices on some axes, as a Python slice does. During inference any start, end or step
// may be ir.UnknownInt.
type bounds struct {
	axes, starts, ends, steps []int
	// dropped are the axes on which one index is picked, and which the result lacks.
	dropped []int
}

// peek returns what is known of a list, without making the op wait for the rest. Count is a guess at its length.
func peek(in *op.Args, name string, count int) []int {
	if in.Type(name).Kind == ir.Absent {
		return in.Ints(name)
	}
	if ints, ok := in.Type(name).Ints(); ok {
		return ints
	}
	return slices.Repeat([]int{ir.UnknownInt}, count)
}

// boundNames holds an op's names for its steps and its dropped axes. Either may be empty.
type boundNames struct{ steps, dropped string }

// peek returns what is known of the bounds.
func (n boundNames) peek(in *op.Args) bounds {
	return n.collect(in, func(name string) []int { return peek(in, name, len(in.Ints("axes"))) })
}

// read returns the bounds for a kernel. A device kernel that reads those which only the run knows leaves the op
// to the host kernel: thus the body of a loop that walks along a tensor is planned once.
func (n boundNames) read(in *op.Args) bounds {
	return n.collect(in, func(name string) []int {
		ints := in.Ints(name)
		for i := range ints {
			ints[i] = max(ints[i], ir.UnknownInt+1) // the lowest integer is a common way to say "no end"
		}
		return ints
	})
}

func (n boundNames) collect(in *op.Args, list func(name string) []int) bounds {
	b := bounds{axes: in.Ints("axes"), starts: list("starts"), ends: list("ends")}
	b.steps = slices.Repeat([]int{1}, len(b.axes))
	if n.steps != "" {
		b.steps = list(n.steps)
	}
	if n.dropped != "" {
		b.dropped = in.Ints(n.dropped)
	}
	return b
}

// known reports whether the bounds can be read. Like [op.Args.Known], it makes the op wait for them.
func (n boundNames) known(in *op.Args) bool {
	return in.Known("starts", "ends") && (n.steps == "" || in.Known(n.steps))
}

func (b bounds) settled() bool {
	return !slices.Contains(slices.Concat(b.starts, b.ends, b.steps), ir.UnknownInt)
}

// apply returns the part of w within the bounds. It has an axis of 1 in front of each of the axes added.
// Where a bound or a dimension is not known, only the shape of the part means anything.
func (b bounds) apply(w strided.Window, added []int) (strided.Window, error) {
	rank := len(w.Shape)
	if n := len(b.axes); len(b.starts) != n || len(b.ends) != n || len(b.steps) != n {
		return w, fmt.Errorf("there are %d starts, %d ends and %d steps for %d axes", len(b.starts), len(b.ends), len(b.steps), n)
	}
	axes, err := infermeta.Axes(b.axes, rank)
	if err != nil || len(axes) > rank || !infermeta.Distinct(axes) {
		return w, fmt.Errorf("axes is %v, want distinct axes of the shape %v", tensor.Shape(b.axes), w.Shape)
	}
	dropped, err := infermeta.Axes(b.dropped, rank)
	if err != nil {
		return w, err
	}
	whole := w.Shape
	for i, axis := range axes {
		start, end, step := b.starts[i], b.ends[i], b.steps[i]
		if step == 0 {
			return w, fmt.Errorf("the step along axis %d is 0", axis)
		}
		if start == -1 && end == 0 && slices.Contains(dropped, axis) {
			end = math.MaxInt // Paddle writes x[i] as x[i:i+1], also when i is -1
		}
		start, count := pick(whole[axis], start, end, step)
		w = w.Slice(axis, start, count, step)
	}
	for axis := rank; axis >= 0; axis-- {
		if axis < rank && slices.Contains(dropped, axis) {
			if !infermeta.Agree(w.Shape[axis], 1) {
				return w, fmt.Errorf("the starts %v and ends %v pick %d indices along axis %d of the shape %v, want 1",
					tensor.Shape(b.starts), tensor.Shape(b.ends), w.Shape[axis], axis, whole)
			}
			w = w.At(axis, 0)
		}
		for _, at := range added {
			if min(at, rank) == axis {
				w = w.Insert(axis, 1, 0)
			}
		}
	}
	return w, nil
}

// pick returns the first index of a Python slice, and the number of its indices.
func pick(size, start, end, step int) (first, count int) {
	if size == tensor.Unknown || start == ir.UnknownInt || end == ir.UnknownInt || step == ir.UnknownInt {
		return 0, tensor.Unknown
	}
	lowest, highest := 0, size
	if step < 0 {
		lowest, highest = -1, size-1
	}
	locate := func(index int) int {
		if index < 0 {
			index += size
		}
		return min(max(index, lowest), highest)
	}
	first = locate(start)
	span := locate(end) - first
	if step < 0 {
		span, step = -span, -step
	}
	if span <= 0 {
		return 0, 0
	}
	return first, (span-1)/step + 1
}

// dims is [bounds.apply] for symbolic dimensions.
func (n boundNames) dims(o *symbolic.Op, x []dim.Expr, added []int) (part []dim.Expr) {
	b, starts, ends := n.peek(o.Args), o.Sizes("starts"), o.Sizes("ends")
	dropped, _ := infermeta.Axes(b.dropped, len(x)) // infer-meta has refused bad ones
	for i, axis := range b.axes {
		axis = wrap(axis, len(x))
		if starts[i].Is(-1) && ends[i].Is(0) && slices.Contains(dropped, axis) {
			ends[i] = x[axis]
		}
		x[axis] = countPicked(x[axis], starts[i], ends[i], b.steps[i])
	}
	for axis := range len(x) + 1 {
		for _, at := range added {
			if min(at, len(x)) == axis {
				part = append(part, dim.Of(1))
			}
		}
		switch {
		case axis == len(x):
		case slices.Contains(dropped, axis):
			o.Require(dim.Eq(x[axis], dim.Of(1)))
		default:
			part = append(part, x[axis])
		}
	}
	return part
}

// noEnd is the least of the numbers that exporters write for a slice without an end.
const noEnd = 10_000_000

// countPicked is [pick] for symbolic dimensions.
func countPicked(size, start, end dim.Expr, step int) dim.Expr {
	lowest, highest := dim.Of(0), size
	if step < 0 {
		lowest, highest = dim.Of(-1), size.Plus(-1)
	}
	locate := func(index dim.Expr) dim.Expr {
		switch n, isNumber := index.Int(); {
		case isNumber && n >= noEnd:
			return highest
		case isNumber && n <= -noEnd:
			return lowest
		}
		return dim.Select(dim.Ge(index, dim.Of(0)), dim.Min(index, highest), dim.Max(index.Add(size), lowest))
	}
	span := locate(end).Sub(locate(start))
	if step < 0 {
		span, step = span.Times(-1), -step
	}
	return dim.Max(span.Plus(step-1).Over(step), dim.Of(0))
}

// importOpenEnds rewrites the ends of a legacy op, for which an end of -1 on the way down lies before the first element.
func importOpenEnds(m *legacy.Import, stepsName string) {
	steps, ends := m.Ints(stepsName), m.Ints("ends")
	if len(steps) == 0 || slices.Min(steps) > 0 {
		return
	}
	shifts := make([]int, len(steps)) // what is added to an end of -1
	for i, step := range steps {
		if step < 0 {
			shifts[i] = math.MinInt32 + 1
		}
		if i < len(ends) && ends[i] == -1 {
			ends[i] += shifts[i]
		}
	}
	switch given := m.Args["ends"].(type) {
	case *ir.Value:
		m.Args["ends"] = shiftOpenEnds(m.B, given, shifts)
	case []*ir.Value:
		list := slices.Clone(given)
		for i, end := range list[:min(len(list), len(shifts))] {
			list[i] = shiftOpenEnds(m.B, end, shifts[i:i+1])
		}
		m.Args["ends"] = list
	default:
		m.Args["ends"] = ends
	}
}

func shiftOpenEnds(b *ir.Builder, ends *ir.Value, shifts []int) *ir.Value {
	dtype := ends.Type.DType
	open := b.Value("cast", b.Value("equal", ends, b.Value("full", []int{}, -1, dtype)), dtype)
	return b.Value("add", ends, b.Value("multiply", open, b.Value("assign_value", []int{len(shifts)}, dtype, shifts)))
}
