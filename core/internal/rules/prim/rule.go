// Package prim writes expressions in primitive ops, for decomposition rules. It never copies a size into
// the program, since a feed need not have the sizes that it declares: it reads them with shape64.
package prim

import (
	"maps"
	"slices"

	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// Rule is the type of [op.Def.Decompose].
type Rule = func(b *ir.Builder, in *op.Args) []*ir.Value

// Args are the arguments of the op that a rule replaces.
type Args struct {
	*op.Args
	B *ir.Builder
}

// Many makes a rule of a function that gives a term for each result, or nil to leave the op alone.
// Each term is converted to its result's dtype.
func Many(build func(in Args) []Term) Rule {
	return func(b *ir.Builder, in *op.Args) []*ir.Value {
		var values []*ir.Value
		for i, term := range build(Args{in, b}) {
			if result := in.Op.Result(i); term.Value != nil && result != nil && result.Type.Kind == ir.Tensor {
				term = term.As(result.Type.DType)
			}
			values = append(values, term.Value)
		}
		return values
	}
}

// One is [Many] for an op with one result. The zero Term leaves the op alone.
func One(build func(in Args) Term) Rule {
	return Many(func(in Args) []Term {
		if term := build(in); term.Value != nil {
			return []Term{term}
		}
		return nil
	})
}

// In returns an operand.
func (in Args) In(name string) Term { return Of(in.B, in.Value(name)) }

// Wide returns an operand in the dtype in which kernels compute it.
func (in Args) Wide(name string) Term { return in.In(name).Wide() }

// List returns the tensors of a Tensor[] operand.
func (in Args) List(name string) []Term { return in.In(name).Items() }

// Number returns a Scalar as a 0-D tensor, whether or not it is known.
func (in Args) Number(name string, dtype tensor.DType) Term {
	if in.Value(name) == nil {
		return in.Build("full", []int{}, in.Attr(name), dtype)
	}
	return in.In(name).ReshapeTo().As(dtype)
}

// Out returns the type of the op's first result.
func (in Args) Out() ir.Type { return in.Op.Result(0).Type }

// Build adds an op, as the function [Build] does.
func (in Args) Build(name string, args ...any) Term { return Build(in.B, name, args...) }

// Sizes returns a constant list of sizes.
func (in Args) Sizes(sizes ...int) Term { return ints(in.B, sizes) }

// Vector makes a Tensor[] of terms.
func (in Args) Vector(items []Term) Term { return Of(in.B, in.B.Combine(Values(items)...)) }

// Rebuild adds a copy of an op with some operands and attributes changed, and returns its results.
// Changes holds a *ir.Value for an operand, and an ir.Attr for an attribute.
func Rebuild(b *ir.Builder, in *op.Args, changes ir.Named) []*ir.Value {
	operands, attrs := slices.Clone(in.Op.Operands()), maps.Clone(in.Op.Attrs)
	for name, change := range changes {
		switch change := change.(type) {
		case *ir.Value:
			i := in.Schema.Param(name).Operand
			operands = append(operands, make([]*ir.Value, max(0, i+1-len(operands)))...) // absent ones at the end may be left out
			operands[i] = change
		case ir.Attr:
			attrs[name] = change
		}
	}
	if o := b.Insert(ir.NewOp(in.Op.Name, operands, attrs)); o != nil {
		return slices.Clone(o.Results())
	}
	return nil
}
