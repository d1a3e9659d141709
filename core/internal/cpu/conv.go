package cpu

import (
	"slices"

	"github.com/pir/pir/core/internal/kernel"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

var unit = driver.Extent{1, 1, 1}

func (d *Backend) prepareConv(s *driver.Conv, constants driver.Constants) (driver.Task, error) {
	switch {
	case s.DType == tensor.Float64:
		return plainConv[float64](d, s), nil
	case s.DType != tensor.Float32:
		return nil, unsupported(s, s.DType)
	}
	b := &builder{Backend: d, constants: constants}
	switch b.method(s) {
	case plainMethod:
		return plainConv[float32](d, s), nil
	case directMethod:
		b.direct(s, slidesOf(s), 0)
	case pointwiseMethod:
		b.gemm(s.AsGEMM())
	case winogradMethod:
		form, _ := b.winogradForm(s)
		b.winograd(s, form)
	case phaseMethod:
		b.transposed(s)
	case depthwiseMethod:
		b.byRows(s, b.rowProducer(s))
	case spacedMethod:
		b.spacedDepthwise(s)
	case expandMethod:
		b.byRows(s, b.expandingRows(s))
	}
	return b.task(), nil
}

// A method is a way to run a float32 convolution.
type method uint8

const (
	plainMethod method = iota
	directMethod
	pointwiseMethod
	depthwiseMethod
	spacedMethod
	winogradMethod
	expandMethod
	phaseMethod
)

// method chooses how to run a convolution. The number of threads has no say, so it changes no bit.
func (b *builder) method(s *driver.Conv) method {
	_, fillsVector := b.set.ForDepthwise(s.Groups)
	switch {
	case s.FLOPs() == 0 || s.Input.Len() == 0 || s.Output.Len() == 0:
		return plainMethod
	case s.Parts != nil:
		return directMethod
	case s.Transposed && expands(s):
		return expandMethod
	case s.Groups == s.InChannels && s.Groups == s.OutChannels && fillsVector:
		if b.crowded(s) || needsMargins(s) {
			return spacedMethod
		}
		return depthwiseMethod
	case s.Transposed:
		return phaseMethod
	case s.Pointwise():
		return pointwiseMethod
	}
	if _, found := b.winogradForm(s); found {
		return winogradMethod
	}
	return directMethod
}

// Joins implements [driver.Joiner]. The direct method copies its input into the cache anyway, and can do so from parts.
func (d *Backend) Joins(s *driver.Conv, constants driver.Constants) bool {
	// With more weights the concat is a small share of the time, and each group of columns would repeat it.
	const mostWeights = 256 << 10
	b, whole := &builder{Backend: d, constants: constants}, *s
	whole.Parts = nil
	return s.DType == tensor.Float32 && !s.Transposed && s.Batch*s.Input.Len()*s.InChannels >= chainedFloats &&
		s.InChannels*s.OutChannels*s.Size.Len() <= mostWeights && slices.Contains([]method{directMethod, pointwiseMethod}, b.method(&whole))
}

// rowProducer prepares a convolution whose method is direct, pointwise, depthwise or expand.
func (b *builder) rowProducer(s *driver.Conv) rowProducer {
	switch b.method(s) {
	case pointwiseMethod:
		return b.pointwiseRows(s)
	case depthwiseMethod:
		return b.newDepthwiseConv(s, s.InChannels).rows()
	case expandMethod:
		return b.expandingRows(s)
	default:
		return b.directRows(s)
	}
}

func (b *builder) pointwiseRows(s *driver.Conv) rowProducer {
	if b.convInInt8(s) {
		return b.int8PointwiseRows(s)
	}
	shape, target := matrixShape{b.set, s.InChannels, s.OutChannels}, newTarget(s.Out, &s.Epilogue)
	gemm := s.AsGEMM()
	filter, _ := b.packMatrices(gemm.B, nil, byChannelScale(s.ChannelScale), shape, gemm.M)
	return rowProducer{filter.scratch(s.Input[2]) * floatSize, func(frame *driver.Frame, scratch []byte, in featureMap, row int, out []float32) {
		p := &kernel.Product{A: in.data[in.offset(row):], Rows: s.Input[2], RowStride: shape.rows, Depth: shape.rows, Columns: shape.columns, OutStride: shape.columns}
		target.divert(&p.Output, frame, row*len(out), 0, out)
		filter.multiply(frame, elements[float32](scratch), p, 0, 0)
	}}
}

// flat reports whether a convolution is of images, with nothing to do along the depth.
func flat(s *driver.Conv) bool {
	return s.Input[0] == 1 && s.Output[0] == 1 && s.Size[0] == 1 && s.Pad[0] == 0
}
