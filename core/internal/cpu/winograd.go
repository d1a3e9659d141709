package cpu

import (
	"sync"

	"github.com/pir/pir/core/internal/kernel"
	"github.com/pir/pir/internal/driver"
)

// winogradBlock is the tiles in a block, unless there are no more than winogradStaged in all.
const winogradBlock, winogradStaged = 2 * rowUnit, 64

// A winograd runs a convolution in blocks of tiles: it transforms their input, multiplies at each point,
// and transforms the products back. A tile whose input holds a NaN, an infinity or an outlier takes the plain sum.
type winograd struct {
	step         *driver.Conv
	form         kernel.Winograd
	down, across tiling
	// pieces and tiles count those along each axis.
	pieces, tiles driver.Extent
	anchors       []int
	// The matrix at each point has a row for each input channel of each piece.
	matrixShape
	// A block's transformed inputs, and its products, lie this far apart from one point to the next.
	inputStride, productStride int
	packed                     region
	target                     *target
	// plain makes a tile's adjacent pixels by the plain sum. Few models ever need it, so its filter is packed on first use.
	plain func() *directConv
}

type winogradLayout struct {
	matrixShape
	form         kernel.Winograd
	size, stride driver.Extent
}

// A tile is some rows and columns of one image of the output.
type tile struct {
	image         int
	rows, columns progression
}

func (b *builder) winograd(s *driver.Conv, form kernel.Winograd) {
	w := &winograd{step: s, form: form, target: newTarget(s.Out, &s.Epilogue)}
	w.down, w.across = tilingsOf(s, w.form)
	w.pieces, w.tiles = driver.Extent{1, w.down.pieces(), w.across.pieces()}, driver.Extent{s.Batch, w.down.tiles(), w.across.tiles()}
	w.plain = b.lazyDirectConv(s, driver.Extent{1, 1, w.across.adjacent()})
	w.anchors, w.matrixShape = w.form.Anchors(), matrixShape{b.set, w.pieces.Len() * s.InChannels, s.OutChannels}
	w.packed = b.packed(packing{
		weights: s.Filter, channelScale: s.ChannelScale, layout: winogradLayout{w.matrixShape, w.form, s.Size, s.Stride}, pack: w.packFilter,
		size: w.form.Points() * pointStride(w.size()), parts: w.panels(), scratch: s.Size.Len() * s.InChannels * w.widest(),
	})
	if tiles := w.tiles.Len(); tiles <= winogradStaged {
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
	return sync.OnceValue(func() *directConv {
		c := later.newDirectConv(&inFloat, slidesOf(s), box.Len())
		c.setBox(slidesOf(s), box)
		return c
	})
}

// pointStride pads the floats of one point to an odd number of lines, which spreads the points over the cache's sets.
func pointStride(floats int) int { return wholeLines(floats) | cacheLine/floatSize }

// setBlock lays out a block of tiles, and returns the floats in its inputs and in its products.
func (w *winograd) setBlock(tiles int) (inputs, products int) {
	w.inputStride, w.productStride = pointStride(tiles*w.rows), pointStride(tiles*w.columns)
	return w.form.Points() * w.inputStride, w.form.Points() * w.productStride
}

// work returns the floats that a tile needs, for its transforms or for the plain sum.
func (w *winograd) work() int {
	return kernel.WinogradWork + max(w.form.Points(), w.step.Size.Len()*w.across.adjacent())*w.step.InChannels
}

// inBlocks has each part take a block from start to end, while that is in its cache.
func (w *winograd) inBlocks(b *builder, tiles int) {
	block := evenShare(tiles, winogradBlock)
	inputs, products := w.setBlock(block)
	b.add(ceilDiv(tiles, block), inputs+products+w.work(), func(frame *driver.Frame, scratch []float32, part int) {
		first, count, work := part*block, min(block, tiles-part*block), scratch[inputs+products:]
		var suits [winogradBlock]bool
		for i := range count {
			suits[i] = w.transformInput(frame, scratch[i*w.rows:], work, w.tile(first+i))
		}
		for point := range w.form.Points() {
			w.multiply(frame, scratch[inputs:], scratch, count, point)
		}
		for i := range count {
			w.finish(frame, scratch[inputs+i*w.columns:], work, w.tile(first+i), suits[i])
		}
	})
}

// inStages makes one block of few tiles, whose threads share out the points: so each weight is fetched once.
func (w *winograd) inStages(b *builder, tiles int) {
	inputSize, productSize := w.setBlock(tiles)
	inputs, products, suits := b.reserve(inputSize), b.reserve(productSize), b.reserve(tiles)
	b.add(tiles, w.work(), func(frame *driver.Frame, work []float32, i int) {
		suits.in(frame)[i] = 0
		if w.transformInput(frame, inputs.in(frame)[i*w.rows:], work, w.tile(i)) {
			suits.in(frame)[i] = 1
		}
	})
	b.add(w.form.Points(), 0, func(frame *driver.Frame, _ []float32, point int) {
		w.multiply(frame, products.in(frame), inputs.in(frame), tiles, point)
	})
	b.add(tiles, w.work(), func(frame *driver.Frame, work []float32, i int) {
		w.finish(frame, products.in(frame)[i*w.columns:], work, w.tile(i), suits.in(frame)[i] != 0)
	})
}

func (w *winograd) tile(number int) tile {
	at := position(w.tiles, number)
	return tile{at[0], w.down.tile(at[1]), w.across.tile(at[2])}
}

// transformInput evaluates each of a tile's patches, and reports whether its transformed output will be accurate.
func (w *winograd) transformInput(frame *driver.Frame, points, work []float32, t tile) (suits bool) {
	s, energy := w.step, float32(0)
	image := buffer[float32](frame, s.X)[t.image*s.Input.Len()*s.InChannels:]
	for i := range w.pieces[1] {
		for j := range w.pieces[2] {
			patch := w.readPatch(image, w.down.patch(t.rows, i), w.across.patch(t.columns, j), work[kernel.WinogradWork:])
			energy += w.set.WinogradInput(w.form, points[(i*w.pieces[2]+j)*s.InChannels:], w.inputStride, patch, work)
		}
	}
	return w.suits(image, work, t, energy/float32(w.pieces.Len()))
}

// readPatch returns a patch where it lies in the image, or if it meets the padding a copy in scratch.
func (w *winograd) readPatch(image []float32, rows, columns progression, scratch []float32) kernel.WinogradPatch {
	s, channels := w.step, w.step.InChannels
	rowSize := s.Input[2] * channels
	if rows.within(s.Input[1]) && columns.within(s.Input[2]) {
		x := image[rows.first*rowSize+columns.first*channels:]
		return kernel.WinogradPatch{X: x, Channels: channels, PixelStride: columns.step * channels, RowStride: rows.step * rowSize}
	}
	patch := kernel.WinogradPatch{X: scratch, Channels: channels, PixelStride: channels, RowStride: columns.count * channels}
	for i := range rows.count {
		var row []float32
		if y := rows.at(i); y >= 0 && y < s.Input[1] {
			row = image[y*rowSize:][:rowSize]
		}
		copyPadded(scratch[i*patch.RowStride:], row, columns, channels)
	}
	return patch
}

// suits weighs the energy of a tile's patches against the anchors of the first one.
func (w *winograd) suits(image, work []float32, t tile, energy float32) bool {
	s, rows, columns := w.step, w.down.patch(t.rows, 0), w.across.patch(t.columns, 0)
	top, bottom := inside(rows.first, rows.step, rows.count, s.Input[1])
	left, right := inside(columns.first, columns.step, columns.count, s.Input[2])
	if top == bottom || left == right {
		return energy == 0
	}
	for i := range w.anchors {
		for j := range w.anchors {
			pixel := rows.at(w.anchor(i, top, bottom))*s.Input[2] + columns.at(w.anchor(j, left, right))
			if !w.set.WinogradSuits(w.form, energy, image[pixel*s.InChannels:][:s.InChannels], work) {
				return false
			}
		}
	}
	return true
}

// anchor returns the i-th, for a patch that meets the image from first up to end. Where anchors lie in the padding,
// the windows hold the nearest pixels instead.
func (w *winograd) anchor(i, first, end int) int {
	return max(first, min(max(w.anchors[i], first+i), end-len(w.anchors)+i))
}

func (w *winograd) multiply(frame *driver.Frame, products, inputs []float32, tiles, point int) {
	w.set.Multiply(&kernel.Product{ // A ends with its rows, so that it is the next point's weights that are prefetched.
		A: inputs[point*w.inputStride:][:tiles*w.rows], Rows: tiles, RowStride: w.rows, Depth: w.rows,
		B: w.packed.in(frame)[point*pointStride(w.size()):], Columns: w.columns,
		Output: unfinished(products[point*w.productStride:]), OutStride: w.columns,
	})
}

// finish makes a tile: from its products if they will do, and otherwise by the plain sum.
func (w *winograd) finish(frame *driver.Frame, products, work []float32, t tile, suits bool) {
	s := w.step
	offset := func(row, column int) int { return ((t.image*s.Output[1]+row)*s.Output[2] + column) * w.columns }
	if suits {
		out := &kernel.WinogradTile{
			Rows: t.rows.count, Columns: t.columns.count, Channels: w.columns,
			RowStride: t.rows.step * s.Output[2] * w.columns, PixelStride: t.columns.step * w.columns,
		}
		w.target.aim(&out.Output, frame, offset(t.rows.first, t.columns.first), 0)
		w.set.WinogradOutput(w.form, out, products, w.productStride, work)
		return
	}
	plain, run := w.plain(), w.across.adjacent()
	for i := range t.rows.count {
		for j := 0; j < t.columns.count; j += run {
			row, column := t.rows.at(i), t.columns.at(j)
			at := offset(row, column)
			plain.gather(frame, work, inputMap(frame, s), t.image, driver.Extent{0, row, column})
			plain.multiply(frame, work, min(run, t.columns.count), 0, w.columns, at, buffer[float32](frame, s.Out)[at:])
		}
	}
}

// packFilter makes one panel of each point's matrix. The taps of one input channel, packed, are themselves a
// panel, so evaluating them at the points is a GEMM.
func (w *winograd) packFilter(packed, weights, channelScale, taps []float32, panel int) {
	column, columns := w.panel(panel)
	channels, size, width := w.step.InChannels, w.step.Size.Len(), w.set.Padded(columns)
	x := kernel.Plane[float32]{Data: weights, Offset: column * channels * size, Row: 1, Column: channels * size}
	w.set.Pack(taps, x, channels*size, channelScaleOf(channelScale, column, columns))
	p := kernel.Product{Rows: w.form.Points(), RowStride: size, Depth: size, Columns: width, OutStride: pointStride(w.size())}
	for piece := range w.pieces.Len() {
		p.A = w.filterMatrix(position(w.pieces, piece))
		for channel := range channels {
			p.B, p.Output = taps[channel*size*width:], unfinished(packed[column*w.rows+(piece*channels+channel)*width:])
			w.set.Multiply(&p)
		}
	}
}

// filterMatrix returns the matrix that picks a piece out of the whole filter, and evaluates it at each point.
func (w *winograd) filterMatrix(piece driver.Extent) []float32 {
	size, taps := w.step.Size, w.form.Taps
	matrix := make([]float32, w.form.Points()*size.Len())
	for i, weight := range w.form.FilterMatrix() {
		at := position(driver.Extent{w.form.Points(), taps, taps}, i)
		if y, x := w.down.tap(piece[1], at[1]), w.across.tap(piece[2], at[2]); y < size[1] && x < size[2] {
			matrix[(at[0]*size[1]+y)*size[2]+x] = weight
		}
	}
	return matrix
}
