package cpu

import (
	"github.com/pir/pir/core/internal/kernel"
	"github.com/pir/pir/internal/driver"
)

// A tiling fits one axis of a convolution to a form of Winograd's, which knows neither strides nor dilations.
// A dilated convolution is several dense ones, on lattices that interleave. A filter that has a stride, or too many
// taps, is cut into pieces, each with a patch of its own; the GEMM then adds the pieces up, as it does channels.
type tiling struct {
	kernel.Winograd
	slide
}

func tilingsOf(s *driver.Conv, form kernel.Winograd) (down, across tiling) {
	slides := slidesOf(s)
	return tiling{form, slides[1]}, tiling{form, slides[2]}
}

// fits reports whether the form can take this axis, with a first piece that is full.
func (t *tiling) fits() bool {
	return (t.stride == 1 || t.dilation == 1) && t.stride <= t.taps.count && t.tap(0, t.Taps-1) < t.taps.count
}

func (t *tiling) pieces() int {
	run := t.stride * t.Taps
	return t.taps.count/run*t.stride + min(t.stride, t.taps.count%run)
}

// tap returns the position in the filter of a piece's k-th tap. It may lie past the end, and then weighs nothing.
func (t *tiling) tap(piece, k int) int { return piece%t.stride + (piece/t.stride*t.Taps+k)*t.stride }

func (t *tiling) tiles() int {
	run := t.dilation * t.Side
	return t.outputs/run*t.dilation + min(t.dilation, t.outputs%run)
}

// tile returns the outputs of a tile.
func (t *tiling) tile(number int) progression {
	first := number/t.dilation*t.dilation*t.Side + number%t.dilation
	return progression{first, t.dilation, min(t.Side, ceilDiv(t.outputs-first, t.dilation))}
}

// adjacent returns how many outputs of a tile lie side by side.
func (t *tiling) adjacent() int {
	if t.dilation > 1 {
		return 1
	}
	return t.Side
}

// patch returns the inputs that a piece reads for a tile. Some may lie in the padding.
func (t *tiling) patch(tile progression, piece int) progression {
	return progression{tile.first*t.stride - t.pad + t.tap(piece, 0)*t.dilation, t.stride * t.dilation, t.Patch()}
}

// winogradForm returns the form that makes a convolution cheapest, and whether that is cheaper than the plain sum.
func (b *builder) winogradForm(s *driver.Conv) (best kernel.Winograd, found bool) {
	const (
		// Below this many multiply-adds there is too little to win for the precision that is lost.
		worthwhile = 1 << 22
		// Fetching a weight from memory, and transforming a value, take as long as this many multiply-adds.
		fetchCost, transformCost = 12, 16
		// A transformed filter may have this many times the filter's weights, and some floats besides.
		mostGrowth, spareFloats = 4, 1 << 20
	)
	if b.NoWinograd || s.Groups != 1 || !flat(s) || s.FLOPs() < 2*worthwhile || !b.constant(s.Filter, s.ChannelScale) {
		return best, false
	}
	ins, outs := b.set.Padded(s.InChannels), b.set.Padded(s.OutChannels)
	filter := s.Size.Len() * s.InChannels * outs
	// The plain sum wins a close call: it is more exact, and it can be a link of a chain.
	least := filter * max(fetchCost, s.Batch*s.Output.Len()) / 6 * 5
	if b.convInInt8(s) {
		least = b.costInInt8(s, least)
	}
	for _, form := range kernel.Winograds {
		down, across := tilingsOf(s, form)
		if !down.fits() || !across.fits() || s.InChannels < b.set.Lanes() {
			continue
		}
		tiles, pieces := s.Batch*down.tiles()*across.tiles(), down.pieces()*across.pieces()
		weights := pieces * s.InChannels * outs
		cost := form.Points() * (weights*(max(fetchCost, tiles)+2) + tiles*(pieces*ins+outs)*transformCost)
		// Pieces that are largely zeros, as those of 3×3 with a stride are, gain too little for their rounding errors.
		dense := 2*pieces*form.Taps*form.Taps <= 3*s.Size.Len()
		if cost < least && dense && form.Points()*weights <= mostGrowth*filter+spareFloats {
			best, least, found = form, cost, true
		}
	}
	return best, found
}
