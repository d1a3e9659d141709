package symbolic

import (
	"math"
	"math/bits"

	"github.com/pir/pir/core/internal/symbolic/dim"
	"github.com/pir/pir/core/tensor"
)

// Number is an element of a short tensor. It is a fraction, since models work out sizes in floats too, as in ceil(h / 7).
// The zero value is unknown.
type Number struct {
	numerator   dim.Expr
	denominator int
}

const (
	maxDenominator = 1 << 10
	// maxRounded is the size up to which a float32 factor is checked to round as its fraction does.
	maxRounded = 1 << 16
)

// Whole returns an integer, or a condition as a truth value.
func Whole(e dim.Expr) Number { return Number{e, 1} }

// Wholes is [Whole] for a list.
func Wholes(list ...dim.Expr) []Number {
	numbers := make([]Number, len(list))
	for i, e := range list {
		numbers[i] = Whole(e)
	}
	return numbers
}

// Real returns a float, if it is a short fraction that a float holds exactly.
func Real(x float64) Number {
	if scaled := x * maxDenominator; scaled == math.Trunc(scaled) && math.Abs(x) < 1<<40 {
		return fraction(dim.Of(int(scaled)), maxDenominator)
	}
	return Number{}
}

// Scaled returns n * x. If n is whole, x may be a float such as 1/3, provided that the float32 product is whole
// wherever that of the fraction is.
func (n Number) Scaled(x float64) Number {
	if exact := Real(x); exact.known() || n.denominator != 1 || !n.known() || !(math.Abs(x) < maxDenominator) {
		return n.Mul(exact)
	}
	for denominator := 3; denominator <= maxDenominator; denominator++ {
		numerator := math.Round(x * float64(denominator))
		if float32(numerator/float64(denominator)) != float32(x) {
			continue
		}
		for k := 1; k*denominator <= maxRounded; k++ {
			if float32(k*denominator)*float32(x) != float32(numerator*float64(k)) {
				return Number{}
			}
		}
		return Number{n.numerator.Times(int(numerator)), denominator}
	}
	return Number{}
}

func numbersOf(t *tensor.Tensor) []Number {
	numbers := make([]Number, t.Len())
	switch {
	case (tensor.Ints | tensor.Bools).Has(t.DType()):
		return Wholes(dim.List(t.Ints()...)...)
	case tensor.Floats.Has(t.DType()):
		for i, x := range tensor.Values[float64](t) {
			numbers[i] = Real(x)
		}
	}
	return numbers
}

func fraction(numerator dim.Expr, denominator int) Number {
	for _, prime := range []int{2, 3, 5, 7} {
		for denominator > 0 && denominator%prime == 0 {
			reduced, ok := numerator.Exactly(dim.Of(prime))
			if !ok {
				break
			}
			numerator, denominator = reduced, denominator/prime
		}
	}
	if !numerator.Known() || denominator < 1 || denominator > maxDenominator {
		return Number{}
	}
	return Number{numerator, denominator}
}

func (n Number) known() bool { return n.numerator.Known() }

// exact reports whether a float holds n without rounding. One that is rounded serves only to be made whole.
func (n Number) exact() bool { return n.known() && bits.OnesCount(uint(n.denominator)) == 1 }

// As converts n as a cast does.
func (n Number) As(dtype tensor.DType) Number {
	switch dtype {
	case tensor.Bool:
		return Whole(n.Truth())
	case tensor.Int32, tensor.Int64:
		return n.Trunc()
	case tensor.Float32, tensor.Float64:
		return n
	}
	return Number{}
}

// Int returns n rounded toward zero.
func (n Number) Int() dim.Expr { return n.Trunc().numerator }

// Truth returns the condition that n is not 0.
func (n Number) Truth() dim.Expr { return dim.Not(dim.Not(n.numerator)) }

// Floor rounds down.
func (n Number) Floor() Number { return Whole(n.numerator.Over(n.denominator)) }

// Ceil rounds up.
func (n Number) Ceil() Number { return n.Neg().Floor().Neg() }

// Trunc rounds toward zero.
func (n Number) Trunc() Number {
	if n.denominator == 1 || n.numerator.AtLeast(0) {
		return n.Floor()
	}
	return Whole(dim.Max(n.Floor().numerator, dim.Of(0)).Add(dim.Min(n.Ceil().numerator, dim.Of(0))))
}

// Neg returns -n.
func (n Number) Neg() Number { return Number{n.numerator.Times(-1), n.denominator} }

// common returns the numerators of two numbers over one denominator.
func common(x, y Number) (a, b dim.Expr, denominator int) {
	if !x.exact() || !y.exact() {
		return a, b, 1
	}
	denominator = max(x.denominator, y.denominator)
	return x.numerator.Times(denominator / x.denominator), y.numerator.Times(denominator / y.denominator), denominator
}

// Linear makes a function of numbers from one of integers for which f(k*a, k*b) is k*f(a, b), such as a sum or a maximum.
func Linear(f func(a, b dim.Expr) dim.Expr) func(x, y Number) Number {
	return func(x, y Number) Number {
		a, b, denominator := common(x, y)
		return fraction(f(a, b), denominator)
	}
}

// Relative makes a function of numbers from one of integers for which f(k*a, k*b) is f(a, b), such as a comparison.
func Relative(f func(a, b dim.Expr) dim.Expr) func(x, y Number) Number {
	return func(x, y Number) Number {
		a, b, _ := common(x, y)
		return Whole(f(a, b))
	}
}

// Choose returns x where a condition holds, and y elsewhere.
func Choose(condition dim.Expr, x, y Number) Number {
	return Linear(func(a, b dim.Expr) dim.Expr { return dim.Select(condition, a, b) })(x, y)
}

// Add returns n + other.
func (n Number) Add(other Number) Number {
	if other.numerator.Is(0) {
		return n
	}
	return Linear(dim.Expr.Add)(n, other)
}

// Mul returns n * other.
func (n Number) Mul(other Number) Number {
	if !n.exact() || !other.exact() {
		return Number{}
	}
	return fraction(n.numerator.Mul(other.numerator), n.denominator*other.denominator)
}

// Div returns n / other.
func (n Number) Div(other Number) Number {
	a, b, _ := common(n, other)
	if whole, ok := a.Exactly(b); ok {
		return Whole(whole)
	}
	if divisor, ok := b.Int(); ok {
		return fraction(a, divisor)
	}
	return Number{}
}
