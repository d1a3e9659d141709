package prim

import (
	"cmp"
	"slices"

	"github.com/pir/pir/core/internal/lowering"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

// Term is a value that is being built on. Each method adds ops.
type Term struct {
	Value *ir.Value

	b *ir.Builder
	// like is a value that has the same shape at every input size, or nil if that shape is 0-D.
	like *ir.Value
}

// Of returns the term for a value.
func Of(b *ir.Builder, v *ir.Value) Term {
	if v == nil || v.Type.Rank() == 0 {
		return Term{Value: v, b: b}
	}
	return Term{Value: v, b: b, like: v}
}

// Values returns the values of terms.
func Values(terms []Term) []*ir.Value {
	list := make([]*ir.Value, len(terms))
	for i, term := range terms {
		list[i] = term.Value
	}
	return list
}

// DType returns the element type.
func (x Term) DType() tensor.DType { return x.Value.Type.DType }

// Rank returns the number of dimensions.
func (x Term) Rank() int { return x.Value.Type.Rank() }

// Items returns the tensors in a vector.
func (x Term) Items() []Term {
	var items []Term
	for _, v := range x.b.Split(x.Value) {
		items = append(items, Of(x.b, v))
	}
	return items
}

// Apply adds an op whose first argument is x. The others are terms, or as for [ir.Builder.Op].
func (x Term) Apply(name string, rest ...any) Term {
	return Build(x.b, name, append([]any{x}, rest...)...)
}

// Map is [Term.Apply] for an op that keeps the shape.
func (x Term) Map(name string, attrs ...any) Term {
	x.Value = x.Apply(name, attrs...).Value
	return x
}

// Zip is [Term.Apply] for an op that broadcasts x and y.
func (x Term) Zip(name string, y Term) Term {
	result := x.Apply(name, y)
	if x.like == y.like || x.like == nil || y.like == nil {
		result.like = cmp.Or(x.like, y.like)
	}
	return result
}

// As converts the elements.
func (x Term) As(dtype tensor.DType) Term {
	if x.DType() == dtype {
		return x
	}
	return x.Map("cast", dtype)
}

// Wide converts 16-bit floats to float32, in which kernels compute them.
func (x Term) Wide() Term {
	if !tensor.Halves.Has(x.DType()) {
		return x
	}
	return x.As(lowering.ComputeType(x.DType()))
}

// Number returns a 0-D constant of x's dtype.
func (x Term) Number(c float64) Term { return Of(x.b, x.b.Value("full", []int{}, c, x.DType())) }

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
