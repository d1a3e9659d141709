package kernel

// Plane addresses a matrix inside Data: the element in row r and column c is at Offset + r·Row + c·Column.
type Plane[T any] struct {
	Data                []T
	Offset, Row, Column int
}

// Move copies a matrix, which is not empty, between planes that do not overlap.
func Move[T any](to, from Plane[T], rows, columns int) {
	// A call for each row pays only past a few elements.
	const shortRow = 4
	switch {
	case to.Column == 1 && from.Column == 1 && columns > shortRow:
		for r := range rows {
			copy(to.Data[to.Offset+r*to.Row:][:columns], from.Data[from.Offset+r*from.Row:])
		}
	case to.Column == 1 && from.Column == 0 && columns > shortRow:
		for r := range rows {
			Fill(to.Data[to.Offset+r*to.Row:][:columns], from.Data[from.Offset+r*from.Row])
		}
	case to.Column == 1 && from.Row == 1 && to.Row > 0 && from.Column > 0:
		Transpose(to.Data[to.Offset:], from.Data[from.Offset:], columns, rows, to.Row, from.Column)
	case rows > columns:
		to.Row, to.Column, from.Row, from.Column = to.Column, to.Row, from.Column, from.Row
		moveEach(to, from, columns, rows)
	default:
		moveEach(to, from, rows, columns)
	}
}

func moveEach[T any](to, from Plane[T], rows, columns int) {
	for r := range rows {
		write, read := to.Offset+r*to.Row, from.Offset+r*from.Row
		for range columns {
			to.Data[write] = from.Data[read]
			write += to.Column
			read += from.Column
		}
	}
}

// Fill stores a in every element.
func Fill[T any](dst []T, a T) {
	if floats, ok := any(&dst).(*[]float32); ok {
		value, _ := any(&a).(*float32)
		loops32.Fill(*floats, *value)
		return
	}
	fill(dst, a)
}

func fill[T any](dst []T, a T) {
	for i := range dst {
		dst[i] = a
	}
}

// Transpose stores x[r·xStride + c] in dst[c·dstStride + r].
func Transpose[T any](dst, x []T, rows, columns, dstStride, xStride int) {
	if floats, ok := any(&dst).(*[]float32); ok {
		source, _ := any(&x).(*[]float32)
		loops32.Transpose(*floats, *source, rows, columns, dstStride, xStride)
		return
	}
	transpose(dst, x, rows, columns, dstStride, xStride)
}

func transpose[T any](dst, x []T, rows, columns, dstStride, xStride int) {
	if rows > columns {
		moveEach(Plane[T]{dst, 0, dstStride, 1}, Plane[T]{x, 0, 1, xStride}, columns, rows)
		return
	}
	moveEach(Plane[T]{dst, 0, 1, dstStride}, Plane[T]{x, 0, xStride, 1}, rows, columns)
}
