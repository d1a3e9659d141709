package dim

import "math/bits"

// Infinity is past every size. Arithmetic on bounds stops at it.
const Infinity = 1 << 61

// Span is the integers from Min to Max. Either may be infinite.
type Span struct{ Min, Max int }

// AtLeast returns the span without an upper end.
func AtLeast(n int) Span { return Span{n, Infinity} }

var anything, truthValues = Span{-Infinity, Infinity}, Span{0, 1}

func infinite(n int) bool { return n >= Infinity || n <= -Infinity }

func saturate(n int) int { return min(max(n, -Infinity), Infinity) }

func add(a, b int) int {
	switch {
	case infinite(a):
		return saturate(a)
	case infinite(b):
		return saturate(b)
	}
	return saturate(a + b)
}

func multiply(a, b int) int {
	a, b = saturate(a), saturate(b)
	if high, low := bits.Mul64(uint64(abs(a)), uint64(abs(b))); high == 0 && low < Infinity {
		return a * b
	}
	if (a < 0) != (b < 0) {
		return -Infinity
	}
	return Infinity
}

func abs(n int) int { return max(n, -n) }

func floorDiv(a, b int) int {
	if a%b != 0 && (a < 0) != (b < 0) {
		return a/b - 1
	}
	return a / b
}

func floorMod(a, b int) int { return a - b*floorDiv(a, b) }

func gcd(a, b int) int {
	for b != 0 {
		a, b = b, a%b
	}
	return abs(a)
}

func (s Span) times(other Span) Span {
	a, b, c, d := multiply(s.Min, other.Min), multiply(s.Min, other.Max), multiply(s.Max, other.Min), multiply(s.Max, other.Max)
	return Span{min(a, b, c, d), max(a, b, c, d)}
}

// over divides by a positive number.
func (s Span) over(n int) Span {
	if s.Min > -Infinity {
		s.Min = floorDiv(s.Min, n)
	}
	if s.Max < Infinity {
		s.Max = floorDiv(s.Max, n)
	}
	return s
}

// span bounds e by interval arithmetic.
func (e Expr) span() Span {
	total := Span{e.constant, e.constant}
	for _, t := range e.terms {
		s := Span{t.coefficient, t.coefficient}
		for _, a := range t.factors {
			s = s.times(a.span)
		}
		if s.Min >= Infinity || s.Max <= -Infinity {
			return anything // an overflow, which is no bound
		}
		total = Span{add(total.Min, s.Min), add(total.Max, s.Max)}
	}
	if !e.known || total.Min >= Infinity || total.Max <= -Infinity {
		return anything
	}
	return total
}
