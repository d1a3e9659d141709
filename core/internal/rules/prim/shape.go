package prim

import (
	"slices"

	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

// A list of sizes is a term too: a vector of int64.

func ints(b *ir.Builder, sizes []int) Term {
	return Of(b, b.Value("full_int_array", append([]int{}, sizes...), tensor.Int64))
}

// Span returns the axes from first up to but not including end.
func Span(first, end int) []int {
	axes := []int{}
	for axis := first; axis < end; axis++ {
		axes = append(axes, axis)
	}
	return axes
}

// Shape returns all the sizes of x.
func (x Term) Shape() Term { return x.Dims(0, x.Rank()) }

// Dims returns the sizes of the axes from first up to but not including end.
func (x Term) Dims(first, end int) Term {
	switch {
	case first >= end:
		return ints(x.b, nil)
	case first == 0 && end == x.Rank():
		return x.Apply("shape64")
	}
	return x.Shape().Apply("slice", []int{0}, []int{first}, []int{end}, []int{1})
}

// Dim returns the size of an axis, as a list of one.
func (x Term) Dim(axis int) Term { return x.Dims(axis, axis+1) }

// Volume returns the product of the sizes of some axes, as a list of one.
func (x Term) Volume(axes []int) Term {
	if len(axes) == 0 {
		return ints(x.b, []int{1})
	}
	volume := x.Dim(axes[0])
	for _, axis := range axes[1:] {
		volume = volume.Mul(x.Dim(axis))
	}
	return volume
}

// Count is [Term.Volume] as a 0-D tensor of x's dtype.
func (x Term) Count(axes []int) Term { return x.Volume(axes).ReshapeTo().As(x.DType()) }

// Concat joins one or more tensors along an axis.
func Concat(axis int, items ...Term) Term {
	if len(items) == 1 {
		return items[0]
	}
	return Build(items[0].b, "concat", items, axis)
}

// Reshape gives x the sizes in some lists, one after another.
func (x Term) Reshape(lists ...Term) Term {
	lists = slices.DeleteFunc(slices.Clone(lists), func(list Term) bool { return list.Value.Type.Shape.Len() == 0 })
	if len(lists) == 0 {
		return x.ReshapeTo()
	}
	return x.Apply("reshape", Concat(0, lists...))
}

// ReshapeTo gives x a constant shape, which may have a -1.
func (x Term) ReshapeTo(shape ...int) Term {
	if len(shape) == 0 && x.Rank() == 0 {
		return x
	}
	return x.Apply("reshape", ints(x.b, shape))
}

// NewAxis stands for an axis of size 1 in [Term.View].
const NewAxis = -1

// View reshapes x to some of its own axes, in order, with any number of NewAxis among them. The others must have size 1.
func (x Term) View(axes ...int) Term {
	if slices.Equal(axes, Span(0, x.Rank())) {
		return x
	}
	var lists []Term
	for len(axes) > 0 {
		first, run := axes[0], 1
		if first == NewAxis {
			for run < len(axes) && axes[run] == NewAxis {
				run++
			}
			lists = append(lists, ints(x.b, slices.Repeat([]int{1}, run)))
		} else {
			for run < len(axes) && axes[run] == first+run {
				run++
			}
			lists = append(lists, x.Dims(first, first+run))
		}
		axes = axes[run:]
	}
	return x.Reshape(lists...)
}

// Unsqueeze inserts an axis of size 1.
func (x Term) Unsqueeze(axis int) Term {
	return x.View(slices.Insert(Span(0, x.Rank()), axis, NewAxis)...)
}

// Along lays the elements of x along one axis of a tensor of the given rank, for broadcasting.
func (x Term) Along(axis, rank int) Term {
	if x.Rank() == 1 && axis == rank-1 {
		return x
	}
	return x.ReshapeTo(append([]int{-1}, slices.Repeat([]int{1}, rank-1-axis)...)...)
}

// Transpose permutes the axes.
func (x Term) Transpose(perm []int) Term {
	if slices.IsSorted(perm) {
		return x
	}
	return x.Apply("transpose", perm)
}

// Filled returns a tensor of x's shape that repeats a 0-D one.
func (x Term) Filled(value Term) Term {
	if x.Rank() > 0 {
		value = value.Apply("full_with_tensor", x.Shape(), value.DType())
	}
	x.Value = value.Value
	return x
}

// Sum adds along axes. Unlike in Paddle, no axes means none. If keep is set they stay, with a size of 1.
func (x Term) Sum(axes []int, keep bool) Term {
	if len(axes) == 0 {
		return x
	}
	return x.Apply("sum", axes, nil, keep)
}

// Mean is like [Term.Sum], for floats.
func (x Term) Mean(axes []int, keep bool) Term { return x.Sum(axes, keep).Div(x.Count(axes)) }

// Axis returns an axis counted from the front.
func (x Term) Axis(axis int) int {
	if axis < 0 {
		return axis + max(x.Rank(), 1)
	}
	return axis
}

// Axes returns all the axes of x.
func (x Term) Axes() []int { return Span(0, x.Rank()) }

// Sizes returns a constant list of sizes.
func (x Term) Sizes(sizes ...int) Term { return ints(x.b, sizes) }

// Expand repeats x over the shape of y.
func (x Term) Expand(y Term) Term {
	if y.Rank() == 0 {
		return x
	}
	y.Value = x.Apply("expand", y.Shape()).Value
	return y
}

// Slice returns the part of x from start up to end along an axis.
func (x Term) Slice(axis int, start, end Term) Term {
	return x.Apply("slice", []int{axis}, start, end, []int{1})
}

// Swap exchanges two axes.
func (x Term) Swap(a, b int) Term {
	perm := x.Axes()
	perm[x.Axis(a)], perm[x.Axis(b)] = x.Axis(b), x.Axis(a)
	return x.Transpose(perm)
}

// SumTo undoes the broadcast of an operand to the shape of x. Others are the shapes that it was broadcast with:
// often they show which axes to add, and the rest is left to the run.
func (x Term) SumTo(operand Term, others ...tensor.Shape) Term {
	added := x.Rank() - operand.Rank()
	var axes []int
	for axis, size := range operand.Value.Type.Shape {
		back := operand.Rank() - axis
		widened := slices.ContainsFunc(others, func(s tensor.Shape) bool { return len(s) >= back && s[len(s)-back] != 1 })
		if widened && size == tensor.Unknown {
			return x.Apply("reduce_as", operand)
		}
		if widened && size == 1 {
			axes = append(axes, added+axis)
		}
	}
	return x.Sum(axes, true).Sum(Span(0, added), false)
}

// Positions numbers the elements of x in row-major order, from 1.
func (x Term) Positions() Term {
	one := x.Sizes(1)
	return one.Apply("arange", x.Volume(x.Axes()).Plus(1), one, tensor.Int64).Reshape(x.Shape())
}

// Untile adds up the copies of y's shape that x is made of. It takes one axis at a time, which keeps the rank low.
func (x Term) Untile(y Term) Term {
	x = x.Sum(Span(0, x.Rank()-y.Rank()), false)
	for axis := range y.Rank() {
		copies := x.Dim(axis).Zip("floor_divide", y.Dim(axis).Nonzero()) // a -1 says nothing if x is empty
		x = x.Reshape(x.Dims(0, axis), copies, y.Dim(axis), x.Dims(axis+1, x.Rank())).Sum([]int{axis}, false)
	}
	return x
}
