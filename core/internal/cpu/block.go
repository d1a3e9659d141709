package cpu

// These count multiply-adds.
const (
	// leastWork repays handing a part to another thread, and mostWork is a part between two checkpoints.
	leastWork = 1 << 17
	mostWork  = 1 << 24
)

const (
	// bandFloats is how much of a GEMM's left operand and result should stay in the L2 cache while panels pass.
	bandFloats = 48 << 10
	// rowUnit is a multiple of the heights of the common tiles.
	rowUnit = 12
	// fewestRows repay fetching a panel from far away.
	fewestRows = 5 * rowUnit
	mostRows   = 40 * rowUnit
)

// blocks cuts a GEMM's result into parts: bands of rows, and those into groups of panels.
type blocks struct {
	matrixShape
	bandRows, groupPanels int
}

// cut divides one of count GEMMs. It has a number of rows, each of which brings some floats into the cache.
func (d *Backend) cut(count, rows, rowFloats int, right matrixShape) blocks {
	if rows == 1 {
		return d.cutVector(count, right)
	}
	b := blocks{matrixShape: right, groupPanels: right.panels()}
	limit := min(mostRows, max(fewestRows, bandFloats/(rowFloats+min(right.columns, 4*right.set.PanelWidth()))))
	b.bandRows = min(rows, roundUp(evenShare(rows, limit), rowUnit))
	for {
		columns := b.groupPanels * right.set.PanelWidth()
		work, parts := b.bandRows*columns*right.rows, count*ceilDiv(rows, b.bandRows)*b.groups()
		tooFew := parts < d.partsWanted() && work >= 2*leastWork
		switch {
		case work <= mostWork && !tooFew:
			return b
		case b.groupPanels > 1 && (!tooFew || columns > b.bandRows):
			b.groupPanels = ceilDiv(b.groupPanels, 2)
		case b.bandRows > rowUnit:
			b.bandRows = roundUp(b.bandRows/2, rowUnit)
		default:
			return b
		}
	}
}

// partsWanted is enough parts for the threads to finish together.
func (d *Backend) partsWanted() int { return 1 + 12*(d.threads-1) }

// evenShare returns the size of nearly equal pieces of n, as few as a limit allows.
func evenShare(n, limit int) int { return ceilDiv(n, ceilDiv(n, limit)) }

func (b *blocks) groups() int { return ceilDiv(b.panels(), b.groupPanels) }

// group returns the columns in a group of panels.
func (b *blocks) group(number int) (column, columns int) {
	width := b.groupPanels * b.set.PanelWidth()
	if number == b.groups()-1 {
		return number * width, b.columns - number*width
	}
	return number * width, width
}
