package op

import (
	"fmt"
	"slices"

	"github.com/pir/pir/core/internal/abort"
	"github.com/pir/pir/core/ir"
)

// Backward is what a Gradient rule works on: the op's arguments, its results, and the gradients of those.
type Backward struct {
	*Args
	// B builds the gradients. Its error, if it has one, is the rule's.
	B *ir.Builder

	tape Tape
}

// NewBackward returns what the reverse pass hands to the Gradient rule of an op.
func NewBackward(in *Args, b *ir.Builder, tape Tape) *Backward {
	return &Backward{Args: in, B: b, tape: tape}
}

// Tape is what the reverse pass offers a Gradient rule. It keeps a gradient for each tensor of a value:
// one for a tensor, and one for each item of a vector.
type Tape interface {
	// Wants reports whether the gradient of v is asked for.
	Wants(v *ir.Value) bool
	// Gradients returns a new slice with the gradients that have reached v, with nil where none has.
	Gradients(v *ir.Value) []*ir.Value
	// Add adds to the gradients of v. A nil one adds nothing.
	Add(v *ir.Value, gradients ...*ir.Value)
	// Through serves [Backward.Through].
	Through(in *Args, compose func(b *ir.Builder, in *Args) []*ir.Value)
}

// Through differentiates the op as compose builds it from others. That is a rule like [Def.Decompose],
// which need not be fast or exact enough to stand for the op's kernel.
func (g *Backward) Through(compose func(b *ir.Builder, in *Args) []*ir.Value) {
	g.tape.Through(g.Args, compose)
}

// Result returns one of the op's results.
func (g *Backward) Result(name string) *ir.Value { return g.Op.Result(g.resultIndex(name)) }

// Reached reports whether any gradient has reached a result. It has for at least one of the op's results.
func (g *Backward) Reached(result string) bool {
	return slices.ContainsFunc(g.tape.Gradients(g.Result(result)), func(gradient *ir.Value) bool { return gradient != nil })
}

// Grad returns the gradient of a result, which has its dtype and shape: zeros if none has reached it.
func (g *Backward) Grad(result string) *ir.Value { return g.Grads(result)[0] }

// Grads is like [Backward.Grad] for a Tensor[] result.
func (g *Backward) Grads(result string) []*ir.Value {
	v := g.Result(result)
	gradients, items := g.tape.Gradients(v), []*ir.Value{v}
	for i, gradient := range gradients {
		if gradient != nil {
			continue
		}
		if items[0].Type.Kind == ir.Vector {
			items = g.B.Split(v)
		}
		gradients[i] = g.B.Value("full_like", items[i], 0, items[i].Type.DType)
	}
	return gradients
}

// Wants reports whether an operand is there, and its gradient is asked for.
func (g *Backward) Wants(operand string) bool { return g.tape.Wants(g.Value(operand)) }

// Set gives an operand its gradient, or a Tensor[] or Any... operand one for each item, where nil stands for zeros.
// That of an operand that is never set is zero. A gradient has its operand's shape, and is cast to its dtype.
func (g *Backward) Set(operand string, gradients ...*ir.Value) {
	p := g.param(operand)
	if p.Role != Variadic {
		g.add(operand, g.Value(operand), gradients)
		return
	}
	for i := range gradients {
		g.add(operand, g.Op.Operand(p.Operand+i), gradients[i:i+1])
	}
}

func (g *Backward) add(operand string, v *ir.Value, gradients []*ir.Value) {
	if !g.tape.Wants(v) || g.B.Err() != nil {
		return
	}
	types := []ir.Type{v.Type}
	if v.Type.Kind == ir.Vector {
		types = v.Type.Items
	}
	if len(gradients) != len(types) {
		abort.With("its rule gives %s %d gradients, want %d", operand, len(gradients), len(types))
	}
	cast := make([]*ir.Value, len(gradients))
	for i, gradient := range gradients {
		if cast[i] = gradient; gradient == nil || v.Type.Kind == ir.TensorArray {
			continue
		}
		if gradient.Type.Kind != ir.Tensor || !gradient.Type.Shape.Admits(types[i].Shape) {
			g.B.Fail(fmt.Errorf("its rule gives %s the gradient %v, want %v", operand, gradient.Type, types[i]))
			return
		}
		if gradient.Type.DType != types[i].DType {
			cast[i] = g.B.Value("cast", gradient, types[i].DType)
		}
	}
	g.tape.Add(v, cast...)
}
