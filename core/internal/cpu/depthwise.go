package cpu

import (
	"github.com/pir/pir/core/internal/kernel"
	"github.com/pir/pir/internal/driver"
)

// A depthwiseConv runs a convolution in which each channel is a group.
type depthwiseConv struct {
	set  kernel.Set
	step *driver.Conv
	// phases has, for each axis, slides that take turns at the outputs.
	phases [3][]slide
	// pitch is the number of floats from one pixel of the input to the next.
	pitch  int
	packed region
	target *target
}

type depthwiseLayout struct{ channels, taps int }

func (b *builder) newDepthwiseConv(s *driver.Conv, pitch int) *depthwiseConv {
	set, _ := b.set.ForDepthwise(s.Groups)
	d := &depthwiseConv{set: set, step: s, phases: phasesOf(s), pitch: pitch, target: newTarget(s.Out, &s.Epilogue)}
	channels, taps := s.InChannels, s.Size.Len()
	d.packed = b.packed(packing{
		weights: s.Filter, channelScale: s.ChannelScale, layout: depthwiseLayout{channels, taps},
		holds: channels * taps, size: set.Padded(channels) * taps, parts: 1,
		pack: func(packed, weights, channelScale, _ []float32, _ int) {
			for start := 0; start < channels; start += set.Lanes() {
				channel := min(start, channels-set.Lanes())
				x := kernel.Plane[float32]{Data: weights, Offset: channel * taps, Row: 1, Column: taps}
				set.Pack(packed[start*taps:], x, taps, channelScaleOf(channelScale, channel, set.Lanes()))
			}
		},
	})
	return d
}

func (d *depthwiseConv) rows() rowProducer {
	return rowProducer{d.step.Size.Len() * sizeOf[kernel.Line](), d.makeRow}
}

// hasSlidingKernel reports whether one of the sliding kernels, which mind the padding, takes a whole row of the window.
func hasSlidingKernel(s *driver.Conv) bool {
	return !s.Transposed && s.Dilation[2] == 1 && kernel.HasDepthwise(s.Size[2], s.Stride[2])
}

func (d *depthwiseConv) makeRow(frame *driver.Frame, scratch []byte, in featureMap, row int, out []float32) {
	s, lines := d.step, elements[kernel.Line](scratch)
	k := &kernel.Depthwise{X: in.data, Channels: s.InChannels, Weights: d.packed.in(frame), Taps: s.Size.Len(), NextX: d.nextInput(in, row)}
	for phase := range d.phases[2] {
		x := &d.phases[2][phase]
		sliding := hasSlidingKernel(s) // otherwise each tap is a line of its own
		// The outputs from first up to end can share their lines; the others go one by one.
		first, end := inside(-x.pad, x.stride, x.outputs, s.Input[2]-(x.taps.count-1)*x.dilation)
		if sliding {
			first, end = inside(x.taps.count/2-x.pad, x.stride, x.outputs, s.Input[2])
		}
		for pixel := 0; pixel < x.outputs; pixel += k.Pixels {
			start, shared := pixel*x.stride-x.pad, pixel == first && end > first
			k.Pixels, k.OutStride = 1, x.outStride
			if shared {
				k.Pixels = end - first
			}
			if shared && sliding {
				k.Width, k.Stride, k.Step, k.Column, k.Columns = x.taps.count, x.stride, d.pitch, start, s.Input[2]
				k.Lines = d.appendRows(lines[:0], in, row, 0, 0)
			} else {
				k.Width, k.Stride, k.Step, k.Column, k.Columns, k.Lines = 1, 1, x.stride*d.pitch, 0, k.Pixels, lines[:0]
				for i, stop := inside(start, x.dilation, x.taps.count, s.Input[2]); i < stop; i++ {
					k.Lines = d.appendRows(k.Lines, in, row, start+i*x.dilation, x.taps.at(i))
				}
			}
			offset := phase*s.OutChannels + pixel*x.outStride
			d.target.divert(&k.Output, frame, row*len(out)+offset, 0, out[offset:])
			d.set.Depthwise(k)
		}
	}
}

// nextInput returns where the rows lie that the next output row adds to a row's window, or 0 if they are in the cache.
func (d *depthwiseConv) nextInput(in featureMap, row int) int {
	s := d.step
	if !flat(s) || s.Transposed || in.rows < s.Batch*s.Input[1] || in.rows*in.rowSize < chainedFloats {
		return 0
	}
	_, end := inputRows(s, row%s.Output[1], row%s.Output[1]+1)
	return (row/s.Output[1]*s.Input[1] + end) * in.rowSize
}

// appendRows appends a line for each row of an output row's windows that meets the input.
// They start at a column of the input, and at a tap along the width of the filter.
func (d *depthwiseConv) appendRows(lines []kernel.Line, in featureMap, row, column, tap int) []kernel.Line {
	s := d.step
	plane := row / s.Output[1]
	z, front := windowOf(d.phases[0], plane%s.Output[0])
	y, top := windowOf(d.phases[1], row%s.Output[1])
	for i, endZ := inside(front, z.dilation, z.taps.count, s.Input[0]); i < endZ; i++ {
		firstRow := (plane/s.Output[0]*s.Input[0]+front+i*z.dilation)*s.Input[1] + top
		for j, endY := inside(top, y.dilation, y.taps.count, s.Input[1]); j < endY; j++ {
			firstTap := (z.taps.at(i)*s.Size[1]+y.taps.at(j))*s.Size[2] + tap
			lines = append(lines, d.set.Line(in.offset(firstRow+j*y.dilation)+column*d.pitch, firstTap))
		}
	}
	return lines
}

// windowOf returns the slide that makes an output, and where in the input its window starts.
func windowOf(phases []slide, output int) (s *slide, start int) {
	s = &phases[output%len(phases)]
	return s, output/len(phases)*s.stride - s.pad
}
