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
}

// BlockBytes is the most of a panel that is swept over the rows at once, so that it stays in the first cache.
var BlockBytes = 24 << 10

var (
	oneTap   = []int{0}
	noFinish Finish
)

// Multiply computes a block that is not empty. The bits of a sum do not depend on how rows and panels are shared out.
func (s Set) Multiply(p *Product) {
	taps := p.Taps
	if taps == nil || p.Depth == 0 {
		taps = oneTap
	}
	args := tileArgs{rowStride: p.RowStride, rowOffsets: upTo(p.RowOffsets, p.Rows), outStride: p.OutStride}
	a := p.A[:0]
	if p.Depth > 0 {
		a = p.A[:args.rowStart(p.Rows-1)+taps[len(taps)-1]+p.Depth]
	}
	output := p.upTo((p.Rows-1)*p.OutStride+p.Columns, p.Columns)
	for column := 0; column < p.Columns; column += args.columns {
		args.columns = s.Panel(p.Columns - column)
		args.b = p.B[column*len(taps)*p.Depth:]
		s.multiplyPanel(&args, a, p.Rows, taps, p.Depth, output.From(column, column))
	}
	s.finishLate(p.Finish, p.Out, p.Rows, p.Columns, p.OutStride)
}

// multiplyPanel goes down a panel in blocks: several whole taps, or a piece of one. Later blocks add to the output.
func (s Set) multiplyPanel(args *tileArgs, a []float32, rows int, taps []int, depth int, o Output) {
	args.width = s.Padded(args.columns)
	args.lastLanes = args.columns + s.Lanes() - args.width
	args.out, args.bias, args.addend, args.finish = o.Out, o.Bias, o.Residual, noFinish
	blockTaps, blockDepth := len(taps), depth
	if limit := BlockBytes / 4 / s.PanelWidth(); len(taps)*depth > limit {
		blockTaps, blockDepth = max(1, limit/depth), min(depth, ceilDiv(depth, 4*ceilDiv(depth, limit))*4)
	}
	for tap := 0; tap < len(taps); tap += blockTaps {
		for k := 0; k == 0 || k < depth; k += max(1, blockDepth) {
			args.a, args.taps, args.depth = a[k:], taps[tap:min(len(taps), tap+blockTaps)], min(blockDepth, depth-k)
			if tap+blockTaps >= len(taps) && k+blockDepth >= depth {
				args.finish = *o.Finish
			}
			args.ahead = len(args.taps) * args.depth * args.width
			rest := args.b[args.ahead:]
			s.sweepRows(args, rows)
			args.b, args.bias, args.addend = rest, nil, o.Out
		}
	}
}

// sweepRows covers the rows with tiles of nearly equal heights, which between them prefetch the next block.
func (s Set) sweepRows(args *tileArgs, rows int) {
	const cacheLine, unroll = 64, 4
	vectors := args.width / s.Lanes()
	tiles := ceilDiv(rows, s.tileRows(vectors))
	short, taller := rows/tiles, rows%tiles
	args.row, args.aheadStep = 0, 0
	if len(args.b) > args.ahead {
		args.aheadStep = min(cacheLine, ceilDiv(4*unroll*args.width, tiles))
	}
	if taller > 0 {
		args.variant, args.tiles = 10*vectors+short+1, taller
		args.run(s)
		args.ahead += taller * len(args.taps) * (args.depth / unroll) * args.aheadStep / 4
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
	// Prefetching starts ahead elements into b, and moves by aheadStep bytes for every few steps of depth.
	ahead, aheadStep  int
	out, addend, bias []float32
	outStride         int
	finish            Finish
}

func (args *tileArgs) rowStart(row int) int {
	if len(args.rowOffsets) > 0 {
		return args.rowOffsets[row]
	}
	return row * args.rowStride
}

func (args *tileArgs) portable() {
	for end := args.row + args.tiles*(args.variant%10); args.row < end; args.row += min(2, end-args.row) {
		rows := [2]int{args.row, min(args.row+1, end-1)}
		for column := 0; column < args.columns; column += 4 {
			sums := args.sumTwoByFour(args.rowStart(rows[0]), args.rowStart(rows[1]), column)
			for r := range 1 + rows[1] - rows[0] {
				for c := column; c < min(column+4, args.columns); c++ {
					at := rows[r]*args.outStride + c
					args.out[at] = args.finish.apply(sums[r][c-column] + valueOrZero(args.bias, c) + valueOrZero(args.addend, at))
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
