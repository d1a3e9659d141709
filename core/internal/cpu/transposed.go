package cpu

import (
	"github.com/pir/pir/core/internal/kernel"
	"github.com/pir/pir/core/internal/memory"
	"github.com/pir/pir/internal/driver"
)

// transposed runs a transposed convolution as an ordinary one for each phase: the outputs that lie a whole
// number of strides apart, and so meet the same taps.
func (b *builder) transposed(s *driver.Conv) {
	whole, phases := slidesOf(s), phasesOf(s)
	counts := driver.Extent{len(phases[0]), len(phases[1]), len(phases[2])}
	for number := range counts.Len() {
		slides, outOffset := whole, 0
		for axis, phase := range position(counts, number) {
			slides[axis] = phases[axis][phase]
			outOffset += phase * whole[axis].outStride
		}
		b.direct(s, slides, outOffset)
	}
}

// phasesOf returns the slide of each phase along each axis. An ordinary convolution has one phase.
func phasesOf(s *driver.Conv) (phases [3][]slide) {
	const bytesPerPhase = 2048 // for its stage
	count := 1
	for axis, whole := range slidesOf(s) {
		if !s.Transposed {
			phases[axis] = []slide{whole}
			continue
		}
		along := min(whole.stride, whole.outputs)
		count *= max(along, 1)
		memory.Need(count, bytesPerPhase)
		for phase := range along {
			phases[axis] = append(phases[axis], phaseOf(whole, phase))
		}
	}
	return phases
}

// phaseOf returns the ordinary slide that makes the outputs phase, phase + stride, ... of a transposed one.
func phaseOf(s slide, phase int) slide {
	result := slide{stride: 1, dilation: 1, outputs: ceilDiv(s.outputs-phase, s.stride), outStride: s.outStride * s.stride}
	// Later taps read earlier inputs.
	for k := s.taps.count - 1; k >= 0; k-- {
		reach := k*s.dilation - s.pad - phase
		if reach%s.stride != 0 {
			continue
		}
		result.taps.count++
		switch result.taps.count {
		case 1:
			result.taps.first, result.pad = k, reach/s.stride
		case 2:
			result.taps.step, result.dilation = k-result.taps.first, result.pad-reach/s.stride
		}
	}
	return result
}

// expands reports whether a transposed convolution turns each input pixel into a patch of its own.
func expands(s *driver.Conv) bool {
	scaled := driver.Extent{s.Input[0] * s.Size[0], s.Input[1] * s.Size[1], s.Input[2] * s.Size[2]}
	return s.Groups == 1 && s.Stride == s.Size && s.Dilation == unit && s.Pad == driver.Extent{} && s.Output == scaled
}

// An expandingConv runs a convolution that expands. A row of the input times the weights of one row of the patch
// is a row of the output.
type expandingConv struct {
	step *driver.Conv
	matrixShape
	packed, bias region
	target       *target
}

// The layouts of the weights of an expandingConv, and of its bias.
type (
	patchLayout struct {
		matrixShape
		size driver.Extent
	}
	repeatLayout struct{ times int }
)

func (b *builder) expandingRows(s *driver.Conv) rowProducer {
	width, patchRows := s.Size[2], s.Size[0]*s.Size[1]
	shape := matrixShape{b.set, s.InChannels, width * s.OutChannels}
	e := &expandingConv{step: s, matrixShape: shape, target: newTarget(s.Out, &s.Epilogue)}
	e.packed = b.packed(packing{
		weights: s.Filter, channelScale: s.ChannelScale, layout: patchLayout{shape, s.Size}, holds: patchRows * shape.rows * shape.columns,
		size: patchRows * shape.size(), parts: patchRows, scratch: shape.rows * shape.columns, pack: e.pack,
	})
	if s.Bias != driver.None {
		e.bias = b.packed(packing{
			weights: s.Bias, layout: repeatLayout{width}, size: shape.columns, parts: 1,
			pack: func(packed, bias, _, _ []float32, _ int) {
				for k := range width {
					copy(packed[k*s.OutChannels:], bias[:s.OutChannels])
				}
			},
		})
	}
	return rowProducer{make: e.makeRow}
}

func (e *expandingConv) pack(packed, weights, channelScale, scratch []float32, patchRow int) {
	outs, width, taps := e.step.OutChannels, e.step.Size[2], e.step.Size.Len()
	for i := range e.rows {
		for column := range e.columns {
			k, o := column/outs, column%outs
			scratch[i*e.columns+column] = weights[(i*outs+o)*taps+patchRow*width+k] * channelScaleOf(channelScale, o, 1)[0]
		}
	}
	e.matrixShape.pack(packed[patchRow*e.size():], kernel.Plane[float32]{Data: scratch, Row: e.columns, Column: 1}, nil)
}

func (e *expandingConv) makeRow(frame *driver.Frame, _ []byte, in featureMap, row int, out []float32) {
	s := e.step
	plane, height := row/s.Output[1], row%s.Output[1]
	patchRow := plane%s.Size[0]*s.Size[1] + height%s.Size[1]
	p := &kernel.Product{
		A: in.row(plane/s.Size[0]*s.Input[1] + height/s.Size[1]), Rows: s.Input[2], RowStride: e.rows, Depth: e.rows,
		B: e.packed.in(frame)[patchRow*e.size():], Columns: e.columns, OutStride: e.columns,
	}
	e.target.divert(&p.Output, frame, row*len(out), 0, out)
	p.Bias = e.bias.in(frame)
	e.set.Multiply(p)
}
