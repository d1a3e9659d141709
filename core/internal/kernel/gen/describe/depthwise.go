package describe

import "github.com/pir/pir/core/internal/kernel/gen/simd"

// A variant of depthwiseKernel is 10000·vectors + 1000·width + 100·stride + pixels, as package kernel's file
// depthwise.go chooses them.
var depthwiseKernel = simd.Kernel{
	Name: "depthwise",
	Variants: func(t simd.Target) (variants []int) {
		tiles := []int{10001, 10004, 10005, 10006, 10007, 10008, 10009, 10010}
		switch t.Lanes {
		case 8:
			tiles = append(tiles, 20003, 20004, 20005)
		case 16:
			tiles = append(tiles, 20004, 20005, 20006, 20007, 20008, 20009, 20010)
		}
		for _, window := range []int{11, 31, 32, 51, 52, 71, 91} {
			for _, tile := range tiles {
				variants = append(variants, 100*window+tile)
			}
		}
		return variants
	},
	Body: func(b *simd.Builder, variant int) {
		d := depthwise{Builder: b, vectors: variant / 10000, width: variant / 1000 % 10, stride: variant / 100 % 10, pixels: variant % 100}
		// The sums and one input leave so many registers for taps.
		spare := b.Vectors - d.vectors*d.pixels - 1
		pieces := (d.width + spare - 1) / spare
		d.piece = (d.width + pieces - 1) / pieces
		d.step = b.Arg("step")
		d.leaps = newStrides(b, b.MulInt(d.step, simd.Imm(d.piece)), 3)
		b.Loop(func() simd.Condition {
			d.eachVector()
			advanceArg(b, "column", simd.Imm(d.pixels*d.stride))
			advanceArg(b, "from", b.MulInt(d.step, simd.Imm(d.pixels*d.stride)))
			advanceArg(b, "to", b.MulInt(b.Arg("outStride"), simd.Imm(d.pixels)))
			return advanceArg(b, "tiles", simd.Imm(-1)).Is(simd.Greater, simd.Imm(0))
		})
	},
}

// depthwise makes a tile of neighbouring output pixels, one or two vectors of channels at a time.
// It holds a piece of a line's taps, and loads each input once for all the pixels that need it with those.
type depthwise struct {
	*simd.Builder
	vectors, width, stride, pixels int
	// piece is the number of taps that are held at once.
	piece int
	// step is the bytes between input columns, and leaps has multiples of piece steps.
	step  simd.Int
	leaps strides
	// channel is the first vector's offset in a pixel, in bytes.
	channel simd.Int
	// sums has the pixels of one vector, and then those of the next.
	sums []simd.Vec
	// column is where the first window starts, and room the number of columns from there on.
	column, room simd.Int
}

func (d *depthwise) eachVector() {
	d.channel = d.Copy(simd.Imm(0))
	weights := d.Arg("weights")
	d.Loop(func() simd.Condition {
		if d.vectors == 1 {
			// The last vector overlaps the one before it, so none is partial.
			last := d.AddInt(d.Arg("channels"), floats(-d.Lanes))
			d.If(d.channel.Is(simd.Greater, last), func() { d.SetInt(d.channel, last) })
		}
		d.sums = copies(d.Builder, loadBias(access{b: d.Builder}, d.channel), d.pixels)
		if d.vectors == 2 {
			d.sums = append(d.sums, copies(d.Builder, loadBias(access{b: d.Builder}, d.AddInt(d.channel, floats(d.Lanes))), d.pixels)...)
		}
		d.accumulate(weights)
		ifPresent(d.Builder, "addend", func() {
			d.eachSum("addend", func(at simd.Address, sum simd.Vec) { d.Set(sum, d.Add(sum, d.Load(at))) })
		})
		finish(d.Builder, d.sums)
		d.eachSum("out", d.Store)
		for range d.vectors {
			d.Advance(weights, d.Arg("weightStride"))
		}
		d.Advance(d.channel, floats(d.vectors*d.Lanes))
		return d.channel.Is(simd.Less, d.Arg("channels"))
	})
}

func (d *depthwise) accumulate(weights simd.Int) {
	d.column = d.Arg("column")
	origin := d.AddInt(d.AddInt(d.Arg("from"), d.channel), d.Arg("x"))
	d.room = d.SubInt(d.Arg("columns"), d.column)
	line, lines := d.Arg("lines"), d.Len("lines")
	d.Consume(lines, 1, func() {
		x := d.AddInt(d.LoadInt(line.At(0)), origin)
		for from := 0; from < d.width; from += d.piece {
			first := d.AddInt(d.LoadInt(line.At(0).Word(1)), weights)
			for vector := range d.vectors {
				if from > 0 || vector > 0 {
					d.Advance(x, d.step)
				}
				if vector > 0 {
					d.SetInt(x, d.SubInt(x, d.leaps[1]))
					d.Advance(first, d.Arg("weightStride"))
				}
				taps := several(min(d.piece, d.width-from), func(k int) simd.Vec { return d.Load(first.At((from + k) * d.Lanes)) })
				d.addPiece(x, vector, from, taps)
			}
		}
		// Narrower vectors leave the processor's own prefetching enough time.
		if d.Lanes == lineFloats && d.width > 1 {
			d.fetchNextRow()
		}
		d.Advance(line, simd.Imm(2*simd.IntSize))
	})
}

// fetchNextRow prefetches one line's share of what a tile will read and write in the next row, if the window is square.
func (d *depthwise) fetchNextRow() {
	fetch := func(field, cursor string, tileFloats int) {
		offset := d.Arg(cursor)
		at := d.AddInt(d.Arg(field), offset)
		for i := 0; i*d.width < tileFloats; i += lineFloats {
			d.Prefetch(at.At(i))
		}
		d.StoreInt(simd.Field(cursor), d.AddInt(offset, floats(tileFloats/d.width)))
	}
	d.If(d.Arg("nextX").Is(simd.Greater, simd.Imm(0)), func() {
		fetch("x", "nextX", len(d.sums)*d.Lanes*d.stride*d.stride)
		fetch("out", "nextOut", len(d.sums)*d.Lanes)
	})
}

// addPiece adds the taps of a line from some tap on, and leaves x at the last of a whole piece's columns.
// It takes columns that lie a piece apart in turn, since they meet different sums.
func (d *depthwise) addPiece(x simd.Int, vector, from int, taps []simd.Vec) {
	lastWindow := (d.pixels - 1) * d.stride
	for first := range d.piece {
		if first > 0 {
			d.Advance(x, d.step)
		}
		count, pointer := (lastWindow+len(taps)-first+d.piece-1)/d.piece, x
		if count >= len(d.leaps) {
			pointer = d.Copy(x)
		}
		d.leaps.each(d.Builder, pointer, count, func(i int, at simd.Address) {
			j := first + i*d.piece
			add := func() {
				d.addColumn(d.sums[vector*d.pixels:][:d.pixels], j, d.Load(at.At(vector*d.Lanes)), taps)
				// A wide window reads from more places at once than the processor's own prefetching follows.
				if d.width > 3 && vector == 0 && d.vectors*d.Lanes <= lineFloats {
					d.PrefetchNear(at.At(lineFloats))
				}
			}
			// Only the columns beyond the middles of the outer windows can lie in the padding.
			switch column := from + j; {
			case column < d.width/2:
				d.If(d.column.Is(simd.GreaterEqual, simd.Imm(-column)), add)
			case column > lastWindow+d.width/2:
				d.If(d.room.Is(simd.Greater, simd.Imm(column)), add)
			default:
				add()
			}
		})
	}
}

func (d *depthwise) addColumn(sums []simd.Vec, j int, value simd.Vec, taps []simd.Vec) {
	for p, sum := range sums {
		if k := j - p*d.stride; k >= 0 && k < len(taps) {
			d.Set(sum, d.MulAdd(value, taps[k], sum))
		}
	}
}

// eachSum visits the tile's place in an argument that is laid out as the output is.
func (d *depthwise) eachSum(field string, visit func(at simd.Address, sum simd.Vec)) {
	stride := d.Arg("outStride")
	pixel := d.AddInt(d.AddInt(d.Arg("to"), d.channel), d.Arg(field))
	for p := range d.pixels {
		if p > 0 {
			d.Advance(pixel, stride)
		}
		for vector := range d.vectors {
			visit(pixel.At(vector*d.Lanes), d.sums[vector*d.pixels+p])
		}
	}
}
