package kernel

// rowVectors is how many vectors of columns a product of one row takes at once, from several panels.
const rowVectors = 8

// RowPanels returns the number of panels that a GEMM of one row takes at once.
func (s Set) RowPanels() int { return rowVectors * s.Lanes() / s.PanelWidth() }

// multiplyRow makes the first columns of a product of one row, whose tiles would have too few sums to keep the
// processor busy, and returns their number. It gives the bits that the tiles would.
func (s Set) multiplyRow(p *Product) int {
	group := rowVectors * s.Lanes()
	columns := p.Columns & -group
	if left := p.Columns - columns; left > 0 && left <= s.Lanes() {
		columns -= group // The last vector belongs to the panel before it.
	}
	if columns <= 0 || p.Depth == 0 {
		return 0
	}
	args := &rowArgs{
		width: s.PanelWidth(), panelStride: p.Depth * s.PanelWidth(),
		out: p.Out[:columns], addend: upTo(p.Residual, columns), bias: upTo(p.Bias, columns), finish: &noFinish,
	}
	for k, block := 0, s.blockDepth(p.Depth); k < p.Depth; k += block {
		if k+block >= p.Depth {
			args.finish = p.Finish
		}
		args.a, args.b = p.A[k:min(p.Depth, k+block)], p.B[k*args.width:columns*p.Depth]
		args.run(s)
		args.bias, args.addend = nil, args.out
	}
	return columns
}

type rowArgs struct {
	a, b, out, addend, bias []float32
	width, panelStride      int
	finish                  *Finish
}

func (args *rowArgs) portable() {
	for column := 0; column < len(args.out); column += args.width {
		tile := &tileArgs{
			variant: 1, tiles: 1, a: args.a, taps: oneTap, depth: len(args.a),
			b: args.b[column/args.width*args.panelStride:], width: args.width, columns: args.width,
			out: args.out[column:], addend: from(args.addend, column), bias: from(args.bias, column), finish: args.finish,
		}
		tile.portable()
	}
}
