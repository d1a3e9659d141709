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
	return Of(items[0].b, items[0].b.Value("concat", Values(items), axis))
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
