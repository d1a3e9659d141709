package cpu

import (
	"github.com/pir/pir/core/internal/kernel"
	"github.com/pir/pir/internal/driver"
)

// A depthwiser runs a convolution in which each channel is a group, on its input in place.
type depthwiser struct {
	set    kernel.Set
	step   *driver.Conv
	packed region
	target *target
	// sliding says that the kernel takes whole rows of the window. Otherwise each tap is a line of its own.
	sliding bool
	// The outputs from first up to end can share their lines; the others of a row go one by one.
	first, end int
}

type depthwiseLayout struct{ channels, taps int }

func (b *builder) depthwise(s *driver.Conv) {
	d := b.newDepthwiser(s)
	rows, rowSize := s.Batch*s.Output[0]*s.Output[1], s.Output[2]*s.OutChannels
	run := ceilDiv(leastWork, rowSize*s.Size.Len())
	b.addStage(d.scratch(), stage{ceilDiv(rows, run), func(frame *driver.Frame, scratch []byte, part int) {
		for row := part * run; row < min(rows, (part+1)*run); row++ {
			d.row(frame, scratch, row)
		}
	}})
}

func (b *builder) newDepthwiser(s *driver.Conv) *depthwiser {
	d := &depthwiser{set: b.set, step: s, target: newTarget(s.Out, &s.Epilogue)}
	width, stride, pad := s.Size[2], s.Stride[2], s.Pad[2]
	if d.sliding = s.Dilation[2] == 1 && kernel.HasDepthwise(width, stride); d.sliding {
		d.first, d.end = inside(width/2-pad, stride, s.Output[2], s.Input[2])
	} else {
		d.first, d.end = inside(-pad, stride, s.Output[2], s.Input[2]-(width-1)*s.Dilation[2])
	}
	set, channels, taps := b.set, s.InChannels, s.Size.Len()
	d.packed = b.packed(packing{
		weights: s.Filter, gain: s.Gain, layout: depthwiseLayout{channels, taps}, size: set.Padded(channels) * taps, parts: 1,
		pack: func(packed, weights, gain, _ []float32, _ int) {
			for start := 0; start < channels; start += set.Lanes() {
				channel := min(start, channels-set.Lanes())
				x := kernel.Plane[float32]{Data: weights, Offset: channel * taps, Row: 1, Column: taps}
				set.Pack(packed[start*taps:], x, taps, gainOf(gain, channel, set.Lanes()))
			}
		},
	})
	return d
}

// scratch returns the bytes that the lines of a window take.
func (d *depthwiser) scratch() int { return d.step.Size.Len() * sizeOf[kernel.Line]() }

// row makes one row of the output.
func (d *depthwiser) row(frame *driver.Frame, scratch []byte, row int) {
	s, lines := d.step, elements[kernel.Line](scratch)
	k := &kernel.Depthwise{X: buffer[float32](frame, s.X), Channels: s.InChannels, Weights: d.packed.in(frame), Taps: s.Size.Len()}
	for pixel := 0; pixel < s.Output[2]; pixel += k.Pixels {
		start, shared := pixel*s.Stride[2]-s.Pad[2], pixel == d.first && d.end > d.first
		if k.Pixels = 1; shared {
			k.Pixels = d.end - d.first
		}
		if shared && d.sliding {
			k.Width, k.Stride, k.Step, k.Column, k.Columns = s.Size[2], s.Stride[2], s.InChannels, start, s.Input[2]
			k.Lines = d.appendLines(lines[:0], row, 0, 0, 1)
		} else {
			k.Width, k.Stride, k.Step, k.Column, k.Columns = 1, 1, s.Stride[2]*s.InChannels, 0, k.Pixels
			first, end := inside(start, s.Dilation[2], s.Size[2], s.Input[2])
			k.Lines = d.appendLines(lines[:0], row, start, first, end)
		}
		d.target.aim(&k.Output, frame, (row*s.Output[2]+pixel)*s.OutChannels, 0)
		d.set.Depthwise(k)
	}
}

// appendLines appends, for each row of a window that meets the input, its taps from first up to end.
// The window starts at a column of the input.
func (d *depthwiser) appendLines(lines []kernel.Line, row, column, first, end int) []kernel.Line {
	s := d.step
	plane := row / s.Output[1]
	image, front, top := plane/s.Output[0], plane%s.Output[0]*s.Stride[0]-s.Pad[0], row%s.Output[1]*s.Stride[1]-s.Pad[1]
	firstZ, endZ := inside(front, s.Dilation[0], s.Size[0], s.Input[0])
	firstY, endY := inside(top, s.Dilation[1], s.Size[1], s.Input[1])
	for z := firstZ; z < endZ; z++ {
		for y := firstY; y < endY; y++ {
			inputRow := (image*s.Input[0]+front+z*s.Dilation[0])*s.Input[1] + top + y*s.Dilation[1]
			for x := first; x < end; x++ {
				pixel := inputRow*s.Input[2] + column + x*s.Dilation[2]
				lines = append(lines, kernel.Line{Offset: pixel * s.InChannels, Tap: (z*s.Size[1]+y)*s.Size[2] + x})
			}
		}
	}
	return lines
}
