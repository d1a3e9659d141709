package describe

import "github.com/pir/pir/core/internal/kernel/gen/simd"

// A variant of depthwiseKernel is 1000·width + 100·stride + pixels, as package kernel's file depthwise.go chooses them.
var depthwiseKernel = simd.Kernel{
	Name: "depthwise",
	Variants: func(simd.Target) (variants []int) {
		for _, window := range []int{11, 31, 32, 51, 52, 71} {
			for _, pixels := range []int{1, 4, 5, 6, 7, 8, 9, 10} {
				// The sums, a line's taps and one input fit the smallest register file.
				if pixels+window/10 < 16 {
					variants = append(variants, 100*window+pixels)
				}
			}
		}
		return variants
	},
	Body: func(b *simd.Builder, variant int) {
		d := depthwise{Builder: b, width: variant / 1000, stride: variant / 100 % 10, pixels: variant % 100}
		d.step = b.Stride("step")
		d.windows = newStrides(b, b.MulInt(d.step, simd.Imm(d.width)), 3)
		b.Loop(func() simd.Condition {
			d.eachVector()
			advanceArg(b, "column", simd.Imm(d.pixels*d.stride))
			advanceArg(b, "pixel", simd.Imm(d.pixels))
			return advanceArg(b, "tiles", simd.Imm(-1)).Is(simd.Greater, simd.Imm(0))
		})
	},
}

// depthwise makes a tile of neighbouring output pixels, one vector of channels at a time.
// It loads each input once for all the pixels whose windows cover it.
type depthwise struct {
	*simd.Builder
	width, stride, pixels int
	// step is the bytes between input columns, and windows has multiples of width steps.
	step    simd.Int
	windows strides
	// channel is the vector's offset in a pixel, in bytes.
	channel simd.Int
	sums    []simd.Vec
}

func (d *depthwise) eachVector() {
	d.channel = d.Copy(simd.Imm(0))
	weights := d.Arg("weights")
	d.Loop(func() simd.Condition {
		// The last vector overlaps the one before it, so none is partial.
		last := d.AddInt(d.Stride("channels"), floats(-d.Lanes))
		d.If(d.channel.Is(simd.Greater, last), func() { d.SetInt(d.channel, last) })
		d.sums = copies(d.Builder, loadBias(access{b: d.Builder}, d.channel), d.pixels)
		d.accumulate(weights)
		ifPresent(d.Builder, "addend", func() {
			d.eachSum("addend", func(at simd.Address, sum simd.Vec) { d.Set(sum, d.Add(sum, d.Load(at))) })
		})
		finish(d.Builder, d.sums)
		d.eachSum("out", d.Store)
		d.Advance(weights, d.Stride("weightStride"))
		d.Advance(d.channel, floats(d.Lanes))
		return d.channel.Is(simd.Less, d.Stride("channels"))
	})
}

func (d *depthwise) accumulate(weights simd.Int) {
	column := d.Arg("column")
	origin := d.AddInt(d.AddInt(d.MulInt(column, d.step), d.channel), d.Arg("x"))
	room := d.SubInt(d.Arg("columns"), column)
	line, lines := d.Arg("lines"), d.Len("lines")
	d.Consume(lines, 1, func() {
		first := d.AddInt(d.MulInt(d.LoadInt(line.At(0).Word(1)), floats(d.Lanes)), weights)
		taps := make([]simd.Vec, d.width)
		for k := range taps {
			taps[k] = d.Load(first.At(k * d.Lanes))
		}
		d.line(d.AddInt(d.MulInt(d.LoadInt(line.At(0)), floats(1)), origin), taps, column, room)
		d.Advance(line, simd.Imm(2*simd.IntSize))
	})
}

// line adds one row of the window. It takes columns that lie a window apart in turn, since they meet different sums.
func (d *depthwise) line(x simd.Int, taps []simd.Vec, column, room simd.Int) {
	span := (d.pixels-1)*d.stride + d.width
	for first := range d.width {
		if first > 0 {
			d.Advance(x, d.step)
		}
		count, pointer := (span-first+d.width-1)/d.width, x
		if count >= len(d.windows) {
			pointer = d.Copy(x)
		}
		d.windows.each(d.Builder, pointer, count, func(i int, at simd.Address) {
			j := first + i*d.width
			add := func() {
				d.addColumn(j, d.Load(at), taps)
				// A wide window reads from more places at once than the processor's own prefetching follows.
				if d.width > 3 {
					d.PrefetchNear(at.At(lineFloats))
				}
			}
			// Only the columns beyond the middles of the outer windows can lie in the padding.
			switch {
			case j < d.width/2:
				d.If(column.Is(simd.GreaterEqual, simd.Imm(-j)), add)
			case j >= span-d.width/2:
				d.If(room.Is(simd.Greater, simd.Imm(j)), add)
			default:
				add()
			}
		})
	}
}

func (d *depthwise) addColumn(j int, value simd.Vec, taps []simd.Vec) {
	for p, sum := range d.sums {
		if k := j - p*d.stride; k >= 0 && k < d.width {
			d.Set(sum, d.MulAdd(value, taps[k], sum))
		}
	}
}

// eachSum visits the tile's place in an argument that is laid out as the output is.
func (d *depthwise) eachSum(field string, visit func(at simd.Address, sum simd.Vec)) {
	stride := d.Stride("outStride")
	pixel := d.AddInt(d.MulInt(d.Arg("pixel"), stride), d.Arg(field))
	for p, sum := range d.sums {
		if p > 0 {
			d.Advance(pixel, stride)
		}
		visit(pixel.At(0).Plus(d.channel), sum)
	}
}
