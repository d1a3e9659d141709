package kernel

import "math"

// The portable element-wise loops. A conversion around a product keeps the compiler from fusing it into a sum.

func identity[T Float](dst, x []T, _, _ T) { copy(dst, x) }

func neg[T Float](dst, x []T, _, _ T) {
	for i, v := range x[:len(dst)] {
		dst[i] = -v
	}
}

func abs[T Float](dst, x []T, _, _ T) {
	for i, v := range x[:len(dst)] {
		dst[i] = T(math.Abs(float64(v)))
	}
}

func sqrt[T Float](dst, x []T, _, _ T) {
	for i, v := range x[:len(dst)] {
		dst[i] = T(math.Sqrt(float64(v)))
	}
}

func exp[T Float](dst, x []T, _, _ T) {
	for i, v := range x[:len(dst)] {
		dst[i] = T(math.Exp(float64(v)))
	}
}

func log[T Float](dst, x []T, _, _ T) {
	for i, v := range x[:len(dst)] {
		dst[i] = T(math.Log(float64(v)))
	}
}

func erf[T Float](dst, x []T, _, _ T) {
	for i, v := range x[:len(dst)] {
		dst[i] = T(math.Erf(float64(v)))
	}
}

func floor[T Float](dst, x []T, _, _ T) {
	for i, v := range x[:len(dst)] {
		dst[i] = T(math.Floor(float64(v)))
	}
}

func tanh[T Float](dst, x []T, _, _ T) {
	for i, v := range x[:len(dst)] {
		dst[i] = T(math.Tanh(float64(v)))
	}
}

func affine[T Float](dst, x []T, a, b T) {
	for i, v := range x[:len(dst)] {
		dst[i] = T(a*v) + b
	}
}

func relu[T Float](dst, x []T, _, _ T) {
	for i, v := range x[:len(dst)] {
		dst[i] = pick(v > 0, v, 0)
	}
}

func clip[T Float](dst, x []T, a, b T) {
	for i, v := range x[:len(dst)] {
		dst[i] = clamp(v, a, b)
	}
}

func leakyRelu[T Float](dst, x []T, a, _ T) {
	for i, v := range x[:len(dst)] {
		dst[i] = pick(v > 0, v, a*v)
	}
}

func hardSigmoid[T Float](dst, x []T, a, b T) {
	for i, v := range x[:len(dst)] {
		dst[i] = clamp(a*v+b, 0, 1)
	}
}

func hardSwish[T Float](dst, x []T, a, b T) {
	for i, v := range x[:len(dst)] {
		dst[i] = v * clamp(a*v+b, 0, 1)
	}
}

func sigmoid[T Float](dst, x []T, _, _ T) {
	for i, v := range x[:len(dst)] {
		dst[i] = T(logistic(float64(v)))
	}
}

func swish[T Float](dst, x []T, _, _ T) {
	for i, v := range x[:len(dst)] {
		dst[i] = v * T(logistic(float64(v)))
	}
}

func gelu[T Float](dst, x []T, _, _ T) {
	for i, v := range x[:len(dst)] {
		dst[i] = v * T(math.Erfc(-float64(v)/math.Sqrt2)/2)
	}
}

// geluTanh uses (1 + tanh(u))/2 = logistic(2u), which does not cancel.
func geluTanh[T Float](dst, x []T, _, _ T) {
	const gain = 2 * math.Sqrt2 / math.SqrtPi
	for i, v := range x[:len(dst)] {
		wide := float64(v)
		dst[i] = v * T(logistic(gain*(wide+0.044715*wide*wide*wide)))
	}
}

func add[T Float](dst, x, y []T) {
	for i := range dst {
		dst[i] = x[i] + y[i]
	}
}

func sub[T Float](dst, x, y []T) {
	for i := range dst {
		dst[i] = x[i] - y[i]
	}
}

func mul[T Float](dst, x, y []T) {
	for i := range dst {
		dst[i] = x[i] * y[i]
	}
}

func div[T Float](dst, x, y []T) {
	for i := range dst {
		dst[i] = x[i] / y[i]
	}
}

func larger[T Float](dst, x, y []T) {
	for i := range dst {
		dst[i] = max(x[i], y[i])
	}
}

func smaller[T Float](dst, x, y []T) {
	for i := range dst {
		dst[i] = min(x[i], y[i])
	}
}

func less[T Float](dst, x, y []T) {
	for i := range dst {
		dst[i] = pick[T](x[i] < y[i], 1, 0)
	}
}

func equal[T Float](dst, x, y []T) {
	for i := range dst {
		dst[i] = pick[T](x[i] == y[i], 1, 0)
	}
}

func choose[T Float](dst, x, y, z []T) {
	for i := range dst {
		dst[i] = pick(x[i] != 0, y[i], z[i])
	}
}

func mulAdd[T Float](dst, x, y, z []T) {
	for i := range dst {
		dst[i] = T(x[i]*y[i]) + z[i]
	}
}

func logistic(v float64) float64 { return 1 / (1 + math.Exp(-v)) }

// clamp leaves a NaN as it is.
func clamp[T Float](v, low, high T) T {
	v = pick(v < low, low, v)
	return pick(v > high, high, v)
}

func pick[T Float](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}
