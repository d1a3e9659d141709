package kernel

// Butterflies is a pass of radix 4 in Stockham's Fourier transform. Both dst and x, which do not overlap, hold all the real
// parts and then all the imaginary ones. The i-th run of each quarter of x goes into the i-th four runs of dst,
// which are then multiplied by the powers of roots[i·stride].
func Butterflies[T Float](set Set, dst, x []T, run int, roots []complex128, stride int) {
	var twiddles [6]T
	args := butterflyArgs{length: run, apart: len(x) / 8, imaginary: len(x) / 2}
	from, _ := any(x).([]float32)
	to, _ := any(dst[:len(x)]).([]float32)
	args.twiddles, _ = any(twiddles[:]).([]float32)
	for at, k := 0, 0; at+run <= args.apart; at, k = at+run, k+stride {
		for i := range 3 {
			z := roots[(i+1)*k]
			twiddles[2*i], twiddles[2*i+1] = T(real(z)), T(imag(z))
		}
		if to == nil {
			butterfly(dst[4*at:], x[at:], run, args.apart, args.imaginary, &twiddles)
			continue
		}
		args.dst, args.x = to[4*at:], from[at:]
		args.run(set)
	}
}

type butterflyArgs struct {
	dst, x, twiddles         []float32
	length, apart, imaginary int
}

func (args *butterflyArgs) portable() {
	butterfly(args.dst, args.x, args.length, args.apart, args.imaginary, (*[6]float32)(args.twiddles))
}

func butterfly[T Float](dst, x []T, length, apart, imaginary int, w *[6]T) {
	dstIm, xIm := dst[imaginary:], x[imaginary:]
	for i := range length {
		a, b, c, d := i, i+apart, i+2*apart, i+3*apart
		evenRe, evenIm, oddRe, oddIm := x[a]+x[c], xIm[a]+xIm[c], x[b]+x[d], xIm[b]+xIm[d]
		gapRe, gapIm, turnedRe, turnedIm := x[a]-x[c], xIm[a]-xIm[c], xIm[b]-xIm[d], x[d]-x[b]
		dst[i], dstIm[i] = evenRe+oddRe, evenIm+oddIm
		dst[i+length], dstIm[i+length] = complexProduct(gapRe+turnedRe, gapIm+turnedIm, w[0], w[1])
		dst[i+2*length], dstIm[i+2*length] = complexProduct(evenRe-oddRe, evenIm-oddIm, w[2], w[3])
		dst[i+3*length], dstIm[i+3*length] = complexProduct(gapRe-turnedRe, gapIm-turnedIm, w[4], w[5])
	}
}

func complexProduct[T Float](a, b, c, d T) (re, im T) { return a*c - b*d, a*d + b*c }
