package shader

import (
	"slices"

	"github.com/pir/pir/internal/driver"
)

// sample dispatches a shader that includes sample.glsl.
func (p *Program) sample(shader string, out, x driver.Buffer, batch, channels int, input, output driver.Extent, push []int) {
	push = slices.Concat([]int{channels}, input[:], output[:], push)
	p.perElement(Kernel{Shader: shader}, batch*output.Len()*channels, []driver.Buffer{out, x}, push...)
}

func (p *Program) pool(s *driver.Pool) bool {
	var push []int
	var box driver.Extent
	for axis, spans := range s.Spans {
		push = append(push, len(p.Table))
		for _, span := range spans {
			p.store(span.Start, span.End, span.Count)
			box[axis] = max(box[axis], span.End-span.Start)
		}
	}
	if s.Average {
		p.Spare = append(p.Spare, Kernel{Shader: "pool"}, p.teamKernel("reduce", int(driver.Mean)))
	}
	if s.Average && s.Output().Len() == 1 && box == s.Input { // one thread would be left with a whole image
		axis := driver.Axis{Outer: s.Batch, Extent: box.Len(), Inner: s.Channels}
		return p.reduce(&driver.Reduce{Reduction: driver.Mean, Axis: axis, X: s.X, Out: s.Out}, s.Spans[0][0].Count*s.Spans[1][0].Count*s.Spans[2][0].Count)
	}
	p.sample("pool", s.Out, s.X, s.Batch, s.Channels, s.Input, s.Output(), append(push, flag(s.Average)))
	return box.Len() <= maxIterations/2
}

func (p *Program) resize(s *driver.Resize) bool {
	var starts []int
	var widths driver.Extent
	for axis, taps := range s.Taps {
		starts, widths[axis] = append(starts, len(p.Table)), taps.Width
		for i, index := range taps.Index {
			p.store(index, float(taps.WeightOf(i)))
		}
	}
	p.sample("resize", s.Out, s.X, s.Batch, s.Channels, s.Input, s.Output(), append(starts, widths[:]...))
	return widths.Len() <= maxIterations/2
}

func (p *Program) points(s *driver.Sample) bool {
	p.perElement(Kernel{"points", words(s.Axes)}, s.Batch*s.Channels*s.Points, []driver.Buffer{s.Out, s.X, s.At},
		s.Channels, s.Points, s.Input[0], s.Input[1], s.Input[2], flag(s.Whole))
	return true
}
