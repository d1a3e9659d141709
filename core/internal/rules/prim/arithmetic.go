package prim

import (
	"slices"

	"github.com/pir/pir/core/tensor"
)

// Add returns x + y.
func (x Term) Add(y Term) Term { return x.Zip("add", y) }

// Sub returns x - y.
func (x Term) Sub(y Term) Term { return x.Zip("subtract", y) }

// Mul returns x·y.
func (x Term) Mul(y Term) Term { return x.Zip("multiply", y) }

// Div returns x/y.
func (x Term) Div(y Term) Term { return x.Zip("divide", y) }

// Square returns x·x.
func (x Term) Square() Term { return x.Mul(x) }

// Plus returns x + c.
func (x Term) Plus(c float64) Term {
	if c == 0 {
		return x
	}
	return x.Add(x.Number(c))
}

// Times returns x·c. Unlike scale, it does not round c to float32.
func (x Term) Times(c float64) Term {
	if c == 1 {
		return x
	}
	return x.Mul(x.Number(c))
}

// From returns c - x.
func (x Term) From(c float64) Term { return x.Number(c).Sub(x) }

// Is compares x with a number, by the op of that name.
func (x Term) Is(comparison string, c float64) Term { return x.Zip(comparison, x.Number(c)) }

// Choose is yes where x is true, and no elsewhere. It broadcasts the three itself, since Paddle's where does not.
func (x Term) Choose(yes, no Term) Term {
	operands := []Term{x.As(tensor.Bool), yes, no}
	shaped := slices.DeleteFunc(slices.Clone(operands), func(t Term) bool { return t.like == nil })
	if len(shaped) == 0 {
		return operands[0].Apply("where", yes, no)
	}
	whole := shaped[0]
	for _, other := range shaped[1:] {
		if other.like != whole.like {
			whole = whole.As(tensor.Bool).Zip("logical_or", other.As(tensor.Bool)) // only for its shape
		}
	}
	if x.b.Err() != nil { // whole then has no shape
		return whole
	}
	for i, operand := range operands {
		if operand.like != whole.like {
			operands[i] = operand.Apply("expand", Of(x.b, whole.like).Shape())
		}
	}
	whole.Value = operands[0].Apply("where", operands[1], operands[2]).Value
	return whole
}

// Unless is x, but for the number c where the condition is true.
func (x Term) Unless(condition Term, c float64) Term { return condition.Choose(x.Number(c), x) }

// Cleared is [Term.Unless] with 0, for a mask that broadcasts to x. It does not expand the mask, but is not primitive.
func (x Term) Cleared(mask Term) Term { return x.Map("masked_fill", mask, x.Number(0)) }

// Conj returns the complex conjugate.
func (x Term) Conj() Term {
	if x.Value == nil || !tensor.Complexes.Has(x.DType()) {
		return x
	}
	return x.Map("conj")
}

// Neg returns -x.
func (x Term) Neg() Term { return x.Times(-1) }

// Reciprocal returns 1/x.
func (x Term) Reciprocal() Term { return x.Number(1).Div(x) }

// Above is 1 where x > c, and 0 elsewhere. Unlike a comparison and a cast, it fuses with the arithmetic around it.
func (x Term) Above(c float64) Term { return x.Plus(-c).Zip("heaviside", x.Number(0)) }

// Below is 1 where x < c, and 0 elsewhere.
func (x Term) Below(c float64) Term { return x.From(c).Zip("heaviside", x.Number(0)) }

// Holds compares x with y by the op of that name, and gives 1 or 0 in x's dtype.
func (x Term) Holds(comparison string, y Term) Term { return x.Zip(comparison, y).As(x.DType()) }

// IsZero is 1 where x is 0, and 0 elsewhere.
func (x Term) IsZero() Term { return x.Holds("equal", x.Number(0)) }

// Nonzero returns x with 1 in place of each 0, which makes it safe to divide by.
func (x Term) Nonzero() Term { return x.Add(x.IsZero()) }
