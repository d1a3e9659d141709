// Package tensor holds dense row-major arrays, and reads and writes them as NumPy files.
package tensor

import (
	"fmt"
	"slices"
	"unsafe"

	"github.com/pir/pir/core/internal/memory"
)

// Tensor is a dense row-major array. Its type and shape never change; its elements can be written.
type Tensor struct {
	dtype DType
	shape Shape
	data  []byte
	lod   [][]int
}

// Zeros returns a new tensor of zeros.
func Zeros(dtype DType, shape ...int) (*Tensor, error) {
	size, err := Shape(shape).Bytes(dtype)
	if err != nil {
		return nil, err
	}
	data, err := memory.Allocate(size)
	if err != nil {
		return nil, fmt.Errorf("a %v tensor of shape %v: %w", dtype, Shape(shape), err)
	}
	return &Tensor{dtype: dtype, shape: slices.Clone(shape), data: data}, nil
}

// New returns a tensor that shares the memory of values.
func New[T Element](values []T, shape ...int) (*Tensor, error) {
	return FromBytes(DTypeOf[T](), bytesOf(values), shape...)
}

// FromBytes returns a tensor over little-endian data. It shares the memory if that is aligned for the type.
func FromBytes(dtype DType, data []byte, shape ...int) (*Tensor, error) {
	size, err := Shape(shape).Bytes(dtype)
	if err != nil {
		return nil, err
	}
	if size != len(data) {
		return nil, fmt.Errorf("shape %v holds %d values, but %d were given", Shape(shape), Shape(shape).Len(), len(data)/dtype.Size())
	}
	if uintptr(unsafe.Pointer(unsafe.SliceData(data)))%uintptr(min(dtype.Size(), 8)) != 0 {
		data = append(memory.MustAllocate(size)[:0], data...)
	}
	return &Tensor{dtype: dtype, shape: slices.Clone(shape), data: data}, nil
}

// Vector returns a tensor of rank 1 that shares the memory of values.
func Vector[T Element](values ...T) *Tensor {
	return &Tensor{dtype: DTypeOf[T](), shape: Shape{len(values)}, data: bytesOf(values)}
}

// Scalar returns a tensor of rank 0.
func Scalar[T Element](value T) *Tensor {
	return &Tensor{dtype: DTypeOf[T](), data: bytesOf([]T{value})}
}

// Must returns t, and panics if err is not nil. It is for shapes that are known to be right.
func Must(t *Tensor, err error) *Tensor {
	if err != nil {
		panic(err)
	}
	return t
}

// Values returns the elements in row-major order. If T is the tensor's own type the slice
// is the tensor's memory; otherwise it is a copy, converted as by [Tensor.As].
func Values[T Element](t *Tensor) []T {
	return view[T](t.As(DTypeOf[T]()).data)
}

// DType returns the type of the elements.
func (t *Tensor) DType() DType { return t.dtype }

// Shape returns the dimensions, which the caller must not change.
func (t *Tensor) Shape() Shape { return t.shape }

// Len returns the number of elements.
func (t *Tensor) Len() int { return t.shape.Len() }

// Bytes returns the tensor's memory.
func (t *Tensor) Bytes() []byte { return t.data }

// Ints returns a copy of the elements as ints, for tensors that hold indices or sizes.
func (t *Tensor) Ints() []int {
	ints := memory.Make[int](t.Len())
	castReals(ints, Values[int64](t))
	return ints
}

// Reshape returns a tensor of another shape over the same memory.
func (t *Tensor) Reshape(shape ...int) (*Tensor, error) {
	return FromBytes(t.dtype, t.data, shape...)
}

// Clone returns a copy that shares no memory with t.
func (t *Tensor) Clone() *Tensor {
	clone := *t
	clone.data = append(memory.MustAllocate(len(t.data))[:0], t.data...)
	return &clone
}

// LoD returns the offsets that divide the rows into sequences, outermost level first.
// Only Paddle 1.x sequence models use them; other tensors have none.
func (t *Tensor) LoD() [][]int { return t.lod }

// WithLoD returns a tensor over the same memory whose rows are divided into sequences.
// Each level rises from 0 to the number of entries in the next, and the last to the number of rows.
func (t *Tensor) WithLoD(levels ...[]int) (*Tensor, error) {
	end := 1
	if len(t.shape) > 0 {
		end = t.shape[0]
	}
	for _, level := range slices.Backward(levels) {
		if len(level) == 0 || level[0] != 0 || level[len(level)-1] != end || !slices.IsSorted(level) {
			return nil, fmt.Errorf("LoD offsets %v do not rise from 0 to %d", level, end)
		}
		end = len(level) - 1
	}
	divided := *t
	divided.lod = levels
	return &divided, nil
}

// String names the type and shape, as in "float32[1, 3]".
func (t *Tensor) String() string { return t.dtype.String() + t.shape.String() }

func bytesOf[T any](values []T) []byte {
	var zero T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(zero)))
}

func view[T any](data []byte) []T {
	if len(data) == 0 {
		return nil
	}
	var zero T
	return unsafe.Slice((*T)(unsafe.Pointer(&data[0])), len(data)/int(unsafe.Sizeof(zero)))
}
