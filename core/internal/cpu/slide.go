package cpu

import (
	"github.com/pir/pir/core/internal/kernel"
	"github.com/pir/pir/internal/driver"
)

// A progression is count numbers that lie step apart.
type progression struct{ first, step, count int }

func (p progression) at(i int) int { return p.first + i*p.step }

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

type filterLayout struct {
	matrixShape
	groups     int
	size       driver.Extent
	transposed bool
	taps       [3]progression
}

// filterPacking packs a matrix for each group, with a row for each of the given taps and each input channel.
func filterPacking(s *driver.Conv, shape matrixShape, taps [3]progression) packing {
	ins, outs, all := s.InChannels/s.Groups, shape.columns, s.Size.Len()
	layout := filterLayout{shape, s.Groups, s.Size, s.Transposed, taps}
	counts := driver.Extent{taps[0].count, taps[1].count, taps[2].count}
	pack := func(packed, weights, gain, scratch []float32, part int) {
		group := part / shape.panels()
		column, columns := shape.panel(part % shape.panels())
		panel, width := packed[group*shape.size()+column*shape.rows:], shape.set.Padded(columns)
		weights, gain = weights[group*ins*outs*all:], gainOf(gain, group*outs+column, columns)
		x, tapStep := kernel.Plane[float32]{Data: weights[column*all:], Row: outs * all, Column: all}, 1
		if !layout.transposed {
			// Turning all the taps at once is much faster than picking each out.
			shape.set.Pack(scratch, kernel.Plane[float32]{Data: weights[column*ins*all:], Row: 1, Column: ins * all}, ins*all, ones[:columns])
			x, tapStep = kernel.Plane[float32]{Data: scratch, Row: all * width, Column: 1}, width
		}
		for i := range counts.Len() {
			tap := 0
			for axis, k := range position(counts, i) {
				tap = tap*layout.size[axis] + taps[axis].at(k)
			}
			x.Offset = tap * tapStep
			shape.set.Pack(panel[i*ins*width:], x, ins, gain)
		}
	}
	return packing{
		weights: s.Filter, gain: s.Gain, layout: layout, pack: pack,
		size: s.Groups * shape.size(), parts: s.Groups * shape.panels(), scratch: ins * all * shape.widest(),
	}
}
