// Package adjoint holds what the gradient rules of all families share. Each is a vector-Jacobian product (VJP).
package adjoint

import (
	"fmt"
	"maps"

	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// Rule is an [op.Backward] that speaks in terms. It conjugates complex gradients on their way in and out,
// so that a rule for real numbers also serves a holomorphic function.
type Rule struct{ *op.Backward }

// Of returns a rule as a declaration takes it.
func Of(rule func(r Rule)) func(*op.Backward) { return func(g *op.Backward) { rule(Rule{g}) } }

// Build adds an op, and returns its first result.
func (r Rule) Build(name string, args ...any) prim.Term { return prim.Build(r.B, name, args...) }

// In returns an operand.
func (r Rule) In(operand string) prim.Term { return prim.Of(r.B, r.Value(operand)) }

// First returns the name of the first operand.
func (r Rule) First() string { return r.Schema.Params[0].Name }

// Out returns a result.
func (r Rule) Out(result string) prim.Term { return prim.Of(r.B, r.Result(result)) }

// D returns the gradient of a result.
func (r Rule) D(result string) prim.Term { return prim.Of(r.B, r.Grad(result)).Conj() }

// Ds returns the gradients of a Tensor[] result.
func (r Rule) Ds(result string) []prim.Term { return conjugates(prim.Terms(r.B, r.Grads(result))) }

// Give sets the gradient of an operand, or of each of its items.
func (r Rule) Give(operand string, gradients ...prim.Term) {
	r.Set(operand, prim.Values(conjugates(gradients))...)
}

func conjugates(terms []prim.Term) []prim.Term {
	conjugated := make([]prim.Term, len(terms))
	for i, term := range terms {
		conjugated[i] = term.Conj()
	}
	return conjugated
}

// GiveBroadcast sets the gradient of an operand that was broadcast with the op's other tensors.
func (r Rule) GiveBroadcast(operand string, gradient prim.Term) {
	if !r.Wants(operand) {
		return
	}
	var others []tensor.Shape
	for _, name := range lowering.TensorOperands(r.Args) {
		if r.Value(name) != r.Value(operand) {
			others = append(others, r.Shape(name))
		}
	}
	r.Give(operand, gradient.SumTo(r.In(operand), others...))
}

// Arg returns an operand or an attribute as a builder takes it.
func (r Rule) Arg(name string) any {
	if v := r.Value(name); v != nil || !r.Has(name) {
		return v
	}
	return r.Attr(name)
}

// With builds the op again with some arguments changed. Nil leaves one out.
func (r Rule) With(changes ir.Named) prim.Term {
	args := ir.Named{}
	for _, p := range r.Schema.Params {
		args[p.Name] = r.Arg(p.Name)
	}
	maps.Copy(args, changes)
	return r.Build(r.Schema.Name, args)
}

// Refuse fails the rule for these arguments.
func (r Rule) Refuse(format string, args ...any) {
	r.B.Fail(fmt.Errorf("it has no gradient "+format, args...))
}
