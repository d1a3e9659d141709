package kernel

import "math"

// The right side of a product is packed in panels: strips of a few vectors of columns, each stored row by row
// and padded with zeros to whole vectors. With K rows, the panel that starts at column c lies at c·K.

// maxTileRows leaves enough integer registers for a pointer to each row.
const maxTileRows = 8

// PanelWidth returns the columns in a panel. The last panel of a matrix may have fewer, or one vector more.
func (s Set) PanelWidth() int { return sets[s].registers / 8 * s.Lanes() }

// Panel returns the number of columns in the panel that starts where a matrix has some left.
// A last single vector would make a poor tile, so it joins its neighbour.
func (s Set) Panel(left int) int {
	if left <= s.PanelWidth()+s.Lanes() {
		return left
	}
	return s.PanelWidth()
}

// Panels returns the number of panels in a matrix with the given columns.
func (s Set) Panels(columns int) int { return max(1, ceilDiv(columns-s.Lanes(), s.PanelWidth())) }

// Padded rounds a number of columns up to whole vectors.
func (s Set) Padded(columns int) int { return (columns + s.Lanes() - 1) & -s.Lanes() }

// tileRows returns the most rows whose sums fit in registers, beside a row of the panel and one factor.
func (s Set) tileRows(vectors int) int {
	if s == V128 { // An engine holds every row's factor at once, and a product.
		return min(4, 8/vectors)
	}
	return min(maxTileRows, (sets[s].registers-1)/vectors-1)
}

// Pack writes rows of a panel that has len(per-channel scale) columns: those of x, times their per-channel scale. It flushes subnormal
// weights to zero, since they slow many processors down.
func (s Set) Pack(panel []float32, x Plane[float32], rows int, channelScale []float32) {
	if rows == 0 {
		return
	}
	width := s.Padded(len(channelScale))
	args := &packArgs{out: panel[:rows*width], x: panel, channelScale: channelScale, rows: rows, outStride: width, stride: width}
	if x.Column == 1 && x.Row >= 0 {
		args.x, args.stride = x.Data[x.Offset:][:(rows-1)*x.Row+len(channelScale)], x.Row
	} else {
		singleLoops[s].Move(Plane[float32]{Data: panel, Row: width, Column: 1}, x, rows, len(channelScale))
	}
	args.run(s)
}

type packArgs struct {
	out, x, channelScale    []float32
	rows, outStride, stride int
}

func (args *packArgs) portable() {
	const smallestNormal = 0x1p-126
	for r := range args.rows {
		row := args.out[r*args.outStride:][:args.outStride]
		for c, channelScale := range args.channelScale {
			row[c] = args.x[r*args.stride+c] * channelScale
			if math.Abs(float64(row[c])) < smallestNormal {
				row[c] = 0
			}
		}
		clear(row[len(args.channelScale):])
	}
}
