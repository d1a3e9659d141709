package math

import (
	"fmt"
	"math"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

var specials = []unary{
	{name: "erf", primitive: true, gradient: gradErf, inPlace: true, dtype: toFloat, formula: of1(func(x term) term { return x.apply(driver.Erf) })},
	// Past ±1 Paddle gives an infinity, not NaN.
	{
		name: "erfinv", primitive: true, gradient: gradErfinv, inPlace: true, dtype: toFloat, single: term.erfinv,
		real: func(x float64) float64 { return math.Erfinv(min(max(x, -1), 1)) },
	},
	{name: "lgamma", primitive: true, inPlace: true, dtype: toFloat, real: logGamma, gradient: gradLgamma},
	{name: "gammaln", gradient: gradLgamma, inPlace: true, legacy: []declare.Legacy{{Type: "lgamma", WriteOnly: true}}, dtype: toFloat, real: logGamma},
	{name: "digamma", primitive: true, inPlace: true, dtype: toFloat, real: digamma, gradient: gradDigamma},
	{name: "polygamma", gradient: gradPolygamma, attrs: "int n", inPlace: true, legacy: lowerCase("polygamma"), dtype: toFloat, kernels: []op.Kernel{
		op.OnHost(tensor.Reals, func(c *op.Call) error {
			n := c.Int("n")
			if n < 0 {
				return fmt.Errorf("n is %d, want 0 or more", n)
			}
			return map1(c, func(x float64) float64 { return polygamma(n, x) })
		}),
	}},
	{name: "i0", gradient: gradI0, inPlace: true, legacy: lowerCase("i0"), dtype: toFloat, single: term.i0, real: func(x float64) float64 { return bessel(0, x) }},
	{name: "i1", gradient: gradI1, legacy: lowerCase("i1"), dtype: toFloat, single: term.i1, real: func(x float64) float64 { return bessel(1, x) }},
	{name: "i0e", gradient: gradI0e, legacy: lowerCase("i0e"), dtype: toFloat, single: term.i0e, real: func(x float64) float64 { return scaledBessel(0, x) }},
	{name: "i1e", gradient: gradI1e, legacy: lowerCase("i1e"), dtype: toFloat, single: term.i1e, real: func(x float64) float64 { return scaledBessel(1, x) }},
}

// lowerCase returns the legacy form of an op so new that its slots have Paddle 3's names.
func lowerCase(legacyType string, others ...string) []declare.Legacy {
	names := op.Names{"x": "x", "out": "out"}
	for _, name := range others {
		names[name] = name
	}
	return []declare.Legacy{{Type: legacyType, Names: names}}
}

// epsilon is where the series of this file stop.
const epsilon = 0x1p-53

func logGamma(x float64) float64 {
	if math.IsInf(x, -1) {
		return math.Inf(1) // as in C; Go gives -inf
	}
	value, _ := math.Lgamma(x)
	return value
}

// bernoulli holds the Bernoulli numbers B2, B4, and so on.
var bernoulli = [...]float64{1.0 / 6, -1.0 / 30, 1.0 / 42, -1.0 / 30, 5.0 / 66, -691.0 / 2730, 7.0 / 6}

// asymptotic is where expansions in 1/x over those numbers reach full precision.
const asymptotic = 12

func digamma(x float64) float64 {
	switch {
	case x == 0:
		return -1 / x
	case x < 0 && x == math.Floor(x):
		return math.NaN()
	case x < 0:
		return digamma(1-x) - math.Pi/math.Tan(math.Pi*(x-math.Floor(x)))
	}
	// The terms that lift x are added as fractions, which takes one division.
	above, below := 0.0, 1.0
	for ; x < asymptotic; x++ {
		above, below = above*x+below, below*x
	}
	series, ratio := 0.0, 1/(x*x)
	for i := len(bernoulli) - 1; i >= 0; i-- {
		series = (series + bernoulli[i]/float64(2*i+2)) * ratio
	}
	return math.Log(x) - 0.5/x - series - above/below
}

func polygamma(n int, x float64) float64 {
	if n == 0 {
		return digamma(x)
	}
	s := float64(n + 1)
	return math.Pow(-1, s) * math.Gamma(s) * hurwitzZeta(s, x)
}

// hurwitzZeta sums (q+k)^-s over all k from 0, by the Euler-Maclaurin formula. s is whole, and at least 2.
func hurwitzZeta(s, q float64) float64 {
	switch {
	case q <= 0 && q == math.Floor(q):
		return math.Inf(1)
	case q < 0:
		// The negative terms, mirrored, are the difference of two such sums.
		fraction := q - math.Floor(q)
		return hurwitzZeta(s, fraction) + math.Pow(-1, s)*(hurwitzZeta(s, 1-fraction)-hurwitzZeta(s, 1-q))
	}
	sum := 0.0
	for range asymptotic {
		sum += inversePower(q, s)
		q++
	}
	last := inversePower(q, s)
	sum += inversePower(q, s-1)/(s-1) + last/2
	factor := s / 2 * last / q
	for i, b := range bernoulli {
		sum += b * factor
		k := float64(2*i + 2)
		factor *= (s + k - 1) * (s + k) / ((k + 1) * (k + 2) * q * q)
	}
	return sum
}

// inversePower is math.Pow(x, -n) for a whole n.
func inversePower(x, n float64) float64 {
	power := 1.0
	for left, factor := int(n), 1/x; left > 0; left, factor = left>>1, factor*factor {
		if left&1 != 0 {
			power *= factor
		}
	}
	return power
}

func bessel(order, x float64) float64 { return scaledBessel(order, x) * math.Exp(math.Abs(x)) }

// scaledBessel is the modified Bessel function of the first kind, of order 0 or 1, times exp(-|x|).
func scaledBessel(order, x float64) float64 {
	// From here on the terms of the expansion in 1/x vanish before they start to grow.
	const large = 25
	if x < 0 {
		return (1 - 2*order) * scaledBessel(order, -x)
	}
	sum := 0.0
	if x < large {
		for k, next := 1.0, order*x/2+(1-order); next > sum*epsilon; k++ {
			sum += next
			next *= x * x / (4 * k * (k + order))
		}
		return sum * math.Exp(-x)
	}
	for k, next := 1.0, 1.0; math.Abs(next) > epsilon; k++ {
		sum += next
		next *= ((2*k-1)*(2*k-1) - 4*order) / (8 * k * x)
	}
	return sum / math.Sqrt(2*math.Pi*x)
}

// maxGammaTerms bounds the series of upperGamma, which near x = a need some multiple of √a terms.
const maxGammaTerms = 1 << 14

// upperGamma is the regularised upper incomplete gamma function.
func upperGamma(a, x float64) float64 {
	if a <= 0 || x <= 0 {
		return 1 // as Paddle does
	}
	front := math.Exp(a*math.Log(x) - x - logGamma(a))
	if x < a+1 {
		sum, next := 0.0, 1/a
		for k := 1.0; k < maxGammaTerms && next > sum*epsilon; k++ {
			sum += next
			next *= x / (a + k)
		}
		return 1 - front*sum
	}
	// Legendre's continued fraction, by Lentz's method.
	b := x + 1 - a
	c, d, fraction := math.Inf(1), 1/b, 1/b
	for k, step := 1.0, 0.0; k < maxGammaTerms && math.Abs(step-1) > 4*epsilon; k++ {
		b += 2
		c, d = b+k*(a-k)/c, 1/(b+k*(a-k)*d)
		step = c * d
		fraction *= step
	}
	return front * fraction
}
