package kernel

import "math"

// SoftmaxFloor is where Paddle clamps x - max in a softmax.
const SoftmaxFloor = -64

// Softmax normalises one row, which is not empty. dst may be x.
func (l *Loops[T]) Softmax(dst, x []T) {
	sum := l.sumOfExp(dst, x, l.Maximum.Row(x[:len(dst)]))
	l.Affine(dst, dst, T(1/sum), 0)
}

// LogSoftmax gives the logarithm of [Loops.Softmax]. dst is apart from x.
func (l *Loops[T]) LogSoftmax(dst, x []T) {
	largest := l.Maximum.Row(x[:len(dst)])
	sum := l.sumOfExp(dst, x, largest)
	l.Affine(dst, x, 1, -largest)
	l.Clip(dst, dst, SoftmaxFloor, 0)
	l.Affine(dst, dst, 1, T(-math.Log(sum)))
}

func (l *Loops[T]) sumOfExp(dst, x []T, shift T) float64 {
	sum := 0.0
	for start := 0; start < len(dst); start += leafLength {
		sum += float64(l.ShiftedExp(dst[start:min(len(dst), start+leafLength)], x[start:], shift))
	}
	return sum
}

func shiftedExp[T Float](dst, x []T, shift T) T {
	for i, v := range x[:len(dst)] {
		dst[i] = T(math.Exp(float64(max(v-shift, SoftmaxFloor))))
	}
	return rowSum(dst)
}

// Standardize stores (x - mean) / sqrt(variance + epsilon). Unless centered, the mean is taken to be 0.
func (l *Loops[T]) Standardize(dst, x []T, epsilon float64, centered bool) (mean, variance T) {
	if centered {
		// A second pass over the differences keeps the variance from cancelling.
		mean = l.Sum.Row(x) / T(len(x))
		l.Affine(dst, x, 1, -mean)
		x = dst
	}
	variance = l.SumSquares.Row(x) / T(len(x))
	l.Affine(dst, x, T(1/math.Sqrt(float64(variance)+epsilon)), 0)
	return mean, variance
}
