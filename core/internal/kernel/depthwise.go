package kernel

// Line is one row of a depthwise window: where in X its column 0 lies, and the number of its first tap.
type Line struct{ Offset, Tap int }

// Depthwise is a run of neighbouring output pixels of a depthwise convolution. Pixel p sums, over the Lines and
// over k below Width, tap k of the line times its column Column + p·Stride + k. Columns lie Step elements apart.
// Those outside [0, Columns) count as zero, but the middle of each window must be inside.
type Depthwise struct {
	X                     []float32
	Lines                 []Line
	Column, Columns, Step int
	// Width and Stride are a pair that [HasDepthwise].
	Width, Stride int
	// Channels is at least one vector.
	Pixels, Channels int
	// Weights has, for each vector of channels, that vector of each of the Taps.
	// The last vector ends with the last channel, so it may overlap the one before.
	Weights []float32
	Taps    int
	Output
	OutStride int
}

// HasDepthwise reports whether there is a kernel for lines of this many taps at this stride.
func HasDepthwise(width, stride int) bool {
	return (width == 3 || width == 5) && stride <= 2 || (width == 1 || width == 7) && stride == 1
}

// ForDepthwise returns the set to use on some channels, and whether they fill one of its vectors.
func (s Set) ForDepthwise(channels int) (Set, bool) {
	if s == AVX512 && channels < s.Lanes() {
		s = AVX2
	}
	return s, channels >= s.Lanes()
}

// Depthwise computes a run that is not empty.
func (s Set) Depthwise(d *Depthwise) {
	// More than eight sums leave slack beside the latency of a multiply-add.
	const fewest = 4
	most := min(10, 15-d.Width)
	end := (d.Pixels-1)*d.OutStride + d.Channels
	args := &depthwiseArgs{
		x: d.X, lines: d.Lines, column: d.Column, columns: d.Columns, step: d.Step, channels: d.Channels, lanes: s.Lanes(),
		weights: d.Weights[:s.Padded(d.Channels)*d.Taps], weightStride: d.Taps * s.Lanes(),
		out: d.Out[:end], addend: upTo(d.Residual, end), bias: upTo(d.Bias, d.Channels), outStride: d.OutStride, finish: d.Finish,
	}
	lastColumn := min(d.Columns, d.Column+(d.Pixels-1)*d.Stride+d.Width) - 1
	for _, line := range d.Lines {
		_ = d.X[line.Offset+max(0, d.Column)*d.Step : line.Offset+lastColumn*d.Step+d.Channels]
	}
	window, tiles := 1000*d.Width+100*d.Stride, ceilDiv(d.Pixels, most)
	if d.Pixels < fewest {
		tiles = d.Pixels
	}
	short, longer := d.Pixels/tiles, d.Pixels%tiles
	if longer > 0 {
		args.variant, args.tiles = window+short+1, longer
		args.run(s)
	}
	args.variant, args.tiles = window+short, tiles-longer
	args.run(s)
	s.finishLate(d.Finish, d.Out, d.Pixels, d.Channels, d.OutStride)
}

// depthwiseArgs is a row of tiles. The kernel advances pixel and column, and counts tiles down to zero.
type depthwiseArgs struct {
	// variant is 1000·width + 100·stride + the pixels in a tile.
	variant, tiles, pixel int
	x                     []float32
	lines                 []Line
	column, columns, step int
	channels, lanes       int
	weights               []float32
	weightStride          int
	out, addend, bias     []float32
	outStride             int
	finish                *Finish
}

func (args *depthwiseArgs) portable() {
	for range args.tiles * (args.variant % 100) {
		for vector := range ceilDiv(args.channels, args.lanes) {
			channel := min(vector*args.lanes, args.channels-args.lanes)
			for lane := 0; lane < args.lanes; lane += 4 {
				for i, sum := range args.sumFour(channel+lane, args.weights[vector*args.weightStride+lane:]) {
					c := channel + lane + i
					at := args.pixel*args.outStride + c
					args.out[at] = args.finish.apply(sum + valueOrZero(args.bias, c) + valueOrZero(args.addend, at))
				}
			}
		}
		args.pixel++
		args.column += args.variant / 100 % 10
	}
}

// sumFour returns four channels of the current pixel.
func (args *depthwiseArgs) sumFour(channel int, weights []float32) [4]float32 {
	var s0, s1, s2, s3 float32
	first, end := max(0, -args.column), min(args.variant/1000, args.columns-args.column)
	for _, line := range args.lines {
		for k := first; k < end; k++ {
			x := (*[4]float32)(args.x[line.Offset+(args.column+k)*args.step+channel:])
			w := (*[4]float32)(weights[(line.Tap+k)*args.lanes:])
			s0, s1, s2, s3 = s0+x[0]*w[0], s1+x[1]*w[1], s2+x[2]*w[2], s3+x[3]*w[3]
		}
	}
	return [4]float32{s0, s1, s2, s3}
}
