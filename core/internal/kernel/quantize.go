package kernel

import (
	"encoding/binary"
	"math"
)

const (
	// levelSpan is the levels that a row's range is spread over. Under 255, it leaves room to round both its ends outward.
	levelSpan = 254.9
	// leastScale keeps a scale's inverse finite.
	leastScale = 1e-30
	// topLevel is what a fixed limit becomes.
	topLevel = 127
	// fixedScale is added to the variant of quantizeArgs, which is otherwise the bytes in a level.
	fixedScale = 10
)

// Levels is rows of floats in 8 bits each: an element stands for (level - zero)·scale, with its row's zero and scale.
type Levels struct {
	rows, pitch             int
	data                    []byte
	scales, inverses, zeros []float32
	// ranges is working memory: two vectors for each lane.
	ranges []float32
	// sums is working memory for matrices.
	sums []float32
}

// LevelsSize returns the floats of memory that rows of some depth take as levels.
func (q Int8) LevelsSize(rows, depth int) int {
	// The last vector of a run is stored whole.
	return 2*maxLanes*maxLanes + q.sumsSize() + 3*q.Padded(rows) + q.heldRows(rows)*q.Pitch(depth)/4 + maxLanes
}

// Quantize rounds the left side of a product into memory. If limit is 0, the levels of each row span its range and
// zero, and a row with a NaN or an infinity gives NaNs. Otherwise they span ±limit, and larger values are clipped.
func (q Int8) Quantize(memory []float32, p *Product, limit float32) Levels {
	taps, padded := p.taps(), q.Padded(p.Rows)
	take := func(n int) (taken []float32) {
		taken, memory = memory[:n], memory[n:]
		return taken
	}
	l := Levels{rows: p.Rows, pitch: q.Pitch(len(taps) * p.Depth), ranges: take(2 * maxLanes * maxLanes), sums: take(q.sumsSize())}
	l.data = bytesOf(take(q.heldRows(p.Rows)*l.pitch/4 + maxLanes))
	l.scales, l.inverses, l.zeros = take(padded), take(padded), take(padded)
	args := &quantizeArgs{
		variant: q.LevelSize(), a: p.A, rows: p.Rows, rowStride: p.RowStride, rowOffsets: upTo(p.RowOffsets, p.Rows), taps: taps, depth: p.Depth,
		out: l.data, pitch: l.pitch, scales: l.scales, inverses: l.inverses, zeros: l.zeros, ranges: l.ranges,
	}
	_ = p.A[p.rowStart(p.Rows-1)+taps[len(taps)-1]+p.Depth-1]
	if q.Set == NEON { // SDOT takes signed bytes
		args.lowest = math.MinInt8
	}
	if limit != 0 {
		args.variant += fixedScale
		for r := range p.Rows {
			l.scales[r], l.inverses[r], l.zeros[r] = limit/topLevel, 1/limit*topLevel, args.lowest-math.MinInt8
		}
	}
	args.run(q.Set)
	return l
}

type quantizeArgs struct {
	variant int
	// The rows are as in a Product.
	a                []float32
	rows, rowStride  int
	rowOffsets, taps []int
	depth            int
	// A row of out has pitch bytes. What follows its levels is arbitrary.
	out   []byte
	pitch int
	// With a fixed scale, scales, inverses and zeros are given.
	scales, inverses, zeros, ranges []float32
	// lowest is the least level.
	lowest float32
}

func (args *quantizeArgs) portable() {
	for r := range args.rows {
		row, out := args.a[rowStart(args.rowOffsets, args.rowStride, r):], args.out[r*args.pitch:]
		least, most := args.zeros[r]-topLevel, args.zeros[r]+topLevel
		if args.variant < fixedScale {
			args.findScale(r, row)
			least, most = args.lowest, args.lowest+math.MaxUint8
		}
		inverse, zero, size := args.inverses[r], args.zeros[r], args.variant%fixedScale
		for _, tap := range args.taps {
			for _, x := range row[tap:][:args.depth] {
				level := int32(min(max(nearest(x*inverse)+zero, least), most))
				binary.LittleEndian.PutUint16(out, uint16(level))
				out = out[size:]
			}
		}
	}
}

func (args *quantizeArgs) findScale(r int, row []float32) {
	var low, high float32
	for _, tap := range args.taps {
		for _, x := range row[tap:][:args.depth] {
			low, high = min(low, x), max(high, x)
		}
	}
	args.scales[r] = max(leastScale, high/levelSpan-low/levelSpan)
	args.inverses[r] = 1 / args.scales[r]
	args.zeros[r] = nearest(-low*args.inverses[r]) + args.lowest
}

func nearest(x float32) float32 { return float32(math.RoundToEven(float64(x))) }
