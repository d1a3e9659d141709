package kernel

// narrowFloats is the most weights in a narrow product.
const narrowFloats = 512

// isNarrow reports whether a product has so few columns that it is better to put its depth in the lanes.
func (s Set) isNarrow(p *Product) bool {
	return (p.Columns == 1 || p.Columns == 2 || p.Columns == 4) && 4*p.Columns <= s.Lanes() && p.OutStride == p.Columns &&
		!p.SharedResidual && p.Taps == nil && p.RowOffsets == nil && p.Depth >= s.Lanes() && s.Padded(p.Depth)*p.Columns <= narrowFloats
}

func (s Set) multiplyNarrow(p *Product) {
	var weights [narrowFloats]float32
	var bias [maxLanes]float32
	lanes := s.Lanes()
	for k := range p.Depth {
		for c := range p.Columns {
			weights[narrowIndex(k, c, p.Columns, lanes)] = p.B[k*lanes+c]
		}
	}
	for i := range lanes {
		bias[i] = valueOrZero(p.Bias, i&(p.Columns-1))
	}
	lastRow, end := (p.Rows-1)*p.RowStride, p.Rows*p.Columns
	args := &narrowArgs{
		variant: p.Columns, a: p.A[:lastRow+p.Depth], rowStride: p.RowStride, lastRow: lastRow, depth: p.Depth, lanes: lanes,
		b: weights[:], bias: bias[:], out: p.Out[:end], addend: upTo(p.Residual, end), finish: p.Finish,
	}
	args.run(s)
}

// narrowIndex lays out weights so that each vector of the depth has that vector of every column.
func narrowIndex(k, column, columns, lanes int) int {
	lane := k & (lanes - 1)
	return (k-lane)*columns + column*lanes + lane
}

type narrowArgs struct {
	// variant is the number of columns.
	variant                          int
	a                                []float32
	rowStride, lastRow, depth, lanes int
	// bias repeats to fill a vector.
	b, bias, out, addend []float32
	finish               *Finish
}

func (args *narrowArgs) portable() {
	for i := range args.out {
		column, sum := i%args.variant, float32(0)
		for k, x := range args.a[i/args.variant*args.rowStride:][:args.depth] {
			sum += x * args.b[narrowIndex(k, column, args.variant, args.lanes)]
		}
		args.out[i] = args.finish.apply(sum + args.bias[column] + valueOrZero(args.addend, i))
	}
}
