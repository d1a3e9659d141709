package cpu

import (
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

var unit = driver.Extent{1, 1, 1}

func (d *Device) prepareConv(s *driver.Conv, constants driver.Constants) (driver.Task, error) {
	switch {
	case s.DType == tensor.Float64:
		return plainConv[float64](d, s), nil
	case s.DType != tensor.Float32:
		return nil, unsupported(s, s.DType)
	case s.FLOPs() == 0 || s.Input.Len() == 0 || s.Output.Len() == 0:
		return plainConv[float32](d, s), nil
	}
	b := &builder{Device: d, constants: constants}
	b.conv(s)
	return b.task(), nil
}

// conv chooses how to run a convolution that is not empty. The number of threads has no say, so it changes no bit.
func (b *builder) conv(s *driver.Conv) {
	switch {
	case s.Transposed && expands(s):
		b.expand(s)
	case s.Transposed:
		b.transposed(s)
	case s.Groups == s.InChannels && s.Groups == s.OutChannels && s.Groups >= b.set.Lanes():
		b.depthwise(s)
	case s.Groups == 1 && s.Size == unit && s.Stride == unit && s.Pad == driver.Extent{} && s.Input == s.Output:
		b.product(pointwise(s))
	default:
		if side := b.winogradSide(s); side > 0 {
			b.winograd(s, side)
		} else {
			b.direct(s, slidesOf(s), 0)
		}
	}
}

// pointwise returns the product that a 1×1 convolution is.
func pointwise(s *driver.Conv) *driver.Product {
	return &driver.Product{
		DType: s.DType, M: s.Batch * s.Output.Len(), N: s.OutChannels, K: s.InChannels, Epilogue: s.Epilogue,
		A:   driver.View{Buffer: s.X, Strides: []int{s.InChannels, 1}},
		B:   driver.View{Buffer: s.Filter, Strides: []int{1, s.InChannels}},
		Out: driver.View{Buffer: s.Out, Strides: []int{s.OutChannels, 1}},
	}
}

// inside returns the range of i below count for which start + i·step lies in [0, extent).
func inside(start, step, count, extent int) (first, end int) {
	first = min(count, ceilDiv(max(0, -start), step))
	return first, max(first, min(count, ceilDiv(max(0, extent-start), step)))
}
