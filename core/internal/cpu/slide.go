package cpu

import (
	"github.com/pir/pir/internal/driver"
)

// A progression is count numbers that lie step apart.
type progression struct{ first, step, count int }

func (p progression) at(i int) int { return p.first + i*p.step }

// within reports whether all lie in [0, extent).
func (p progression) within(extent int) bool { return p.first >= 0 && p.at(p.count-1) < extent }

// inside returns the range of i below count for which start + i·step lies in [0, extent).
func inside(start, step, count, extent int) (first, end int) {
	first = min(count, ceilDiv(max(0, -start), step))
	return first, max(first, min(count, ceilDiv(max(0, extent-start), step)))
}

// A slide is how a window moves along one axis.
type slide struct {
	// taps are positions in the filter. The k-th of them, for output o, reads o·stride + k·dilation - pad.
	taps                  progression
	stride, dilation, pad int
	// The outputs lie outStride elements apart.
	outputs, outStride int
}

func slidesOf(s *driver.Conv) (slides [3]slide) {
	outStride := s.OutChannels
	for axis := 2; axis >= 0; axis-- {
		slides[axis] = slide{progression{0, 1, s.Size[axis]}, s.Stride[axis], s.Dilation[axis], s.Pad[axis], s.Output[axis], outStride}
		outStride *= s.Output[axis]
	}
	return slides
}

// A boxAxis lays out, along one axis, the padded input that a box of outputs needs: as it lies, in one run,
// or if the windows leave much of that unused, in one run for each tap.
type boxAxis struct {
	slide
	box int
	// Each run takes length input positions that lie step apart.
	runs, length, step int
	// The positions in the box of neighbouring outputs and neighbouring taps differ by this much.
	outputStep, tapStep int
}

func newBoxAxis(s slide, box int) boxAxis {
	if span := (box-1)*s.stride + (s.taps.count-1)*s.dilation + 1; s.taps.count > 0 && span <= box*s.taps.count {
		return boxAxis{slide: s, box: box, runs: 1, length: span, step: 1, outputStep: s.stride, tapStep: s.dilation}
	}
	return boxAxis{slide: s, box: box, runs: s.taps.count, length: box, step: s.stride, outputStep: 1, tapStep: box}
}

func (a *boxAxis) positions() int { return a.runs * a.length }

// source returns the input position that a position of the box holds, for the box that starts at an output.
func (a *boxAxis) source(output, position int) int {
	return output*a.stride - a.pad + position/a.length*a.dilation + position%a.length*a.step
}
