package kernel

// Pick fills dst with runs of x, which start at the given elements. A run has width elements, of size bytes each.
func Pick(dst, x []byte, starts []int, size, width int) {
	// A copy of a constant length is one move, and no call.
	switch run := size * width; {
	case run == 1:
		pickAs(dst, x, starts)
	case run == 4 && width == 1:
		pickAs(Elements[[4]byte](dst), Elements[[4]byte](x), starts)
	case run == 8 && width == 1:
		pickAs(Elements[[8]byte](dst), Elements[[8]byte](x), starts)
	default:
		for i, start := range starts {
			copy(dst[i*run:][:run], x[start*size:])
		}
	}
}

func pickAs[T any](dst, x []T, starts []int) {
	dst = dst[:len(starts)]
	for i, start := range starts {
		dst[i] = x[start]
	}
}

// Place is the inverse of [Pick], for runs of size bytes: it copies each in turn from x to its numbered place in dst.
func Place[I int | int32](dst, x []byte, places []I, size int) {
	switch size {
	case 4:
		place(Elements[[4]byte](dst), Elements[[4]byte](x), places)
	case 8:
		place(Elements[[8]byte](dst), Elements[[8]byte](x), places)
	default:
		for i, at := range places {
			copy(dst[int(at)*size:][:size], x[i*size:])
		}
	}
}

func place[T any, I int | int32](dst, x []T, places []I) {
	for i, at := range places {
		dst[at] = x[i]
	}
}

// MoveBytes is [Mover.Move] for planes whose offsets and strides count elements of size bytes.
func (s Set) MoveBytes(size int, to, from Plane[byte], rows, columns int) {
	switch size {
	case 1:
		moveAs[uint8](s, to, from, rows, columns)
	case 2:
		moveAs[uint16](s, to, from, rows, columns)
	case 4:
		moveAs[float32](s, to, from, rows, columns)
	case 8:
		moveAs[float64](s, to, from, rows, columns)
	default:
		moveAs[complex128](s, to, from, rows, columns)
	}
}

func moveAs[T any](set Set, to, from Plane[byte], rows, columns int) {
	MoverOf[T](set).Move(Plane[T]{Elements[T](to.Data), to.Offset, to.Row, to.Column}, Plane[T]{Elements[T](from.Data), from.Offset, from.Row, from.Column}, rows, columns)
}
