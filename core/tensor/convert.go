package tensor

import (
	"fmt"
	"math"

	"github.com/x448/float16"

	"github.com/pir/pir/core/internal/memory"
)

// As returns the tensor converted to another type, or t itself if it has that type already.
// It converts as C does on x86: floats truncate towards zero, integers wrap, a complex number gives its
// real part, and anything but zero is true. 16-bit floats round to the nearest even.
func (t *Tensor) As(dtype DType) *Tensor {
	if dtype == t.dtype {
		return t
	}
	converted := &Tensor{dtype: dtype, shape: t.shape, data: memory.MustAllocate(t.Len() * dtype.Size()), lod: t.lod}
	converted.convert(t)
	return converted
}

// CopyFrom overwrites the elements with those of source, converted as by [Tensor.As].
// The tensors must have the same number of elements.
func (t *Tensor) CopyFrom(source *Tensor) error {
	if t.Len() != source.Len() {
		return fmt.Errorf("cannot copy %v into %v", source, t)
	}
	t.convert(source)
	return nil
}

func (t *Tensor) convert(source *Tensor) {
	if t.dtype == source.dtype {
		copy(t.data, source.data)
		return
	}
	switch source.dtype {
	case Bool, Uint8:
		store(t, source.data)
	case Int8:
		store(t, view[int8](source.data))
	case Int16:
		store(t, view[int16](source.data))
	case Int32:
		store(t, view[int32](source.data))
	case Int64:
		store(t, view[int64](source.data))
	case Float16:
		store(t, mapped(view[float16.Float16](source.data), float16.Float16.Float32))
	case BFloat16:
		store(t, mapped(view[uint16](source.data), func(v uint16) float32 { return math.Float32frombits(uint32(v) << 16) }))
	case Float32:
		store(t, view[float32](source.data))
	case Float64:
		store(t, view[float64](source.data))
	case Complex64:
		storeComplex(t, mapped(view[complex64](source.data), func(v complex64) complex128 { return complex128(v) }))
	case Complex128:
		storeComplex(t, view[complex128](source.data))
	}
}

type realNumber interface {
	int | uint8 | int8 | int16 | int32 | int64 | float32 | float64
}

func store[S realNumber](t *Tensor, values []S) {
	switch t.dtype {
	case Bool:
		truths := view[bool](t.data)[:len(values)]
		for i, v := range values {
			truths[i] = v != 0
		}
	case Uint8:
		castReals(t.data, values)
	case Int8:
		castReals(view[int8](t.data), values)
	case Int16:
		castReals(view[int16](t.data), values)
	case Int32:
		castReals(view[int32](t.data), values)
	case Int64:
		castReals(view[int64](t.data), values)
	case Float16:
		fill(t, values, func(v S) float16.Float16 { return float16.Fromfloat32(float32(v)) })
	case BFloat16:
		fill(t, values, func(v S) uint16 { return roundToBFloat16(float32(v)) })
	case Float32:
		castReals(view[float32](t.data), values)
	case Float64:
		castReals(view[float64](t.data), values)
	case Complex64:
		fill(t, values, func(v S) complex64 { return complex(float32(v), 0) })
	case Complex128:
		fill(t, values, func(v S) complex128 { return complex(float64(v), 0) })
	}
}

func storeComplex(t *Tensor, values []complex128) {
	switch t.dtype {
	case Bool:
		fill(t, values, func(v complex128) bool { return v != 0 })
	case Complex64:
		fill(t, values, func(v complex128) complex64 { return complex64(v) })
	case Complex128:
		copy(view[complex128](t.data), values)
	default:
		store(t, mapped(values, func(v complex128) float64 { return real(v) }))
	}
}

func castReals[D, S realNumber](to []D, from []S) {
	if isFloat[S]() && !isFloat[D]() {
		truncate(to, from)
		return
	}
	for i, v := range from {
		to[i] = D(v)
	}
}

// truncate turns what an integer cannot hold into the lowest one, as x86 does. Go leaves that to the processor.
func truncate[D, S realNumber](to []D, from []S) {
	lowest := int64(math.MinInt32)
	if _, wide := any(to).([]int64); wide {
		lowest = math.MinInt64
	}
	for i, v := range from {
		if f := float64(v); f >= float64(lowest) && f < -float64(lowest) {
			to[i] = D(int64(f))
		} else {
			to[i] = D(lowest)
		}
	}
}

func isFloat[T realNumber]() bool { return T(1)/2 != 0 }

func fill[D, S any](t *Tensor, values []S, convert func(S) D) {
	to := view[D](t.data)
	for i, v := range values {
		to[i] = convert(v)
	}
}

func mapped[D, S any](values []S, convert func(S) D) []D {
	to := memory.Make[D](len(values))
	for i, v := range values {
		to[i] = convert(v)
	}
	return to
}

func roundToBFloat16(v float32) uint16 {
	bits := math.Float32bits(v)
	if math.IsNaN(float64(v)) {
		return uint16(bits>>16) | 0x40
	}
	return uint16((bits + 0x7fff + bits>>16&1) >> 16)
}
