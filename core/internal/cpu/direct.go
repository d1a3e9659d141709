package cpu

import (
	"github.com/pir/pir/core/internal/kernel"
	"github.com/pir/pir/internal/driver"
)

// A progression is count numbers that lie step apart.
type progression struct{ first, step, count int }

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

// A convolver runs any convolution as products whose rows are windows. Each part copies the input of a box of
// outputs, with its padding, and the kernel reads the windows from there: no pixel is copied for each tap.
type convolver struct {
	step *driver.Conv
	blocks
	axes [3]boxAxis
	// boxes counts those along each axis. A box is whole rows of the output, or a piece of one.
	boxes     driver.Extent
	windows   kernel.Product
	packed    region
	target    *target
	outOffset int
}

// direct adds a stage that makes the outputs of the slides, the first of which lies at outOffset in each image.
func (b *builder) direct(s *driver.Conv, slides [3]slide, outOffset int) {
	c := &convolver{step: s, target: newTarget(s.Out, &s.Epilogue), outOffset: outOffset}
	taps := [3]progression{slides[0].taps, slides[1].taps, slides[2].taps}
	tapCount := taps[0].count * taps[1].count * taps[2].count
	shape := matrixShape{b.set, tapCount * s.InChannels / s.Groups, s.OutChannels / s.Groups}
	height, width := slides[1].outputs, slides[2].outputs
	fresh := s.InChannels * min(tapCount, slides[1].stride*slides[2].stride+1)
	c.blocks = b.cut(s.Batch*slides[0].outputs, height*width, fresh, shape)

	box := driver.Extent{1, 1, evenShare(width, c.bandRows)}
	if slides[1].outStride == width*slides[2].outStride && c.bandRows >= width {
		box[1] = evenShare(height, c.bandRows/width)
	}
	size := s.InChannels
	for axis := range c.axes {
		c.axes[axis], c.boxes[axis] = newBoxAxis(slides[axis], box[axis]), ceilDiv(slides[axis].outputs, box[axis])
		size *= c.axes[axis].positions()
	}
	c.windows = c.describeWindows()
	c.packed = b.packed(filterPacking(s, shape, taps))
	b.add(s.Batch*c.boxes.Len()*c.groups(), size, c.run)
}

// describeWindows returns where in a box the windows and their taps lie.
func (c *convolver) describeWindows() kernel.Product {
	z, y, x := &c.axes[0], &c.axes[1], &c.axes[2]
	pixel := c.step.InChannels
	row := x.positions() * pixel
	p := kernel.Product{RowStride: x.outputStep * pixel, Depth: pixel / c.step.Groups, OutStride: x.outStride}
	if y.box > 1 {
		p.RowOffsets = make([]int, 0, y.box*x.box)
		for i := range y.box {
			for j := range x.box {
				p.RowOffsets = append(p.RowOffsets, i*y.outputStep*row+j*p.RowStride)
			}
		}
	}
	taps := driver.Extent{z.taps.count, y.taps.count, x.taps.count}
	if taps.Len() == 0 {
		return kernel.Product{OutStride: p.OutStride}
	}
	if c.step.Groups == 1 && x.tapStep == 1 {
		// The taps along a row are adjacent, so they make one.
		taps[2], p.Depth = 1, p.Depth*taps[2]
	}
	p.Taps = make([]int, taps.Len())
	for tap := range p.Taps {
		k := position(taps, tap)
		p.Taps[tap] = (k[0]*z.tapStep*y.positions()+k[1]*y.tapStep)*row + k[2]*x.tapStep*pixel
	}
	return p
}

func (c *convolver) run(frame *driver.Frame, scratch []float32, part int) {
	s, number := c.step, part/c.groups()
	image, first := number/c.boxes.Len(), position(c.boxes, number%c.boxes.Len())
	p, offset := c.windows, c.outOffset+image*s.Output.Len()*s.OutChannels
	p.Rows = 1
	for axis := range first {
		a := &c.axes[axis]
		first[axis] *= a.box
		offset += first[axis] * a.outStride
		p.Rows *= min(a.box, a.outputs-first[axis])
	}
	if p.Depth > 0 {
		c.gather(scratch, buffer[float32](frame, s.X)[image*s.Input.Len()*s.InChannels:], first)
	}
	column, columns := c.group(part % c.groups())
	for group := range s.Groups {
		if p.Depth > 0 {
			p.A = scratch[group*p.Depth:]
		}
		channel := group*c.columns + column
		p.B, p.Columns = c.packed.in(frame)[group*c.size()+column*c.rows:], columns
		c.target.aim(&p.Output, frame, offset+channel, channel)
		c.set.Multiply(&p)
	}
}

// gather copies the input of the box that starts at an output.
func (c *convolver) gather(box, image []float32, first driver.Extent) {
	s, z, y, x := c.step, &c.axes[0], &c.axes[1], &c.axes[2]
	inputRow, boxRow := s.Input[2]*s.InChannels, x.positions()*s.InChannels
	for i := range z.positions() * y.positions() {
		row := box[i*boxRow:][:boxRow]
		depth, height := z.source(first[0], i/y.positions()), y.source(first[1], i%y.positions())
		if depth < 0 || depth >= s.Input[0] || height < 0 || height >= s.Input[1] {
			clear(row)
			continue
		}
		source := image[(depth*s.Input[1]+height)*inputRow:][:inputRow]
		for run := range x.runs {
			pixels := progression{x.source(first[2], run*x.length), x.step, x.length}
			copyPadded(row[run*x.length*s.InChannels:], source, pixels, s.InChannels)
		}
	}
}

// copyPadded copies pixels of a row, with zeros for those that lie outside it.
func copyPadded(to, row []float32, pixels progression, channels int) {
	first, end := inside(pixels.first, pixels.step, pixels.count, len(row)/channels)
	clear(to[:first*channels])
	clear(to[end*channels : pixels.count*channels])
	together := 1
	if pixels.step == 1 {
		together = end - first
	}
	for i := first; i < end; i += together {
		copy(to[i*channels:][:together*channels], row[(pixels.first+i*pixels.step)*channels:])
	}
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
	pack := func(packed, weights, gain, _ []float32, part int) {
		group := part / shape.panels()
		column, columns := shape.panel(part % shape.panels())
		panel := packed[group*shape.size()+column*shape.rows:]
		x := kernel.Plane[float32]{Data: weights, Row: all, Column: ins * all}
		if layout.transposed {
			x.Row, x.Column = outs*all, all
		}
		for i := range counts.Len() {
			tap := 0
			for axis, k := range position(counts, i) {
				tap = tap*layout.size[axis] + taps[axis].first + k*taps[axis].step
			}
			x.Offset = group*ins*outs*all + column*x.Column + tap
			shape.set.Pack(panel[i*ins*shape.set.Padded(columns):], x, ins, gainOf(gain, group*outs+column, columns))
		}
	}
	return packing{weights: s.Filter, gain: s.Gain, layout: layout, size: s.Groups * shape.size(), parts: s.Groups * shape.panels(), pack: pack}
}
