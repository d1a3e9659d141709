// Package infermeta holds the shape rules that several families of ops share.
package infermeta

import (
	"fmt"
	"math"
	"slices"

	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// Unchanged gives the first result the dtype and shape of the first operand.
func Unchanged(m *op.Meta) error {
	m.SetLike(m.Schema.Results[0].Name, m.Schema.Params[0].Name)
	return nil
}

// Broadcast returns the shape that the given ones broadcast to, with their last dimensions aligned.
func Broadcast(shapes ...tensor.Shape) (tensor.Shape, error) {
	rank := 0
	for _, shape := range shapes {
		rank = max(rank, len(shape))
	}
	out := slices.Repeat(tensor.Shape{1}, rank)
	for _, shape := range shapes {
		aligned := out[rank-len(shape):]
		for i, d := range shape {
			switch {
			case aligned[i] == 1, aligned[i] == tensor.Unknown && d != 1:
				aligned[i] = d
			case d != aligned[i] && d != 1 && d != tensor.Unknown:
				return nil, fmt.Errorf("the shapes %v and %v do not broadcast", shapes[0], shape)
			}
		}
	}
	return out, nil
}

// Axis returns an axis counted from the front. As in Paddle, a 0-D tensor has the axes 0 and -1.
func Axis(axis, rank int) (int, error) {
	limit := max(rank, 1)
	if axis < -limit || axis >= limit {
		return 0, fmt.Errorf("axis %d is out of range for rank %d", axis, rank)
	}
	return (axis + limit) % limit, nil
}

// Axes is [Axis] for a list.
func Axes(axes []int, rank int) ([]int, error) {
	counted := make([]int, len(axes))
	for i, axis := range axes {
		var err error
		if counted[i], err = Axis(axis, rank); err != nil {
			return nil, err
		}
	}
	return counted, nil
}

// Distinct reports whether no axis is named twice.
func Distinct(axes []int) bool {
	return len(slices.Compact(slices.Sorted(slices.Values(axes)))) == len(axes)
}

// UnknownShape returns a shape of which only the rank is known.
func UnknownShape(rank int) tensor.Shape { return slices.Repeat(tensor.Shape{tensor.Unknown}, rank) }

// With returns a copy of shape with one dimension changed.
func With(shape tensor.Shape, axis, size int) tensor.Shape {
	changed := slices.Clone(shape)
	changed[axis] = size
	return changed
}

// Agree reports whether two dimensions can be equal.
func Agree(a, b int) bool { return a == b || a < 0 || b < 0 }

// Product multiplies dimensions, any of which may be unknown.
func Product(dims ...int) int { return tensor.Shape(dims).Len() }

// Sum adds dimensions, any of which may be unknown. Like [Product], it stops at math.MaxInt.
func Sum(dims ...int) int {
	total := 0
	for _, d := range dims {
		if d < 0 {
			return tensor.Unknown
		}
		total += min(d, math.MaxInt-total)
	}
	return total
}

// WantRank checks that an operand has one of the given ranks.
func WantRank(m *op.Meta, operand string, ranks ...int) error {
	if shape := m.Shape(operand); !slices.Contains(ranks, len(shape)) {
		return fmt.Errorf("%s has the shape %v, want a rank in %v", operand, shape, tensor.Shape(ranks))
	}
	return nil
}

// WantShape checks an operand's shape, if the operand is there. Unknown dimensions match anything.
func WantShape(m *op.Meta, operand string, want ...int) error {
	if shape := m.Shape(operand); m.Has(operand) && !shape.Admits(want) {
		return fmt.Errorf("%s has the shape %v, want %v", operand, shape, tensor.Shape(want))
	}
	return nil
}

// WantDType checks an operand's element type, if the operand is there.
func WantDType(m *op.Meta, operand string, want tensor.DTypes) error {
	if dtype := m.DType(operand); m.Has(operand) && !want.Has(dtype) {
		return fmt.Errorf("%s is %v, want %v", operand, dtype, want)
	}
	return nil
}
