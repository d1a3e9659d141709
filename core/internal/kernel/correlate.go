package kernel

// MostPairedRows is the largest value of Rows in [Pairs].
const MostPairedRows = 5

// Pairs pairs a row of pixels in an image y with each of some Rows in an image x. There is at least one of each.
type Pairs struct {
	Rows, Pixels, Channels int
	// These count the elements from one row, or one pixel, to the next.
	DstRow, XRow, XPixel, YPixel int
	// Ahead is how many elements past each pixel in the first row of x lies one that is worth prefetching.
	Ahead int
}

func correlate[T Float](dst, x, y []T, p Pairs) {
	for row := range p.Rows {
		sums := dst[row*p.DstRow:][:p.Channels]
		for pixel := range p.Pixels {
			xs, ys := x[row*p.XRow+pixel*p.XPixel:][:len(sums)], y[pixel*p.YPixel:][:len(sums)]
			for c := range sums {
				sums[c] += xs[c] * ys[c]
			}
		}
	}
}

type correlateArgs struct {
	// variant is the number of rows.
	variant, pixels, channels           int
	dstRow, xRow, xPixel, yPixel, ahead int
	dst, x, y                           []float32
}

func (args *correlateArgs) portable() {
	correlate(args.dst, args.x, args.y, Pairs{args.variant, args.pixels, args.channels, args.dstRow, args.xRow, args.xPixel, args.yPixel, 0})
}

func (s Set) correlate(dst, x, y []float32, p Pairs) {
	dst, y = dst[:(p.Rows-1)*p.DstRow+p.Channels], y[:(p.Pixels-1)*p.YPixel+p.Channels]
	x = x[:(p.Rows-1)*p.XRow+(p.Pixels-1)*p.XPixel+p.Channels]
	args := &correlateArgs{p.Rows, p.Pixels, p.Channels, p.DstRow, p.XRow, p.XPixel, p.YPixel, p.Ahead, dst, x, y}
	args.run(s)
}
