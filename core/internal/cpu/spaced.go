package cpu

import (
	"github.com/pir/pir/core/internal/kernel"
	"github.com/pir/pir/internal/driver"
)

// crowded reports whether the pixels under a wide tile all fall into two sets of the first cache.
func (b *builder) crowded(s *driver.Conv) bool {
	const fewestPixels, crowdingChannels = 7, 512
	large := windowRows(s) > 1 && s.Size[2] > 3 && s.Stride[2] == 1 && s.Output[2] >= fewestPixels
	return b.set == kernel.AVX2 && s.InChannels%crowdingChannels == 0 && flat(s) && hasSlidingKernel(s) && large && slimMargins(s)
}

// needsMargins reports whether a depthwise convolution would make the pixels near the padding one by one, and their
// taps too, unless that padding is written out.
func needsMargins(s *driver.Conv) bool {
	return flat(s) && !s.Transposed && s.Size[2] > 1 && !hasSlidingKernel(s) && slimMargins(s)
}

// paddedWidth returns the pixels that the windows of a row cover.
func paddedWidth(s *driver.Conv) int {
	return (s.Output[2]-1)*s.Stride[2] + (s.Size[2]-1)*s.Dilation[2] + 1
}

func slimMargins(s *driver.Conv) bool { return paddedWidth(s) <= 4*(s.Input[2]+s.Size[2]) }

// A spacedDepthwise passes a block of the input's channels at a time through a ring of rows, which have their padding
// on either side. Each pixel takes an odd number of lines there, which spreads a row over the cache's sets.
type spacedDepthwise struct {
	*depthwiseConv
	// The last block of channels also takes any that would not fill a vector.
	blockChannels, blocks int
	ring                  featureMap
	// sumsSize is the floats in a row of the output, which follows the ring in the scratch.
	sumsSize int
}

func (b *builder) spacedDepthwise(s *driver.Conv) {
	const ringFloats, lineFloats, fewestChannels = 40 << 10, cacheLine / floatSize, 48
	block := roundUp(evenShare(s.InChannels, max(fewestChannels, ringFloats/(windowRows(s)*paddedWidth(s)))), lineFloats)
	blocks := (s.InChannels-b.set.Lanes())/block + 1
	d := &spacedDepthwise{blockChannels: block, blocks: max(1, blocks), sumsSize: wholeLines(s.Output[2] * s.OutChannels)}
	d.depthwiseConv = b.newDepthwiseConv(s, pointStride(max(block, s.InChannels-(d.blocks-1)*block)))
	d.ring = featureMap{rows: windowRows(s), rowSize: paddedWidth(s) * d.pitch}
	// Strips are few, since each copies again the rows that it shares with the one before.
	rows := s.Batch * s.Output[1]
	run := min(ceilDiv(rows, ceilDiv(2*b.threads-1, d.blocks)), max(4*s.Size[1], ceilDiv(mostWork*d.blocks, int(s.FLOPs()/2)/rows)))
	private := (d.ring.rows*d.ring.rowSize+d.sumsSize)*floatSize + d.rows().scratch
	b.addStage(private, stage{ceilDiv(rows, run) * d.blocks, func(frame *driver.Frame, scratch []byte, part int) {
		first := part / d.blocks * run
		d.makeStrip(frame, scratch, part%d.blocks, first, min(rows, first+run))
	}})
}

// makeStrip makes a block of channels in some rows of the output.
func (d *spacedDepthwise) makeStrip(frame *driver.Frame, scratch []byte, block, first, end int) {
	s, in, ring, ringSize := d.step, inputMap(frame, d.step), d.ring, d.ring.rows*d.ring.rowSize
	ring.data = elements[float32](scratch)
	channel := block * d.blockChannels
	k := kernel.Depthwise{
		X: ring.data, Channels: d.blockChannels, Weights: d.packed.in(frame)[channel*s.Size.Len():], Taps: s.Size.Len(),
		Lines: elements[kernel.Line](scratch[(ringSize+d.sumsSize)*floatSize:]), Pixels: s.Output[2], OutStride: s.OutChannels,
	}
	if block == d.blocks-1 {
		k.Channels = s.InChannels - channel
	}
	left, right := inside(-s.Pad[2], 1, paddedWidth(s), s.Input[2])
	for row := range ring.rows {
		clear(ring.row(row)[:left*d.pitch])
		clear(ring.row(row)[right*d.pitch:])
	}
	next := 0 // the first row of the input that is yet to be copied
	for row := first; row < end; row++ {
		top, height := row/s.Output[1]*s.Input[1], row%s.Output[1]
		from, to := inputRows(s, height, height+1)
		for next = max(next, top+from); next < top+to && left < right; next++ {
			source := kernel.Plane[float32]{Data: in.row(next), Offset: (left-s.Pad[2])*s.InChannels + channel, Row: s.InChannels, Column: 1}
			spaced := kernel.Plane[float32]{Data: ring.row(next), Offset: left * d.pitch, Row: d.pitch, Column: 1}
			kernel.LoopsOf[float32](d.set).Move(spaced, source, right-left, k.Channels)
		}
		d.target.aim(&k.Output, frame, row*s.Output[2]*s.OutChannels+channel, channel)
		d.makePaddedRow(k, ring.data[ringSize:], ring, row)
	}
}

// makePaddedRow cuts the rows of the window into lines that a sliding kernel takes.
// The taps that are left over go first, into sums.
func (d *spacedDepthwise) makePaddedRow(k kernel.Depthwise, sums []float32, ring featureMap, row int) {
	s, width := d.step, lineWidth(d.step)
	sweep := func(k kernel.Depthwise, width, from, to int) {
		k.Width, k.Stride, k.Step, k.Lines = width, s.Stride[2], d.pitch, k.Lines[:0]
		if width == 1 {
			k.Stride, k.Step = 1, s.Stride[2]*d.pitch
		}
		k.Columns = (k.Pixels-1)*k.Stride + width
		for tap := from; tap < to; tap += width {
			k.Lines = d.appendRows(k.Lines, ring, row, tap*s.Dilation[2], tap)
		}
		d.set.Depthwise(&k)
	}
	whole := s.Size[2] - s.Size[2]%width
	if whole < s.Size[2] {
		rest := k
		rest.Out, rest.Finish = sums, &noFinish
		sweep(rest, 1, whole, s.Size[2])
		k.Residual, k.Bias = sums, nil
	}
	sweep(k, width, 0, whole)
}

// lineWidth returns the width of the sliding kernel that leaves the fewest taps over, or 1 if none fits.
func lineWidth(s *driver.Conv) int {
	best, taps := 1, s.Size[2]
	for _, width := range []int{3, 5, 7, 9} {
		if s.Dilation[2] == 1 && width <= taps && kernel.HasDepthwise(width, s.Stride[2]) && (best == 1 || taps%width <= taps%best) {
			best = width
		}
	}
	return best
}
