package infermeta

import (
	"fmt"

	"github.com/pir/pir/core/internal/declare/attrconv"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

// Literal returns the tensor that a list of numbers in an attribute spells out.
func Literal(values ir.Array, dtype tensor.DType, shape tensor.Shape) (*tensor.Tensor, error) {
	if _, err := shape.Bytes(dtype); err != nil {
		return nil, err
	}
	// Only int64 holds every integer, and only complex128 every other number.
	integers, others := make([]int64, len(values)), make([]complex128, len(values))
	for i, value := range values {
		z, isComplex := value.(ir.Complex)
		f, isReal := attrconv.Float(value)
		if !isComplex && !isReal {
			return nil, fmt.Errorf("element %d is %T(%v), want a number", i, value, value)
		}
		n, _ := attrconv.Int(value)
		integers[i], others[i] = int64(n), complex(f, 0)
		if isComplex {
			others[i] = complex128(z)
		}
	}
	if tensor.Ints.Has(dtype) {
		return tensor.Vector(integers...).As(dtype).Reshape(shape...)
	}
	return tensor.Vector(others...).As(dtype).Reshape(shape...)
}
