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

func (b *builder) depthwiseRows(s *driver.Conv) rowMaker {
	set, _ := b.set.ForDepthwise(s.Groups)
	d := &depthwiser{set: set, step: s, target: newTarget(s.Out, &s.Epilogue)}
	width, stride, pad := s.Size[2], s.Stride[2], s.Pad[2]
	if d.sliding = s.Dilation[2] == 1 && kernel.HasDepthwise(width, stride); d.sliding {
		d.first, d.end = inside(width/2-pad, stride, s.Output[2], s.Input[2])
	} else {
		d.first, d.end = inside(-pad, stride, s.Output[2], s.Input[2]-(width-1)*s.Dilation[2])
	}
	channels, taps := s.InChannels, s.Size.Len()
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
	return rowMaker{taps * sizeOf[kernel.Line](), d.makeRow}
}

func (d *depthwiser) makeRow(frame *driver.Frame, scratch []byte, in sheet, row int, out []float32) {
	s, lines := d.step, elements[kernel.Line](scratch)
	k := &kernel.Depthwise{X: in.data, Channels: s.InChannels, Weights: d.packed.in(frame), Taps: s.Size.Len()}
	for pixel := 0; pixel < s.Output[2]; pixel += k.Pixels {
		start, shared := pixel*s.Stride[2]-s.Pad[2], pixel == d.first && d.end > d.first
		if k.Pixels = 1; shared {
			k.Pixels = d.end - d.first
		}
		if shared && d.sliding {
			k.Width, k.Stride, k.Step, k.Column, k.Columns = s.Size[2], s.Stride[2], s.InChannels, start, s.Input[2]
			k.Lines = d.appendLines(lines[:0], in, row, 0, 0, 1)
		} else {
			k.Width, k.Stride, k.Step, k.Column, k.Columns = 1, 1, s.Stride[2]*s.InChannels, 0, k.Pixels
			first, end := inside(start, s.Dilation[2], s.Size[2], s.Input[2])
			k.Lines = d.appendLines(lines[:0], in, row, start, first, end)
		}
		d.target.divert(&k.Output, frame, (row*s.Output[2]+pixel)*s.OutChannels, 0, out[pixel*s.OutChannels:])
		d.set.Depthwise(k)
	}
}

// appendLines appends, for each row of a window that meets the input, its taps from first up to end.
// The window starts at a column of the input.
func (d *depthwiser) appendLines(lines []kernel.Line, in sheet, row, column, first, end int) []kernel.Line {
	s := d.step
	plane := row / s.Output[1]
	image, front, top := plane/s.Output[0], plane%s.Output[0]*s.Stride[0]-s.Pad[0], row%s.Output[1]*s.Stride[1]-s.Pad[1]
	firstZ, endZ := inside(front, s.Dilation[0], s.Size[0], s.Input[0])
	firstY, endY := inside(top, s.Dilation[1], s.Size[1], s.Input[1])
	for z := firstZ; z < endZ; z++ {
		for y := firstY; y < endY; y++ {
			start := in.offset((image*s.Input[0]+front+z*s.Dilation[0])*s.Input[1] + top + y*s.Dilation[1])
			for x := first; x < end; x++ {
				offset := start + (column+x*s.Dilation[2])*s.InChannels
				lines = append(lines, kernel.Line{Offset: offset, Tap: (z*s.Size[1]+y)*s.Size[2] + x})
			}
		}
	}
	return lines
}
