package kernel

import "github.com/pir/pir/internal/driver"

// hasMatrices reports whether products of many rows run on AMX. They have the bits that tiles would give.
func (q Int8) hasMatrices() bool { return q.Set == AMX && q.Dot == DotBytes }

// heldRows returns the rows of levels that kernels may read.
func (q Int8) heldRows(rows int) int { return pick(q.hasMatrices(), q.Padded(rows), rows) }

func (q Int8) sumsSize() int { return pick(q.hasMatrices(), sumsWords, 0) }

func (q Int8) multiplyMatrices(a *Levels, p *NarrowProduct, totals, upcoming []float32) {
	end, last := (a.rows-1)*p.OutStride+p.Columns, (q.Panels(p.Columns)-1)*q.PanelWidth()
	channelScale, bias, residual := upTo(p.ChannelScale, p.Columns), upTo(p.Bias, p.Columns), upTo(p.Residual, end)
	if p.Columns-last == q.PanelWidth() {
		last = 0
	}
	// A call takes panels of one width.
	for _, columns := range [][2]int{{0, last}, {last, p.Columns}} {
		column, count := columns[0], columns[1]-columns[0]
		if count == 0 {
			continue
		}
		args := &levelProductArgs{
			rows: a.rows, columns: count, a: a.data[:q.Padded(a.rows)*a.pitch], b: p.B[column*a.pitch:][:q.Padded(count)*a.pitch],
			pitch: a.pitch, width: q.Padded(q.Panel(count)), blocks: a.pitch / (4 * matrixSide), sums: a.sums,
			scales: a.scales, zeros: a.zeros, totals: totals[column:][:count], channelScale: from(channelScale, column), bias: from(bias, column),
			out: p.Out[column:end], outStride: p.OutStride, addend: from(residual, column), addendStride: p.OutStride,
			finish: p.Finish, variant: pick(p.Finish.isGelu(), driver.Gelu, driver.Identity), scale: p.Finish.scale, shift: p.Finish.shift,
		}
		if args.ahead = bytesOf(upcoming); len(upcoming) == 0 || column > 0 {
			args.ahead = args.b[min(args.width*a.pitch, len(args.b)-1):]
		}
		prefetches := ceilDiv(a.rows, MatrixTile) * ceilDiv(count, MatrixTile) * args.blocks * turnPrefetches
		args.aheadStep = min(cacheLine, ceilDiv(pick(len(upcoming) == 0, len(args.b), len(args.ahead)), prefetches))
		args.turnRows = ceilDiv(MatrixTile, args.blocks)
		args.run(q.Set)
	}
	if !p.Finish.isGelu() {
		q.finishLate(p.Finish, p.Out, a.rows, p.Columns, p.OutStride)
	}
}

// levelProductArgs is some panels of one width. It goes through them as splitProductArgs does, with one turn for each block.
type levelProductArgs struct {
	// variant is Gelu, which has scale and shift, or Identity.
	variant                         driver.ActivationKind
	scale, shift                    float32
	finish                          *Finish
	rows, columns                   int
	a, b, ahead                     []byte
	pitch, width, blocks, aheadStep int
	scales, zeros, totals           []float32
	out, addend, bias, channelScale []float32
	outStride, addendStride         int
	sums                            []float32
	turnRows                        int
	// The kernel keeps its place in these.
	row, column, inPanel, blocksLeft, waitingRow int    //nolint:unused // only the assembly reads them
	lanes                                        [2]int //nolint:unused // likewise
}

func (args *levelProductArgs) portable() {
	for column := 0; column < args.columns; column += args.width {
		tiles := &levelTileArgs{
			variant: 100*int(DotBytes) + 1, tiles: args.rows, a: args.a, b: args.b[column*args.pitch:], pitch: args.pitch,
			scales: args.scales, zeros: args.zeros, totals: args.totals[column:], width: args.width, columns: min(args.width, args.columns-column),
			out: args.out[column:], addend: from(args.addend, column), bias: from(args.bias, column), channelScale: from(args.channelScale, column),
			outStride: args.outStride, addendStride: args.addendStride, finish: args.finish,
		}
		tiles.portable()
	}
	if args.variant == driver.Gelu {
		Int8{Set: Portable}.finishLate(args.finish, args.out, args.rows, args.columns, args.outStride)
	}
}
