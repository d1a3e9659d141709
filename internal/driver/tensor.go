package driver

import "github.com/pir/pir/core/tensor"

// Allocator names the memory of a plan that is being made.
type Allocator interface {
	// Temp returns a buffer of that many bytes, which lives from the first step that uses it to the last.
	Temp(size int) Buffer
	// Constant returns a buffer that holds t.
	Constant(t *tensor.Tensor) Buffer
}

// Tensor is a dense tensor in a plan.
type Tensor struct {
	Buffer Buffer
	DType  tensor.DType
	Shape  tensor.Shape
}

// Dense returns the row-major view.
func (t Tensor) Dense() View { return Dense(t.Buffer, t.Shape) }

// Broadcast returns the view that repeats the tensor over a larger rank.
func (t Tensor) Broadcast(rank int) View { return Broadcast(t.Buffer, t.Shape, rank) }

// Reshaped returns the same memory under another shape.
func (t Tensor) Reshaped(shape ...int) Tensor { return Tensor{t.Buffer, t.DType, shape} }

// Permuted returns the shape and view whose dimension i is the tensor's dimension perm[i].
func (t Tensor) Permuted(perm []int) (tensor.Shape, View) {
	strides := t.Shape.Strides()
	shape, view := make(tensor.Shape, len(perm)), View{Buffer: t.Buffer, Strides: make([]int, len(perm))}
	for i, axis := range perm {
		shape[i], view.Strides[i] = t.Shape[axis], strides[axis]
	}
	return shape, view
}

// IsDense reports whether the view reads the given shape in row-major order from the start of its buffer.
func (v View) IsDense(shape tensor.Shape) bool { return v.Equal(Dense(v.Buffer, shape), shape) }

// Equal reports whether two views put each index of a shape at the same place in their buffers.
func (v View) Equal(other View, shape tensor.Shape) bool {
	for axis, extent := range shape {
		if extent != 1 && v.Strides[axis] != other.Strides[axis] {
			return false
		}
	}
	return v.Offset == other.Offset
}
