package cpu

import (
	"sync"

	"github.com/pir/pir/core/internal/kernel"
	"github.com/pir/pir/internal/driver"
)

const (
	winogradTaps = 9
	// winogradBlock is the tiles in a block, unless there are no more than winogradStaged in all.
	winogradBlock, winogradStaged = 2 * rowUnit, 64
)

// winogradSide returns the side of the tiles that make a convolution cheapest, or 0 if it is best run directly.
func (b *builder) winogradSide(s *driver.Conv) kernel.Winograd {
	const (
		// Below this many multiply-adds there is too little to win for the precision that is lost.
		worthwhile = 1 << 22
		// Fetching a weight from memory, and transforming a value, take as long as this many multiply-adds.
		fetchCost, transformCost = 12, 16
	)
	if b.NoWinograd || s.Groups != 1 || s.Size != (driver.Extent{1, 3, 3}) || s.Stride != unit || s.Dilation != unit ||
		!flat(s) || s.FLOPs() < 2*worthwhile || !b.constant(s.Filter, s.ChannelScale) {
		return 0
	}
	weights, channels := s.InChannels*b.set.Padded(s.OutChannels), b.set.Padded(s.InChannels)+b.set.Padded(s.OutChannels)
	best, least := kernel.Winograd(0), winogradTaps*weights*max(fetchCost, s.Batch*s.Output.Len())
	if b.convInInt8(s) {
		least = b.costInInt8(s, least)
	}
	for _, side := range []kernel.Winograd{2, 4} {
		tiles := s.Batch * ceilDiv(s.Output[1], int(side)) * ceilDiv(s.Output[2], int(side))
		if cost := side.Points() * (weights*(max(fetchCost, tiles)+2) + tiles*channels*transformCost); cost < least {
			best, least = side, cost
		}
	}
	return best
}

// A winograd runs a 3×3 convolution in blocks of tiles: it transforms their input, multiplies at each point,
// and transforms the products back. A tile whose input holds a NaN, an infinity or an outlier takes the plain sum.
type winograd struct {
	step *driver.Conv
	side kernel.Winograd
	matrixShape
	down, across int
	// A block's transformed inputs, and its products, lie this far apart from one point to the next.
	inputStride, productStride int
	packed                     region
	target                     *target
	// plain makes a row of a tile by the plain sum. Few models ever need it, so its filter is packed on first use.
	plain func() *directConv
}

type winogradLayout struct {
	matrixShape
	side kernel.Winograd
}

func (b *builder) winograd(s *driver.Conv, side kernel.Winograd) {
	w := &winograd{step: s, side: side, matrixShape: matrixShape{b.set, s.InChannels, s.OutChannels}, target: newTarget(s.Out, &s.Epilogue)}
	w.down, w.across = ceilDiv(s.Output[1], int(side)), ceilDiv(s.Output[2], int(side))
	w.packed = b.packed(packing{
		weights: s.Filter, channelScale: s.ChannelScale, layout: winogradLayout{w.matrixShape, side}, pack: w.packFilter,
		size: side.Points() * pointStride(w.size()), parts: w.panels(), scratch: winogradTaps * w.rows * w.widest(),
	})
	w.plain = b.lazyDirectConv(s, driver.Extent{1, 1, int(side)})
	if tiles := s.Batch * w.down * w.across; tiles <= winogradStaged {
		w.inStages(b, tiles)
	} else {
		w.inBlocks(b, tiles)
	}
}

// lazyDirectConv keeps only the weights that it will need, and not the planner that knows all constants.
func (b *builder) lazyDirectConv(s *driver.Conv, box driver.Extent) func() *directConv {
	weights := map[driver.Buffer]driver.Weight{s.Filter: b.constants(s.Filter)}
	if s.ChannelScale != driver.None {
		weights[s.ChannelScale] = b.constants(s.ChannelScale)
	}
	inFloat := *s
	inFloat.Rounding = driver.Rounding{}
	later := &builder{Backend: b.Backend, constants: func(name driver.Buffer) driver.Weight { return weights[name] }}
	return sync.OnceValue(func() *directConv { return later.newDirectConv(&inFloat, slidesOf(s), box) })
}

// pointStride pads the floats of one point to an odd number of lines, which spreads the points over the cache's sets.
func pointStride(floats int) int { return wholeLines(floats) | cacheLine/floatSize }

// setBlock lays out a block of tiles, and returns the floats in its inputs and in its products.
func (w *winograd) setBlock(tiles int) (inputs, products int) {
	w.inputStride, w.productStride = pointStride(tiles*w.rows), pointStride(tiles*w.columns)
	return w.side.Points() * w.inputStride, w.side.Points() * w.productStride
}

// work returns the floats that transforming a tile needs.
func (w *winograd) work() int { return kernel.WinogradWork + w.side.Points()*w.rows }

// inBlocks has each part take a block from start to end, while that is in its cache.
func (w *winograd) inBlocks(b *builder, tiles int) {
	block := evenShare(tiles, winogradBlock)
	inputs, products := w.setBlock(block)
	b.add(ceilDiv(tiles, block), inputs+products+w.work(), func(frame *driver.Frame, scratch []float32, part int) {
		first, count, work := part*block, min(block, tiles-part*block), scratch[inputs+products:]
		var suits [winogradBlock]bool
		for i := range count {
			w.transformInput(frame, scratch[i*w.rows:], work, first+i)
			suits[i] = w.suits(frame, scratch[i*w.rows:], work, first+i)
		}
		for point := range w.side.Points() {
			w.multiply(frame, scratch[inputs:], scratch, count, point)
		}
		for i := range count {
			if suits[i] {
				w.transformOutput(frame, scratch[inputs+i*w.columns:], work, first+i)
			} else {
				w.sumPlainly(frame, work, first+i)
			}
		}
	})
}

// inStages makes one block of few tiles, whose threads share out the points: so each weight is fetched once.
func (w *winograd) inStages(b *builder, tiles int) {
	inputSize, productSize := w.setBlock(tiles)
	inputs, products := b.reserve(inputSize), b.reserve(productSize)
	b.add(tiles, w.work(), func(frame *driver.Frame, work []float32, tile int) {
		w.transformInput(frame, inputs.in(frame)[tile*w.rows:], work, tile)
	})
	b.add(w.side.Points(), 0, func(frame *driver.Frame, _ []float32, point int) {
		w.multiply(frame, products.in(frame), inputs.in(frame), tiles, point)
	})
	b.add(tiles, w.work(), func(frame *driver.Frame, work []float32, tile int) {
		if w.suits(frame, inputs.in(frame)[tile*w.rows:], work, tile) {
			w.transformOutput(frame, products.in(frame)[tile*w.columns:], work, tile)
		} else {
			w.sumPlainly(frame, work, tile)
		}
	})
}

// locate returns the first output pixel of a tile.
func (w *winograd) locate(tile int) (image, row, column int) {
	at := position(driver.Extent{w.step.Batch, w.down, w.across}, tile)
	return at[0], at[1] * int(w.side), at[2] * int(w.side)
}

func (w *winograd) transformInput(frame *driver.Frame, points, work []float32, tile int) {
	s, patch := w.step, w.side.Patch()
	image, top, left := w.locate(tile)
	top, left = top-s.Pad[1], left-s.Pad[2]
	rowSize := s.Input[2] * s.InChannels
	x := buffer[float32](frame, s.X)[image*s.Input[1]*rowSize:]
	if top >= 0 && left >= 0 && top+patch <= s.Input[1] && left+patch <= s.Input[2] {
		w.set.WinogradInput(w.side, points, w.inputStride, x[top*rowSize+left*s.InChannels:], rowSize, s.InChannels, work)
		return
	}
	padded, paddedRow := work[kernel.WinogradWork:], patch*s.InChannels
	for i := range patch {
		var row []float32
		if top+i >= 0 && top+i < s.Input[1] {
			row = x[(top+i)*rowSize:][:rowSize]
		}
		copyPadded(padded[i*paddedRow:], row, progression{left, 1, patch}, s.InChannels)
	}
	w.set.WinogradInput(w.side, points, w.inputStride, padded, paddedRow, s.InChannels, work)
}

// suits tells from a tile's transformed input whether its transformed output will be accurate.
func (w *winograd) suits(frame *driver.Frame, points, work []float32, tile int) bool {
	s := w.step
	image, top, left := w.locate(tile)
	// Where the center lies in the padding, the windows hold the nearest pixels instead.
	middle := func(start, axis int) (first, step int) {
		return max(0, min(start-s.Pad[axis]+int(w.side)/2, s.Input[axis]-2)), min(1, s.Input[axis]-1)
	}
	row, down := middle(top, 1)
	column, across := middle(left, 2)
	center := kernel.WinogradCenter{
		X:         buffer[float32](frame, s.X)[((image*s.Input[1]+row)*s.Input[2]+column)*s.InChannels:],
		RowStride: down * s.Input[2] * s.InChannels, ColumnStride: across * s.InChannels,
	}
	return w.set.WinogradSuits(w.side, points, w.inputStride, center, s.InChannels, work)
}

func (w *winograd) sumPlainly(frame *driver.Frame, work []float32, tile int) {
	s, plain := w.step, w.plain()
	image, top, left := w.locate(tile)
	for row := top; row < min(top+int(w.side), s.Output[1]); row++ {
		offset := ((image*s.Output[1]+row)*s.Output[2] + left) * w.columns
		plain.gather(work, inputMap(frame, s), image, driver.Extent{0, row, left})
		plain.multiply(frame, work, min(int(w.side), s.Output[2]-left), 0, w.columns, offset, buffer[float32](frame, s.Out)[offset:])
	}
}

func (w *winograd) multiply(frame *driver.Frame, products, inputs []float32, tiles, point int) {
	w.set.Multiply(&kernel.Product{
		A: inputs[point*w.inputStride:], Rows: tiles, RowStride: w.rows, Depth: w.rows,
		B: w.packed.in(frame)[point*pointStride(w.size()):], Columns: w.columns,
		Output: unfinished(products[point*w.productStride:]), OutStride: w.columns,
	})
}

func (w *winograd) transformOutput(frame *driver.Frame, points, work []float32, tile int) {
	s := w.step
	image, top, left := w.locate(tile)
	t := &kernel.WinogradTile{
		Rows: min(int(w.side), s.Output[1]-top), Columns: min(int(w.side), s.Output[2]-left),
		Channels: w.columns, RowStride: s.Output[2] * w.columns,
	}
	w.target.aim(&t.Output, frame, ((image*s.Output[1]+top)*s.Output[2]+left)*w.columns, 0)
	w.set.WinogradOutput(w.side, t, points, w.productStride, work)
}

// packFilter makes one panel of each point's matrix. The taps of one input channel, packed, are themselves a
// panel, so evaluating them at the points is a GEMM.
func (w *winograd) packFilter(packed, weights, channelScale, taps []float32, panel int) {
	column, columns := w.panel(panel)
	filterSize, width := w.rows*winogradTaps, w.set.Padded(columns)
	x := kernel.Plane[float32]{Data: weights, Offset: column * filterSize, Row: 1, Column: filterSize}
	w.set.Pack(taps, x, filterSize, channelScaleOf(channelScale, column, columns))
	p := kernel.Product{
		A: w.side.FilterMatrix(), Rows: w.side.Points(), RowStride: winogradTaps, Depth: winogradTaps,
		Columns: width, OutStride: pointStride(w.size()),
	}
	for channel := range w.rows {
		p.B, p.Output = taps[channel*winogradTaps*width:], unfinished(packed[column*w.rows+channel*width:])
		w.set.Multiply(&p)
	}
}
