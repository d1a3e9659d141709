package math

import "math"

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
