package math

import (
	"math"

	"github.com/pir/pir/internal/driver"
)

// These formulas make the rarer functions out of those that steps have. Each is within a few units in the last place of
// float32, and is not used for float64.

func (x term) tan() term  { return x.sin().div(x.cos()) }
func (x term) asin() term { return x.div(x.from(1).mul(x.plus(1)).sqrt()).atan() }
func (x term) acos() term { return x.from(1).div(x.plus(1)).sqrt().atan().times(2) }

func (x term) log2() term  { return wholeIfNearly(x.log().times(math.Log2E)) }
func (x term) log10() term { return wholeIfNearly(x.log().times(math.Log10E)) }

// wholeIfNearly makes the logarithm of a whole power exact, which a floor may then be taken of.
func wholeIfNearly(x term) term {
	whole := x.round()
	return x.sub(whole).abs().less(whole.abs().times(0x3p-24)).choose(whole, x)
}

// log1p gives back what rounding took from 1 + x.
func (x term) log1p() term {
	sum := x.plus(1)
	lost, logarithm := x.sub(sum.plus(-1)), sum.log()
	return lost.abs().above(0).choose(logarithm.add(lost.div(sum)), logarithm)
}

// Near 0 the exponentials in the next two cancel, and the tangent of half the angle does not.

func (x term) expm1() term {
	t := x.times(0.5).tanh()
	return x.abs().below(1).choose(t.add(t).div(t.from(1)), x.exp().plus(-1))
}

func (x term) sinh() term {
	t := x.times(0.5).tanh()
	rising, falling := halfExponentials(x)
	return x.abs().below(1).choose(t.add(t).div(t.mul(t).from(1)), rising.sub(falling))
}

func (x term) cosh() term {
	rising, falling := halfExponentials(x)
	return rising.add(falling)
}

// halfExponentials returns exp(x)/2 and exp(-x)/2, which are finite a little further than exp is.
func halfExponentials(x term) (rising, falling term) {
	root := x.times(0.5).exp()
	inverse := root.reciprocal()
	return root.times(0.5).mul(root), inverse.times(0.5).mul(inverse)
}

// farFromOne is where x² ± 1 has rounded to x².
const farFromOne = 1 << 13

func (x term) asinh() term {
	size, square := x.abs(), x.mul(x)
	far := size.above(farFromOne)
	near := size.add(square.div(square.plus(1).sqrt().plus(1)))
	return far.choose(size.plus(-1), near).log1p().add(far.times(math.Ln2)).negatedIf(x.below(0))
}

func (x term) acosh() term {
	excess, far := x.plus(-1), x.above(farFromOne)
	return far.choose(excess, excess.add(excess.sqrt().mul(x.plus(1).sqrt()))).log1p().add(far.times(math.Ln2))
}

func (x term) atanh() term {
	size := x.abs()
	return size.add(size).div(size.from(1)).log1p().times(0.5).negatedIf(x.below(0))
}

// atan2 is the angle of the point (x, y). Sides of equal length are taken apart, as they may be 0 or infinite.
func atan2(y, x term) term {
	height, width := y.abs(), x.abs()
	angle := height.equal(width).choose(height.above(0), height.div(width)).atan()
	return x.hasMinus().choose(angle.from(math.Pi), angle).negatedIf(y.hasMinus())
}

// hasMinus is not 0 for a negative number, or for -0.
func (x term) hasMinus() term { return x.add(x.reciprocal()).below(0) }

func (x term) negatedIf(condition term) term { return condition.choose(x.neg(), x) }

// polynomial takes its coefficients from the highest power down. Those below are least-squares fits at Chebyshev's nodes.
func (x term) polynomial(coefficients []float32) term {
	sum := x.number(float64(coefficients[0]))
	for _, c := range coefficients[1:] {
		sum = sum.mul(x).plus(float64(c))
	}
	return sum
}

// These give i0e(x)·√(x + 1) and i1e(x)·(x + 1)^1.5 / x, from (x - 4) / (x + 4).
var (
	i0eFit = []float32{
		0.0041953493, -0.0026010452, -0.021266619, 0.011183024, 0.051456098, -0.024075368, -0.08177463, 0.039869603,
		0.11115354, -0.1123463, -0.043711122, 0.16667415, -0.18550701, 0.1578967, -0.13507439, 0.46287027,
	}
	i1eFit = []float32{
		-0.0043529468, 0.0008686618, 0.02261029, -0.0028477411, -0.05474205, 0.0031847467, 0.08806432, -0.004502981,
		-0.12090899, 0.04307844, 0.12873684, -0.16522838, 0.057748843, 0.07529456, -0.1676852, 0.49962386,
	}
)

func (x term) fittedBessel(fit []float32) term {
	size := x.abs()
	return x.number(8).div(size.plus(4)).from(1).polynomial(fit).div(size.plus(1).sqrt())
}

func (x term) i0e() term { return x.fittedBessel(i0eFit) }

func (x term) i1e() term {
	finite := x.activate(driver.Clip, -math.MaxFloat32, math.MaxFloat32)
	return x.fittedBessel(i1eFit).mul(finite.div(finite.abs().plus(1)))
}

func (x term) i0() term { return x.i0e().timesExp(x.abs()) }
func (x term) i1() term { return x.i1e().timesExp(x.abs()) }

// timesExp is finite a little further than the exponential is.
func (x term) timesExp(exponent term) term {
	root := exponent.times(0.5).exp()
	return x.mul(root).mul(root)
}

// erfinvFit gives erfinv(x) / x from √(4 - log(1 - x²)), whose range in float32, from 2 to √20, is brought to ±1.
var erfinvFit = []float32{
	0.003904321, -0.0027651903, -0.016543884, 0.01851863, 0.02106139, -0.04779189, 0.019615563,
	0.040133305, -0.08633204, 0.0811183, -0.01395521, -0.1054772, 1.5490284, 2.3792696,
}

func (x term) erfinv() term {
	x = x.activate(driver.Clip, -1, 1)
	root := x.from(1).mul(x.plus(1)).log().from(4).sqrt()
	return root.plus(-2).times(1 / (math.Sqrt(5) - 1)).plus(-1).polynomial(erfinvFit).mul(x)
}
