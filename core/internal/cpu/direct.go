package cpu

import (
	"github.com/pir/pir/core/internal/kernel"
	"github.com/pir/pir/core/internal/memory"
	"github.com/pir/pir/internal/driver"
)

// A directConv runs any convolution as GEMMs whose rows are windows. It copies the input of a box of outputs,
// with its padding, and the kernel reads the windows from there: no pixel is copied for each tap.
type directConv struct {
	step *driver.Conv
	matrixShape
	axes [3]boxAxis
	// boxes counts those along each axis. A box is whole rows of the output, or a piece of one.
	boxes   driver.Extent
	boxSize int
	windows kernel.Product
	filter  *factor
	target  *target
	// int8, if there is one, takes the place of filter. The scratch of either lies at spareOffset in the box.
	int8        *int8Matrix
	spareOffset int
}

// filterShape returns that of one group's matrix.
func (b *builder) filterShape(s *driver.Conv, slides [3]slide) matrixShape {
	taps := slides[0].taps.count * slides[1].taps.count * slides[2].taps.count
	return matrixShape{b.set, taps * s.InChannels / s.Groups, s.OutChannels / s.Groups}
}

// newDirectConv prepares to make so many pixels, in boxes whose size is still to be set.
func (b *builder) newDirectConv(s *driver.Conv, slides [3]slide, pixels int) *directConv {
	c := &directConv{step: s, matrixShape: b.filterShape(s, slides), target: newTarget(s.Out, &s.Epilogue)}
	if b.convInInt8(s) {
		c.int8 = b.newInt8Matrix(s.Filter, b.filterLayout(s), s.Out, &s.Epilogue)
		return c
	}
	packing := filterPacking(s, c.matrixShape, [3]progression{slides[0].taps, slides[1].taps, slides[2].taps})
	c.filter = b.newFactor(packing, c.matrixShape, s.Groups, pixels, windowRuns(s, slides).Len())
	return c
}

// windowRuns counts the runs of a window along each axis. Taps along a row that are adjacent make one.
func windowRuns(s *driver.Conv, slides [3]slide) driver.Extent {
	runs := driver.Extent{slides[0].taps.count, slides[1].taps.count, slides[2].taps.count}
	if x := slides[2]; s.Groups == 1 && x.dilation == 1 && x.stride <= x.taps.count {
		runs[2] = 1
	}
	return runs
}

func (c *directConv) setBox(slides [3]slide, box driver.Extent) {
	floats := c.step.InChannels
	for axis := range c.axes {
		c.axes[axis], c.boxes[axis] = newBoxAxis(slides[axis], box[axis]), ceilDiv(slides[axis].outputs, box[axis])
		floats *= c.axes[axis].positions()
	}
	c.windows, c.spareOffset = c.describeWindows(windowRuns(c.step, slides)), wholeLines(floats)
	if c.int8 != nil {
		c.boxSize = c.spareOffset + c.int8.scratch(box.Len())
	} else {
		c.boxSize = c.spareOffset + c.filter.scratch(box.Len())
	}
}

// direct adds a stage that makes the outputs of the slides, the first of which lies at outOffset in each image.
func (b *builder) direct(s *driver.Conv, slides [3]slide, outOffset int) {
	planes, height, width := s.Batch*slides[0].outputs, slides[1].outputs, slides[2].outputs
	c := b.newDirectConv(s, slides, height*width)
	var cuts blocks
	if c.int8 != nil {
		cuts = b.cutInt8(planes, height*width, c.matrixShape)
	} else {
		fresh := min(c.rows*s.Groups, s.InChannels*(slides[1].stride*slides[2].stride+1))
		cuts = b.cutFor(c.filter, planes, height*width, fresh)
	}
	box := driver.Extent{1, 1, evenShare(width, cuts.bandRows)}
	if slides[1].outStride == width*slides[2].outStride && cuts.bandRows >= width {
		box[1] = evenShare(height, cuts.bandRows/width)
	}
	c.setBox(slides, box)
	b.add(s.Batch*c.boxes.Len()*cuts.groups(), c.boxSize, func(frame *driver.Frame, scratch []float32, part int) {
		number := part / cuts.groups()
		image, first := number/c.boxes.Len(), position(c.boxes, number%c.boxes.Len())
		offset, pixels := outOffset+image*s.Output.Len()*s.OutChannels, 1
		for axis := range first {
			first[axis] *= box[axis]
			offset += first[axis] * slides[axis].outStride
			pixels *= min(box[axis], slides[axis].outputs-first[axis])
		}
		c.gather(frame, scratch, inputMap(frame, s), image, first)
		column, columns := cuts.group(part % cuts.groups())
		c.multiply(frame, scratch, pixels, column, columns, offset, buffer[float32](frame, s.Out)[offset:])
	})
}

// directRows prepares a convolution of images, with a box for each row.
func (b *builder) directRows(s *driver.Conv) rowProducer {
	c := b.newDirectConv(s, slidesOf(s), s.Output.Len())
	c.setBox(slidesOf(s), driver.Extent{1, 1, s.Output[2]})
	return rowProducer{c.boxSize * floatSize, func(frame *driver.Frame, scratch []byte, in featureMap, row int, out []float32) {
		box := elements[float32](scratch)
		c.gather(frame, box, in, row/s.Output[1], driver.Extent{0, row % s.Output[1], 0})
		c.multiply(frame, box, s.Output[2], 0, c.columns, row*len(out), out)
	}}
}

// describeWindows returns where in a box the windows and their taps lie.
func (c *directConv) describeWindows(runs driver.Extent) kernel.Product {
	z, y, x := &c.axes[0], &c.axes[1], &c.axes[2]
	pixel := c.step.InChannels
	row := x.positions() * pixel
	p := kernel.Product{RowStride: x.outputStep * pixel, OutStride: x.outStride}
	if y.box > 1 {
		p.RowOffsets = make([]int, 0, y.box*x.box)
		for i := range y.box {
			for j := range x.box {
				p.RowOffsets = append(p.RowOffsets, i*y.outputStep*row+j*p.RowStride)
			}
		}
	}
	if runs.Len() == 0 {
		return kernel.Product{OutStride: p.OutStride}
	}
	p.Taps, p.Depth = memory.Make[int](runs.Len()), c.rows/runs.Len()
	for tap := range p.Taps {
		k := position(runs, tap)
		p.Taps[tap] = (k[0]*z.tapStep*y.positions()+k[1]*y.tapStep)*row + k[2]*x.tapStep*pixel
	}
	return p
}

// multiply makes some columns of each group for a box, whose first pixel belongs at an offset in the output.
func (c *directConv) multiply(frame *driver.Frame, box []float32, pixels, column, columns, offset int, out []float32) {
	p := c.windows
	p.Rows, p.Columns = pixels, columns
	if c.int8 != nil {
		p.A = box
		c.int8.multiply(frame, box[c.spareOffset:], &p, column, offset+column, out[column:])
		return
	}
	for group := range c.step.Groups {
		channel := group*c.columns + column
		p.A = box[group*p.Depth:]
		c.target.divert(&p.Output, frame, offset+channel, channel, out[channel:])
		c.filter.multiply(frame, box[c.spareOffset:], &p, group, column)
	}
}

// gather copies the input of the box that starts at an output.
func (c *directConv) gather(frame *driver.Frame, box []float32, in featureMap, image int, first driver.Extent) {
	s, z, y, x := c.step, &c.axes[0], &c.axes[1], &c.axes[2]
	boxRow := x.positions() * s.InChannels
	for i := range z.positions() * y.positions() {
		row := box[i*boxRow:][:boxRow]
		depth, height := z.source(first[0], i/y.positions()), y.source(first[1], i%y.positions())
		if depth < 0 || depth >= s.Input[0] || height < 0 || height >= s.Input[1] {
			clear(row)
			continue
		}
		number := (image*s.Input[0]+depth)*s.Input[1] + height
		for run := range x.runs {
			to, pixels := row[run*x.length*s.InChannels:], progression{x.source(first[2], run*x.length), x.step, x.length}
			if s.Parts == nil {
				copyPadded(to, in.row(number), pixels, s.InChannels)
			} else {
				c.joinPadded(frame, to, number, pixels)
			}
		}
	}
}

// joinPadded is like copyPadded, for a row of an input that is in parts.
func (c *directConv) joinPadded(frame *driver.Frame, to []float32, row int, pixels progression) {
	s := c.step
	first, end := clearPadding(to, pixels, s.Input[2], s.InChannels)
	if first == end {
		return
	}
	for _, part := range s.Parts {
		from := kernel.Plane[float32]{
			Data: buffer[float32](frame, part.X), Offset: (row*s.Input[2] + pixels.at(first)) * part.Channels, Row: pixels.step * part.Channels, Column: 1,
		}
		place := kernel.Plane[float32]{Data: to, Offset: first*s.InChannels + part.First, Row: s.InChannels, Column: 1}
		kernel.LoopsOf[float32](c.set).Move(place, from, end-first, part.Channels)
	}
}

// clearPadding writes zeros for the pixels that lie outside a row, and returns the range of the others.
func clearPadding(to []float32, pixels progression, width, channels int) (first, end int) {
	first, end = inside(pixels.first, pixels.step, pixels.count, width)
	clear(to[:first*channels])
	clear(to[end*channels : pixels.count*channels])
	return first, end
}

// copyPadded copies pixels of a row, with zeros for those that lie outside it.
func copyPadded(to, row []float32, pixels progression, channels int) {
	first, end := clearPadding(to, pixels, len(row)/channels, channels)
	together := 1
	if pixels.step == 1 {
		together = end - first
	}
	for i := first; i < end; i += together {
		copy(to[i*channels:][:together*channels], row[pixels.at(i)*channels:])
	}
}
