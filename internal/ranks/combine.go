package ranks

import (
	"unsafe"

	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// combine sets each element of out from those of a and b. Out may be a.
func combine(how driver.Combiner, dtype tensor.DType, out, a, b []byte) {
	switch dtype {
	case tensor.Int32:
		combineReal[int32](how, out, a, b)
	case tensor.Int64:
		combineReal[int64](how, out, a, b)
	case tensor.Float32:
		combineReal[float32](how, out, a, b)
	case tensor.Float64:
		combineReal[float64](how, out, a, b)
	case tensor.Complex64:
		arithmetic(how, elements[complex64](out), elements[complex64](a), elements[complex64](b))
	case tensor.Complex128:
		arithmetic(how, elements[complex128](out), elements[complex128](a), elements[complex128](b))
	}
}

type ordered interface {
	int32 | int64 | float32 | float64
}

func combineReal[T ordered](how driver.Combiner, outBytes, aBytes, bBytes []byte) {
	out, a, b := elements[T](outBytes), elements[T](aBytes), elements[T](bBytes)
	switch how {
	case driver.CombineMax:
		for i := range out {
			out[i] = max(a[i], b[i])
		}
	case driver.CombineMin:
		for i := range out {
			out[i] = min(a[i], b[i])
		}
	default:
		arithmetic(how, out, a, b)
	}
}

func arithmetic[T ordered | complex64 | complex128](how driver.Combiner, out, a, b []T) {
	a, b = a[:len(out)], b[:len(out)]
	if how == driver.CombineProduct {
		for i := range out {
			out[i] = a[i] * b[i]
		}
		return
	}
	for i := range out {
		out[i] = a[i] + b[i]
	}
}

func elements[T any](data []byte) []T {
	var element T
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(data))), len(data)/int(unsafe.Sizeof(element)))
}
