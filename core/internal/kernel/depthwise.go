package kernel

const floatSize = 4

// Line is one row of a depthwise window. It counts bytes, which spares the kernel's inner loop two multiplications.
type Line struct{ x, weights int }

// Line returns the line whose column 0 lies at an offset in X, and whose first tap has a number.
func (s Set) Line(offset, tap int) Line { return Line{offset * floatSize, tap * s.Lanes() * floatSize} }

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
	// NextX, unless it is 0, is where in X the input lies that the next run will add to this one's. It is prefetched, with
	// the output that follows this run's.
	NextX int
}

// HasDepthwise reports whether there is a kernel for lines of this many taps at this stride.
func HasDepthwise(width, stride int) bool {
	return (width == 3 || width == 5) && stride <= 2 || (width == 1 || width == 7 || width == 9) && stride == 1
}

// ForDepthwise returns the set to use on some channels, and whether they fill one of its vectors.
func (s Set) ForDepthwise(channels int) (Set, bool) {
	if s.Lanes() > AVX2.Lanes() && channels < s.Lanes() {
		s = AVX2
	}
	return s, channels >= s.Lanes()
}

// depthwiseTile returns the vectors of channels in a tile, and the fewest and the most pixels.
//
// Two vectors cover whole cache lines. That matters where a power of two divides the channels: the pixels under a tile
// then overfill a few sets of the first cache, and a line is gone before a second pass could read the rest of it.
func (s Set) depthwiseTile(d *Depthwise) (vectors, fewest, most int) {
	// Ten sums leave slack beside the latency of a multiply-add.
	switch paired := d.Channels%(2*s.Lanes()) == 0; {
	case paired && s.Lanes() == 8 && d.Pixels >= 3:
		return 2, 3, 5
	case paired && s.Lanes() == 16 && d.Pixels >= 4:
		return 2, 4, 10
	}
	return 1, 4, 10
}

// Depthwise computes a run that is not empty.
func (s Set) Depthwise(d *Depthwise) {
	vectors, fewest, most := s.depthwiseTile(d)
	end := (d.Pixels-1)*d.OutStride + d.Channels
	args := &depthwiseArgs{
		x: d.X, lines: d.Lines, column: d.Column, columns: d.Columns, lanes: s.Lanes(),
		from: d.Column * d.Step * floatSize, step: d.Step * floatSize, channels: d.Channels * floatSize,
		nextX: d.NextX * floatSize, nextOut: d.Pixels * d.OutStride * floatSize,
		weights: d.Weights[:s.Padded(d.Channels)*d.Taps], weightStride: d.Taps * s.Lanes() * floatSize,
		out: d.Out[:end], addend: upTo(d.Residual, end), bias: upTo(d.Bias, d.Channels), outStride: d.OutStride * floatSize, finish: d.Finish,
	}
	lastColumn := min(d.Columns, d.Column+(d.Pixels-1)*d.Stride+d.Width) - 1
	for _, line := range d.Lines {
		offset := line.x / floatSize
		_ = d.X[offset+max(0, d.Column)*d.Step : offset+lastColumn*d.Step+d.Channels]
	}
	window, tiles := 10000*vectors+1000*d.Width+100*d.Stride, ceilDiv(d.Pixels, most)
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

// depthwiseArgs is a row of tiles. The kernel advances column, from and to, and counts tiles down to zero.
type depthwiseArgs struct {
	// variant is 10000·vectors + 1000·width + 100·stride + the pixels in a tile.
	variant, tiles, lanes int
	column, columns       int
	x, weights            []float32
	lines                 []Line
	out, addend, bias     []float32
	finish                *Finish
	// These count bytes. from is the offset of column in a line, and to that of the tile in out and addend.
	from, to, step, channels, weightStride, outStride int
	// These are the bytes into x and out at which prefetching goes on.
	nextX, nextOut int
}

func (args *depthwiseArgs) portable() {
	channels, stride := args.channels/floatSize, args.variant/100%10
	for range args.tiles * (args.variant % 100) {
		for vector := range ceilDiv(channels, args.lanes) {
			channel := min(vector*args.lanes, channels-args.lanes)
			for lane := 0; lane < args.lanes; lane += 4 {
				for i, sum := range args.sumFour(channel+lane, args.weights[vector*args.weightStride/floatSize+lane:]) {
					c := channel + lane + i
					at := args.to/floatSize + c
					args.out[at] = args.finish.apply(sum + valueOrZero(args.bias, c) + valueOrZero(args.addend, at))
				}
			}
		}
		args.column, args.from, args.to = args.column+stride, args.from+stride*args.step, args.to+args.outStride
	}
}

// sumFour returns four channels of the current pixel.
func (args *depthwiseArgs) sumFour(channel int, weights []float32) [4]float32 {
	var s0, s1, s2, s3 float32
	first, end := max(0, -args.column), min(args.variant/1000%10, args.columns-args.column)
	step := args.step / floatSize
	for _, line := range args.lines {
		start, taps := (line.x+args.from)/floatSize+channel, weights[line.weights/floatSize:]
		for k := first; k < end; k++ {
			x, w := (*[4]float32)(args.x[start+k*step:]), (*[4]float32)(taps[k*args.lanes:])
			s0, s1, s2, s3 = s0+x[0]*w[0], s1+x[1]*w[1], s2+x[2]*w[2], s3+x[3]*w[3]
		}
	}
	return [4]float32{s0, s1, s2, s3}
}
