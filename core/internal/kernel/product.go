package kernel

// Product is a block of a matrix product, whose left side is read in place. Row m of that side is made of one run
// of Depth elements for each tap, and these start at m·RowStride + tap in A: so it may be a convolution's window.
type Product struct {
	A               []float32
	Rows, RowStride int
	// RowOffsets, if there are any, replace the multiples of RowStride. Neither they nor Taps ever fall.
	RowOffsets []int
	// Taps is nil for a single run.
	Taps  []int
	Depth int
	// B is the panels of the block's Columns. It may go on with those that are needed next.
	B       []float32
	Columns int
	Output
	OutStride int
	// SharedResidual says that the Residual is one row, which every row gets.
	SharedResidual bool
}

// blockBytes is the most of a panel that is swept over the rows at once, so that it stays close.
const blockBytes = 64 << 10

// cachedFloats is the most that stays in any L2 cache from one band of rows to the next.
const cachedFloats = 32 << 10

const cacheLine = 64

var (
	oneTap   = []int{0}
	noFinish Finish
)

func (p *Product) taps() []int {
	if p.Taps == nil || p.Depth == 0 {
		return oneTap
	}
	return p.Taps
}

// rowStart returns where a row of a left side starts, given its RowOffsets and RowStride.
func rowStart(offsets []int, stride, row int) int {
	if len(offsets) > 0 {
		return offsets[row]
	}
	return row * stride
}

func (p *Product) rowStart(row int) int { return rowStart(p.RowOffsets, p.RowStride, row) }

// NextBand returns as many rows as follow the block's own in a dense left side. They are worth prefetching where the right side is not.
func (p *Product) NextBand() []float32 {
	band := p.Rows * p.RowStride
	if p.Taps != nil || p.RowStride != p.Depth {
		return nil
	}
	return p.A[min(len(p.A), band):min(len(p.A), 2*band)]
}

// Multiply computes a block that is not empty. The bits of a sum do not depend on how rows and panels are shared out.
func (s Set) Multiply(p *Product) {
	if s.isNarrow(p) {
		s.multiplyNarrow(p)
	} else {
		s.multiplyPanels(p)
	}
	s.finishLate(p.Finish, p.Out, p.Rows, p.Columns, p.OutStride)
}

func (s Set) multiplyPanels(p *Product) {
	taps := p.taps()
	args := &tileArgs{rowStride: p.RowStride, rowOffsets: upTo(p.RowOffsets, p.Rows), outStride: p.OutStride}
	if p.Depth > 0 {
		_ = p.A[p.rowStart(p.Rows-1)+taps[len(taps)-1]+p.Depth-1]
	}
	end, residualStride := (p.Rows-1)*p.OutStride+p.Columns, pick(p.SharedResidual, 0, p.OutStride)
	bias, residual := upTo(p.Bias, p.Columns), upTo(p.Residual, (p.Rows-1)*residualStride+p.Columns)
	column, upcoming := 0, pick(p.Depth*p.Columns <= cachedFloats && p.Depth <= s.blockLimit(), p.NextBand(), nil)
	if p.Rows == 1 && p.Taps == nil && p.RowOffsets == nil {
		column = s.multiplyRow(p)
	}
	for ; column < p.Columns; column += args.columns {
		args.columns = s.Panel(p.Columns - column)
		args.width = s.Padded(args.columns)
		args.lastLanes = args.columns + s.Lanes() - args.width
		args.b, args.out = p.B[column*len(taps)*p.Depth:], p.Out[column:end]
		args.bias, args.addend, args.addendStride = from(bias, column), from(residual, column), residualStride
		args.nextSweep = args.columns
		if column+args.columns == p.Columns { // the next sweep is the first of the next band of rows
			args.nextSweep = p.Rows*p.OutStride - column
		}
		args.upcoming = upcoming[len(upcoming)*column/p.Columns : len(upcoming)*(column+args.columns)/p.Columns]
		if len(taps)*p.Depth <= s.blockLimit() {
			args.a, args.taps, args.depth, args.finish = p.A, taps, p.Depth, p.Finish
			s.sweepRows(args, p.Rows)
		} else {
			s.sweepBlocks(args, p)
		}
	}
}

// blockLimit returns the most rows of a panel in a block.
func (s Set) blockLimit() int { return blockBytes / 4 / s.PanelWidth() }

// blockDepth cuts a run into nearly equal blocks.
func (s Set) blockDepth(depth int) int {
	return ceilDiv(depth, tileUnroll*ceilDiv(depth, s.blockLimit())) * tileUnroll
}

// sweepBlocks goes down a long panel in blocks: several whole taps, or a piece of one. Later blocks add to the output.
func (s Set) sweepBlocks(args *tileArgs, p *Product) {
	taps, blockTaps, blockDepth := p.taps(), max(1, s.blockLimit()/p.Depth), s.blockDepth(p.Depth)
	args.finish = &noFinish
	for tap := 0; tap < len(taps); tap += blockTaps {
		for k := 0; k < p.Depth; k += blockDepth {
			args.a, args.taps, args.depth = p.A[k:], taps[tap:min(len(taps), tap+blockTaps)], min(blockDepth, p.Depth-k)
			if tap+blockTaps >= len(taps) && k+blockDepth >= p.Depth {
				args.finish = p.Finish
			}
			s.sweepRows(args, p.Rows)
			args.b, args.bias, args.addend = args.b[len(args.taps)*args.depth*args.width:], nil, args.out
			args.addendStride = args.outStride
		}
	}
}

// In tileUnroll steps of depth, a tile prefetches once for each cache line in a row of its panel.
const tileUnroll = 4

// sweepRows covers the rows with tiles of nearly equal heights, which between them do the prefetching.
func (s Set) sweepRows(args *tileArgs, rows int) {
	vectors, prefetches := args.width/s.Lanes(), ceilDiv(4*args.width, cacheLine)
	tiles := ceilDiv(rows, s.tileRows(vectors))
	short, taller := rows/tiles, rows%tiles
	size := len(args.taps) * args.depth * args.width
	args.row, args.ahead, args.aheadStep = 0, args.b, 0
	if len(args.upcoming) > 0 {
		args.ahead, args.aheadStep = args.upcoming, min(cacheLine, ceilDiv(4*len(args.upcoming), max(1, tiles*prefetches*(args.depth/tileUnroll))))
	} else if len(args.b) > size {
		args.ahead, args.aheadStep = args.b[size:], min(cacheLine, ceilDiv(4*tileUnroll*args.width, tiles*prefetches))
	}
	if taller > 0 {
		args.variant, args.tiles = 10*vectors+short+1, taller
		args.run(s)
		args.ahead = args.ahead[min(len(args.ahead), taller*len(args.taps)*(args.depth/tileUnroll)*prefetches*args.aheadStep/4):]
	}
	args.variant, args.tiles = 10*vectors+short, tiles-taller
	args.run(s)
}

// tileArgs is a column of tiles. The kernel advances row, and counts tiles down to zero.
type tileArgs struct {
	// variant is 10·vectors + rows, the shape of a tile.
	variant, tiles, row int
	a                   []float32
	rowStride           int
	rowOffsets, taps    []int
	depth               int
	b                   []float32
	// A row of b has width elements, for that many columns, of which lastLanes are in its last vector.
	width, columns, lastLanes int
	// Prefetching starts at ahead, and moves by aheadStep bytes each time.
	// It goes through upcoming if there is any, and otherwise through the next block of b.
	ahead, upcoming         []float32
	aheadStep               int
	out, addend, bias       []float32
	outStride, addendStride int
	// nextSweep is how many elements further on in out and addend the next column of tiles will lie.
	nextSweep int
	finish    *Finish
}

func (args *tileArgs) portable() {
	for end := args.row + args.tiles*(args.variant%10); args.row < end; args.row += min(2, end-args.row) {
		rows := [2]int{args.row, min(args.row+1, end-1)}
		for column := 0; column < args.columns; column += 4 {
			sums := args.sumTwoByFour(rowStart(args.rowOffsets, args.rowStride, rows[0]), rowStart(args.rowOffsets, args.rowStride, rows[1]), column)
			for r := range 1 + rows[1] - rows[0] {
				for c := column; c < min(column+4, args.columns); c++ {
					sum := sums[r][c-column] + valueOrZero(args.bias, c) + valueOrZero(args.addend, rows[r]*args.addendStride+c)
					args.out[rows[r]*args.outStride+c] = args.finish.apply(sum)
				}
			}
		}
	}
}

// sumTwoByFour is the largest tile whose sums Go's compiler keeps in registers.
func (args *tileArgs) sumTwoByFour(upper, lower, column int) (sums [2][4]float32) {
	if args.depth == 0 {
		return sums
	}
	var u0, u1, u2, u3, l0, l1, l2, l3 float32
	b, at, width := args.b, column, args.width
	for _, tap := range args.taps {
		us := args.a[upper+tap:][:args.depth]
		ls := args.a[lower+tap:][:len(us)]
		for k, u := range us {
			l, w := ls[k], (*[4]float32)(b[at:at+4])
			u0, l0 = u0+u*w[0], l0+l*w[0]
			u1, l1 = u1+u*w[1], l1+l*w[1]
			u2, l2 = u2+u*w[2], l2+l*w[2]
			u3, l3 = u3+u*w[3], l3+l*w[3]
			at += width
		}
	}
	return [2][4]float32{{u0, u1, u2, u3}, {l0, l1, l2, l3}}
}
