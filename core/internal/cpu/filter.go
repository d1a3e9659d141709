package cpu

import (
	"github.com/pir/pir/core/internal/kernel"
	"github.com/pir/pir/internal/driver"
)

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
	pack := func(packed, weights, channelScale, scratch []float32, part int) {
		group := part / shape.panels()
		column, columns := shape.panel(part % shape.panels())
		panel, width := packed[group*shape.size()+column*shape.rows:], shape.set.Padded(columns)
		weights, channelScale = weights[group*ins*outs*all:], channelScaleOf(channelScale, group*outs+column, columns)
		x, tapStep := kernel.Plane[float32]{Data: weights[column*all:], Row: outs * all, Column: all}, 1
		if !layout.transposed {
			// Transposing all the taps at once is much faster than picking each out.
			shape.set.Pack(scratch, kernel.Plane[float32]{Data: weights[column*ins*all:], Row: 1, Column: ins * all}, ins*all, ones[:columns])
			x, tapStep = kernel.Plane[float32]{Data: scratch, Row: all * width, Column: 1}, width
		}
		for i := range counts.Len() {
			tap := 0
			for axis, k := range position(counts, i) {
				tap = tap*layout.size[axis] + taps[axis].at(k)
			}
			x.Offset = tap * tapStep
			shape.set.Pack(panel[i*ins*width:], x, ins, channelScale)
		}
	}
	return packing{
		weights: s.Filter, channelScale: s.ChannelScale, layout: layout, pack: pack, holds: s.Groups * shape.rows * outs,
		size: s.Groups * shape.size(), parts: s.Groups * shape.panels(), scratch: ins * all * shape.widest(),
	}
}
