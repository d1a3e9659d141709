package infermeta

import "github.com/pir/pir/core/tensor"

// RealOf returns the dtype of a complex number's parts. Any other dtype stays as it is.
func RealOf(dtype tensor.DType) tensor.DType {
	switch dtype {
	case tensor.Complex64:
		return tensor.Float32
	case tensor.Complex128:
		return tensor.Float64
	default:
		return dtype
	}
}

// ComplexOf returns the complex dtype whose parts hold a float, or the parts of a complex dtype.
func ComplexOf(dtype tensor.DType) tensor.DType {
	if RealOf(dtype) == tensor.Float64 {
		return tensor.Complex128
	}
	return tensor.Complex64
}
