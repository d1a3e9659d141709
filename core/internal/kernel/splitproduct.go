package kernel

import "github.com/pir/pir/internal/driver"

const (
	// MatrixTile is the rows and columns of a tile that AMX makes.
	MatrixTile = 2 * matrixSide
	sumsWords  = MatrixTile * MatrixTile
	// For each block of a tile, the kernel takes this many turns. In each it prefetches so many times.
	blockTurns, turnPrefetches = 6, 8
)

// Scratch returns the floats that [Set.MultiplySplit] needs for some rows.
func (s SplitShape) Scratch(rows int) int {
	return sumsWords + ceilDiv(rows, matrixSide)*s.thickness()*blockWords
}

// MultiplySplit is like [Set.Multiply], but B is a whole split matrix, whose Columns are taken from a multiple of MatrixTile on.
// It is as exact, but for floats below [LeastSplit]. Only AMX does it quickly.
func (s Set) MultiplySplit(p *Product, shape SplitShape, column int, scratch []float32) {
	end, residualStride := (p.Rows-1)*p.OutStride+p.Columns, pick(p.SharedResidual, 0, p.OutStride)
	args := &splitProductArgs{
		rows: p.Rows, columns: p.Columns, sums: scratch[:sumsWords], out: p.Out[:end], outStride: p.OutStride, finish: &noFinish,
		bias: upTo(p.Bias, p.Columns), addend: upTo(p.Residual, (p.Rows-1)*residualStride+p.Columns), addendStride: residualStride,
	}
	for first := 0; first < shape.blocks(); first += args.blocks {
		args.blocks = min(shape.thickness(), shape.blocks()-first)
		pitch := args.blocks * blockWords
		args.lineWords, args.turnRows = pitch/matrixSide, ceilDiv(MatrixTile, args.blocks*blockTurns)
		args.a = scratch[sumsWords:][:ceilDiv(p.Rows, matrixSide)*pitch]
		args.b = p.B[shape.offset(first, column/matrixSide):][:ceilDiv(p.Columns, matrixSide)*pitch]
		for row := 0; row < p.Rows; row += matrixSide {
			s.splitRows(args.a[row/matrixSide*pitch:][:pitch], p, row, first)
		}
		if f := p.Finish; first+args.blocks == shape.blocks() {
			args.finish, args.variant = f, f.late.Kind
			args.alpha, args.beta, args.scale, args.shift = float32(f.late.Alpha), float32(f.late.Beta), f.scale, f.shift
		}
		args.planPrefetching(p, shape)
		args.run(s)
		args.bias, args.addend, args.addendStride = nil, args.out, args.outStride
	}
}

// planPrefetching keeps a column of tiles ahead in the right side. If that stays in the cache, it fetches the next rows of the left.
func (args *splitProductArgs) planPrefetching(p *Product, shape SplitShape) {
	const cachedWords = 160 << 10
	strip, prefetches := MatrixTile*args.lineWords, ceilDiv(p.Rows, MatrixTile)*args.blocks*blockTurns*turnPrefetches
	args.ahead, args.aheadStep = args.b[min(strip, len(args.b)-1):], min(cacheLine, ceilDiv(4*strip, prefetches))
	if next := p.NextBand(); shape.Size() <= cachedWords && len(next) > 0 {
		args.ahead, args.aheadStep = next, min(cacheLine, ceilDiv(4*len(next), prefetches*ceilDiv(p.Columns, MatrixTile)))
	}
}

// splitRows fills out with blocks of matrixSide rows of the left side. The last row stands in for any beyond it.
func (s Set) splitRows(out []float32, p *Product, row, block int) {
	var offsets [matrixSide]int
	for i := range offsets {
		offsets[i] = p.rowStart(min(row+i, p.Rows-1))
	}
	args := &splitArgs{rowOffsets: &offsets, second: matrixSide, step: blockDepth, ahead: matrixSide * p.RowStride}
	for run := ceilDiv(p.Depth, blockDepth); len(out) > 0; {
		k := block % run * blockDepth
		depth := min(p.Depth-k, len(out)/blockWords*blockDepth)
		blocks, rest := ceilDiv(depth, blockDepth), depth%blockDepth
		args.blocks, args.firstLanes, args.secondLanes = depth/blockDepth, min(rest, matrixSide), max(0, rest-matrixSide)
		args.x, args.out = p.A[p.taps()[block/run]+k:][:offsets[matrixSide-1]+depth], out[:blocks*blockWords]
		args.run(s)
		block, out = block+blocks, out[blocks*blockWords:]
	}
}

// splitProductArgs is one layer of a split product.
type splitProductArgs struct {
	// variant is the late activation, which has alpha, beta, scale and shift.
	variant                   driver.ActivationKind
	alpha, beta, scale, shift float32
	finish                    *Finish
	rows, columns             int
	// a and b have so many blocks for each matrixSide rows or columns, which makes lineWords for each one.
	a, b              []float32
	blocks, lineWords int
	// Prefetching starts at ahead, and moves by aheadStep bytes each time.
	ahead                   []float32
	aheadStep               int
	out, addend, bias       []float32
	outStride, addendStride int
	// The sums of a tile wait here, and turnRows of them are finished in each turn of the next.
	sums     []float32
	turnRows int
	// The kernel keeps its place in these.
	row, column, blocksLeft int    //nolint:unused // only the assembly reads them
	lanes                   [2]int //nolint:unused // likewise
}

func (args *splitProductArgs) portable() {
	pitch := args.blocks * blockWords
	late := driver.Activation{Kind: args.variant, Alpha: float64(args.alpha), Beta: float64(args.beta)}
	for r := range args.rows {
		for c := range args.columns {
			sum := args.dot(args.a[r/matrixSide*pitch+r%matrixSide*matrixSide:], args.b[c/matrixSide*pitch+c%matrixSide:])
			sum = args.finish.apply(sum + valueOrZero(args.bias, c) + valueOrZero(args.addend, r*args.addendStride+c))
			if late.Kind != driver.Identity {
				sum = float32(Activation(late, float64(sum)))*args.scale + args.shift
			}
			args.out[r*args.outStride+c] = sum
		}
	}
}

func (args *splitProductArgs) dot(row, column []float32) (sum float32) {
	for block := 0; block < args.blocks*blockWords; block += blockWords {
		for left := range floatParts {
			for right := range floatParts - left {
				var partial float32
				for k := range blockDepth {
					partial += halfOf(row[block+left*matrixWords+k/2], k%2) * halfOf(column[block+right*matrixWords+k/2*matrixSide], k%2)
				}
				sum += partial
			}
		}
	}
	return sum
}
