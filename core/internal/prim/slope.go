package prim

import (
	"slices"

	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

// This file has the terms that gradient rules need besides.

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

// Axis returns an axis counted from the front.
func (x Term) Axis(axis int) int {
	if axis < 0 {
		return axis + max(x.Rank(), 1)
	}
	return axis
}

// Axes returns all the axes of x.
func (x Term) Axes() []int { return Span(0, x.Rank()) }

// Sizes returns a constant list of sizes.
func (x Term) Sizes(sizes ...int) Term { return ints(x.b, sizes) }

// Expand repeats x over the shape of y.
func (x Term) Expand(y Term) Term {
	if y.Rank() == 0 {
		return x
	}
	y.Value = x.Apply("expand", y.Shape()).Value
	return y
}

// Slice returns the part of x from start up to end along an axis.
func (x Term) Slice(axis int, start, end Term) Term {
	return x.Apply("slice", []int{axis}, start, end, []int{1})
}

// Swap exchanges two axes.
func (x Term) Swap(a, b int) Term {
	perm := x.Axes()
	perm[x.Axis(a)], perm[x.Axis(b)] = x.Axis(b), x.Axis(a)
	return x.Transpose(perm)
}

// SumTo undoes the broadcast of an operand to the shape of x. Others are the shapes that it was broadcast with:
// often they show which axes to add, and the rest is left to the run.
func (x Term) SumTo(operand Term, others ...tensor.Shape) Term {
	added := x.Rank() - operand.Rank()
	var axes []int
	for axis, size := range operand.Value.Type.Shape {
		back := operand.Rank() - axis
		widened := slices.ContainsFunc(others, func(s tensor.Shape) bool { return len(s) >= back && s[len(s)-back] != 1 })
		if widened && size == tensor.Unknown {
			return x.Apply("reduce_as", operand)
		}
		if widened && size == 1 {
			axes = append(axes, added+axis)
		}
	}
	return x.Sum(axes, true).Sum(Span(0, added), false)
}

// Positions numbers the elements of x in row-major order, from 1.
func (x Term) Positions() Term {
	one := x.Sizes(1)
	return one.Apply("arange", x.Volume(x.Axes()).Plus(1), one, tensor.Int64).Reshape(x.Shape())
}

// Untile adds up the copies of y's shape that x is made of. It takes one axis at a time, which keeps the rank low.
func (x Term) Untile(y Term) Term {
	x = x.Sum(Span(0, x.Rank()-y.Rank()), false)
	for axis := range y.Rank() {
		x = x.Reshape(x.Dims(0, axis), x.Sizes(-1), y.Dim(axis), x.Dims(axis+1, x.Rank())).Sum([]int{axis}, false)
	}
	return x
}
