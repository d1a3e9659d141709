package kernel

// Pick fills dst with runs of x, which start at the given elements. A run has width elements, of size bytes each.
func Pick(dst, x []byte, starts []int, size, width int) {
	// A copy of a constant length is one move, and no call.
	switch run := size * width; run {
	case 1:
		for i, start := range starts {
			dst[i] = x[start]
		}
	case 4:
		for i, start := range starts {
			*(*[4]byte)(dst[i*4 : i*4+4]) = [4]byte(x[start*size : start*size+4])
		}
	case 8:
		for i, start := range starts {
			*(*[8]byte)(dst[i*8 : i*8+8]) = [8]byte(x[start*size : start*size+8])
		}
	default:
		for i, start := range starts {
			copy(dst[i*run:][:run], x[start*size:])
		}
	}
}
