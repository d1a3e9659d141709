package kernel

func boxSum[T Float](dst, x []T, rows, stride, pixels int) {
	for c, sum := range dst {
		for r := range rows {
			for p := range pixels {
				sum += x[r*stride+p*len(dst)+c]
			}
		}
		dst[c] = sum
	}
}

// boxMax compares as Paddle does: a NaN hides the values before it, and gives way to the next one.
func boxMax[T Float](dst, x []T, rows, stride, pixels int) {
	for c, best := range dst {
		for r := range rows {
			for p := range pixels {
				v := x[r*stride+p*len(dst)+c]
				best = pick(best > v, best, v)
			}
		}
		dst[c] = best
	}
}

func blend[T Float](dst, x []T, channels, taps int, index []int, weight []T) {
	for at, tap := 0, 0; at < len(dst); at, tap = at+channels, tap+taps {
		for c := range channels {
			sum := weight[tap] * x[index[tap]*channels+c]
			for k := tap + 1; k < tap+taps; k++ {
				sum += weight[k] * x[index[k]*channels+c]
			}
			dst[at+c] = sum
		}
	}
}
