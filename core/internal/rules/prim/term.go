package prim

import (
	"cmp"

	"github.com/pir/pir/core/internal/rules/lowering"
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

// Build is like [ir.Builder.Value], and also takes terms and lists of them.
func Build(b *ir.Builder, name string, args ...any) Term {
	plain := make([]any, len(args))
	for i, arg := range args {
		plain[i] = unwrap(arg)
	}
	return Of(b, b.Value(name, plain...))
}

func unwrap(arg any) any {
	switch a := arg.(type) {
	case Term:
		return a.Value
	case []Term:
		return Values(a)
	case ir.Named:
		named := ir.Named{}
		for name, value := range a {
			named[name] = unwrap(value)
		}
		return named
	}
	return arg
}

// Terms is the inverse of [Values].
func Terms(b *ir.Builder, list []*ir.Value) []Term {
	terms := make([]Term, len(list))
	for i, v := range list {
		terms[i] = Of(b, v)
	}
	return terms
}

// Builder returns what x's methods add ops with.
func (x Term) Builder() *ir.Builder { return x.b }

// Sibling returns another result of the op that gives x.
func (x Term) Sibling(index int) Term {
	if x.Value.Op() == nil {
		return x // the builder has failed
	}
	return Of(x.b, x.Value.Op().Result(index))
}

// Zeros returns zeros of x's dtype and shape.
func (x Term) Zeros() Term { return x.Map("full_like", 0, x.DType()) }
