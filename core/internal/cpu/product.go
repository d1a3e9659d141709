package cpu

import (
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

func (d *Device) prepareProduct(s *driver.Product, _ driver.Constants) (driver.Task, error) {
	switch s.DType {
	case tensor.Float32:
		return plainProduct(d, s, finishFloats[float32]), nil
	case tensor.Float64:
		return plainProduct(d, s, finishFloats[float64]), nil
	case tensor.Int64:
		return plainProduct[int64](d, s, nil), nil
	case tensor.Complex128:
		return plainProduct[complex128](d, s, nil), nil
	default:
		return nil, unsupported(s, s.DType)
	}
}

func (d *Device) prepareConv(s *driver.Conv, _ driver.Constants) (driver.Task, error) {
	switch s.DType {
	case tensor.Float32:
		return plainConv[float32](d, s), nil
	case tensor.Float64:
		return plainConv[float64](d, s), nil
	default:
		return nil, unsupported(s, s.DType)
	}
}
