// Package strided describes parts of dense tensors, and copies between them on a device or on the host.
package strided

import (
	"slices"

	"github.com/pir/pir/core/internal/memory"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// Window picks elements of a dense tensor, and arranges them in a shape of its own.
type Window struct {
	driver.View
	DType tensor.DType
	Shape tensor.Shape
}

// Of returns the window that shows all of t.
func Of(t driver.Tensor) Window { return Window{View: t.Dense(), DType: t.DType, Shape: t.Shape} }

// Over returns the window that shows all of a tensor which is in no plan.
func Over(shape tensor.Shape) Window { return Of(driver.Tensor{Shape: shape}) }

// Slice keeps count indices of an axis: start, and those that follow it at a distance of step.
func (w Window) Slice(axis, start, count, step int) Window {
	w = w.clone()
	w.Offset += start * w.Strides[axis]
	w.Shape[axis] = count
	w.Strides[axis] *= step
	return w
}

// Narrow keeps count adjacent indices of an axis.
func (w Window) Narrow(axis, start, count int) Window { return w.Slice(axis, start, count, 1) }

// At keeps one index of an axis, and drops the axis.
func (w Window) At(axis, index int) Window {
	w = w.Narrow(axis, index, 1)
	w.Shape, w.Strides = slices.Delete(w.Shape, axis, axis+1), slices.Delete(w.Strides, axis, axis+1)
	return w
}

// Insert adds an axis of the given size and stride. A stride of 0 repeats the elements.
func (w Window) Insert(axis, size, stride int) Window {
	w = w.clone()
	w.Shape, w.Strides = slices.Insert(w.Shape, axis, size), slices.Insert(w.Strides, axis, stride)
	return w
}

// Permute makes dimension perm[i] dimension i.
func (w Window) Permute(perm ...int) Window {
	permuted := w.clone()
	for i, axis := range perm {
		permuted.Shape[i], permuted.Strides[i] = w.Shape[axis], w.Strides[axis]
	}
	return permuted
}

// Broadcast repeats the elements over a shape, with the last dimensions aligned.
// The window may have the higher rank if the dimensions in excess are 1.
func (w Window) Broadcast(shape tensor.Shape) Window {
	strides := make([]int, len(shape))
	for back := 1; back <= min(len(shape), len(w.Shape)); back++ {
		if w.Shape[len(w.Shape)-back] != 1 {
			strides[len(shape)-back] = w.Strides[len(w.Shape)-back]
		}
	}
	w.Shape, w.Strides = shape, strides
	return w
}

// Offsets returns the position in the tensor of each element, in the window's row-major order.
func (w Window) Offsets() []int {
	if w.Shape.Len() == 0 {
		return nil
	}
	offsets := append(memory.Make[int](w.Shape.Len())[:0], w.Offset)
	for axis, size := range slices.Backward(w.Shape) {
		inner := offsets
		for i := 1; i < size; i++ {
			for _, offset := range inner {
				offsets = append(offsets, offset+i*w.Strides[axis])
			}
		}
	}
	return offsets
}

func (w Window) clone() Window {
	w.Shape, w.Strides = slices.Clone(w.Shape), slices.Clone(w.Strides)
	return w
}
