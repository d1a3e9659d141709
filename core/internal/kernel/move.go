package kernel

// Plane addresses a matrix inside Data: the element in row r and column c is at Offset + r·Row + c·Column.
type Plane[T any] struct {
	Data                []T
	Offset, Row, Column int
}

// Mover holds the loops that move values without looking at them.
type Mover[T any] struct {
	// Fill stores a in every element.
	Fill func(dst []T, a T)
	// Transpose stores x[r·xStride + c] in dst[c·dstStride + r]. The strides are positive.
	Transpose func(dst, x []T, rows, columns, dstStride, xStride int)
}

// MoverOf returns the mover of T. Only that of float32 depends on the instruction set.
func MoverOf[T any](set Set) Mover[T] {
	if mover, ok := any(&singleLoops[set].Mover).(*Mover[T]); ok {
		return *mover
	}
	return portableMover[T]()
}

func portableMover[T any]() Mover[T] { return Mover[T]{Fill: fill[T], Transpose: transpose[T]} }

// Move copies a matrix, which is not empty, between planes that do not overlap.
func (m Mover[T]) Move(to, from Plane[T], rows, columns int) {
	// A call for each row pays only past a few elements.
	const shortRow = 4
	switch {
	case to.Column == 1 && from.Column == 1 && from.Row == 0 && to.Row == columns:
		repeated := to.Data[to.Offset:][:rows*columns]
		for done := copy(repeated, from.Data[from.Offset:][:columns]); done < len(repeated); done *= 2 {
			copy(repeated[done:], repeated[:done])
		}
	case to.Column == 1 && from.Column == 1 && columns > shortRow:
		for r := range rows {
			copy(to.Data[to.Offset+r*to.Row:][:columns], from.Data[from.Offset+r*from.Row:])
		}
	case to.Column == 1 && from.Column == 0 && columns > shortRow:
		for r := range rows {
			m.Fill(to.Data[to.Offset+r*to.Row:][:columns], from.Data[from.Offset+r*from.Row])
		}
	case to.Column == 1 && from.Row == 1 && to.Row > 0 && from.Column > 0:
		m.Transpose(to.Data[to.Offset:], from.Data[from.Offset:], columns, rows, to.Row, from.Column)
	default:
		moveEach(to, from, rows, columns)
	}
}

// moveEach has its inner loop along the longer side.
func moveEach[T any](to, from Plane[T], rows, columns int) {
	if rows > columns {
		rows, columns = columns, rows
		to.Row, to.Column, from.Row, from.Column = to.Column, to.Row, from.Column, from.Row
	}
	for r := range rows {
		moveRow(to.Data, from.Data, to.Offset+r*to.Row, from.Offset+r*from.Row, to.Column, from.Column, columns)
	}
}

// moveRow is apart so that its loop has the registers to itself.
//
//go:noinline
func moveRow[T any](to, from []T, write, read, toStep, fromStep, count int) {
	for ; count > 0; count, write, read = count-1, write+toStep, read+fromStep {
		to[write] = from[read]
	}
}

type fillArgs struct {
	dst []float32
	a   float32
}

func (args *fillArgs) portable() { fill(args.dst, args.a) }

func (s Set) fill(dst []float32, a float32) {
	args := &fillArgs{dst, a}
	args.run(s)
}

// fill doubles what it has written, since a copy moves whole vectors.
func fill[T any](dst []T, a T) {
	const oneByOne = 16
	done := min(len(dst), oneByOne)
	for i := range dst[:done] {
		dst[i] = a
	}
	for done < len(dst) {
		done += copy(dst[done:], dst[:done])
	}
}

// transposeArgs is a matrix that is not empty. The vector forms read and write whole vectors, so they run past
// the end of each row, of x and of dst, whose length is no multiple of the lanes.
type transposeArgs struct {
	dst, x                            []float32
	rows, columns, dstStride, xStride int
}

func (args *transposeArgs) portable() {
	transpose(args.dst, args.x, args.rows, args.columns, args.dstStride, args.xStride)
}

// block returns a part of the matrix.
func (args *transposeArgs) block(row, column, rows, columns int) *transposeArgs {
	dst, x := args.dst[column*args.dstStride+row:], args.x[row*args.xStride+column:]
	return &transposeArgs{dst, x, rows, columns, args.dstStride, args.xStride}
}

func (s Set) transpose(dst, x []float32, rows, columns, dstStride, xStride int) {
	if s.Lanes() > AVX2.Lanes() && min(rows, columns) < s.Lanes() {
		s = AVX2 // A smaller square wastes fewer shuffles.
	}
	all := &transposeArgs{dst[:(columns-1)*dstStride+rows], x[:(rows-1)*xStride+columns], rows, columns, dstStride, xStride}
	lanes := s.Lanes()
	wholeRows, wholeColumns := rows&-lanes, columns&-lanes
	switch {
	case wholeRows > 0 && wholeColumns > 0:
		all.block(0, 0, wholeRows, wholeColumns).run(s)
		// The squares along the edges overlap their neighbours.
		if rows > wholeRows {
			all.block(rows-lanes, 0, lanes, wholeColumns).run(s)
		}
		if columns > wholeColumns {
			s.transpose(dst[(columns-lanes)*dstStride:], x[columns-lanes:], rows, lanes, dstStride, xStride)
		}
	case wholeColumns > lanes && dstStride == rows:
		// What runs past a short row of dst is overwritten by the rows that follow.
		done := wholeColumns - lanes
		all.block(0, 0, rows, done).run(s)
		all.block(0, done, rows, columns-done).portable()
	case wholeRows > lanes:
		// What is read past a short row of x lies in the rows that follow.
		done := wholeRows - lanes
		all.block(0, 0, done, columns).run(s)
		all.block(done, 0, rows-done, columns).portable()
	default:
		all.portable()
	}
}

func transpose[T any](dst, x []T, rows, columns, dstStride, xStride int) {
	moveEach(Plane[T]{dst, 0, 1, dstStride}, Plane[T]{x, 0, xStride, 1}, rows, columns)
}
