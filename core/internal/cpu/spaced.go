package cpu

import (
	"github.com/pir/pir/core/internal/kernel"
	"github.com/pir/pir/internal/driver"
)

// depthwise adds the stage of a depthwise convolution, which reads its input in place unless that crowds the cache.
func (b *builder) depthwise(s *driver.Conv) {
	if b.crowded(s) {
		b.spacedDepthwise(s)
	} else {
		b.byRows(s, b.depthwiseRows(s, s.InChannels))
	}
}

// crowded reports whether the pixels under a tile all fall into one or two sets of the first cache, and overfill them.
// A vector of AVX2 is half a line, and the other half is then gone by the time that it is wanted.
func (b *builder) crowded(s *driver.Conv) bool {
	const crowdingChannels, fewestPixels = 512, 7
	sliding := !s.Transposed && s.Dilation == unit && s.Size[2] > 1 && kernel.HasDepthwise(s.Size[2], s.Stride[2])
	large := windowRows(s) > 1 && s.Output[2] >= fewestPixels
	return b.set == kernel.AVX2 && s.InChannels%crowdingChannels == 0 && flat(s) && sliding && large
}

// spacedDepthwise passes the input through a ring of rows, in which each pixel has a spare line after it.
func (b *builder) spacedDepthwise(s *driver.Conv) {
	pitch := s.InChannels + cacheLine/floatSize
	producer, move := b.depthwiseRows(s, pitch), kernel.LoopsOf[float32](b.set).Move
	rows, ringSize := s.Batch*s.Output[1], windowRows(s)*s.Input[2]*pitch
	// Parts are few, since each copies again the rows that it shares with the one before.
	run := min(ceilDiv(rows, 2*b.threads-1), ceilDiv(mostWork, int(s.FLOPs()/2)/rows))
	b.addStage(ringSize*floatSize+producer.scratch, stage{ceilDiv(rows, run), func(frame *driver.Frame, scratch []byte, part int) {
		in, ring := inputMap(frame, s), featureMap{elements[float32](scratch), windowRows(s), s.Input[2] * pitch}
		next := 0 // the first row of the input that is yet to be copied
		for row := part * run; row < min(rows, (part+1)*run); row++ {
			top, height := row/s.Output[1]*s.Input[1], row%s.Output[1]
			from, to := inputRows(s, height, height+1)
			for next = max(next, top+from); next < top+to; next++ {
				spaced := kernel.Plane[float32]{Data: ring.row(next), Row: pitch, Column: 1}
				move(spaced, kernel.Plane[float32]{Data: in.row(next), Row: s.InChannels, Column: 1}, s.Input[2], s.InChannels)
			}
			producer.make(frame, scratch[ringSize*floatSize:], ring, row, outputMap(frame, s).row(row))
		}
	}})
}
