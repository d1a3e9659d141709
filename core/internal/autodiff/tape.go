// Package autodiff differentiates programs in reverse mode. It adds the backward ops to the program itself,
// and they are ordinary ops, so that the result can be differentiated again.
package autodiff

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/pir/pir/core/internal/abort"
	"github.com/pir/pir/core/internal/declare/attrconv"
	"github.com/pir/pir/core/internal/ops/control"
	"github.com/pir/pir/core/internal/rules/adjoint"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
)

// ErrNoRule is the error for an op that a gradient must pass, and that has neither a rule nor a decomposition.
var ErrNoRule = errors.New("it has no gradient rule")

// Seed is the gradient with which a value enters the reverse pass.
type Seed struct {
	Value *ir.Value
	// Gradients has one for a tensor, and one for each item of a vector.
	Gradients []*ir.Value
}

// Gradients builds with b the gradients of the sources, from those of values that ops compute from them.
// No op may work in place. The gradient of a source that reaches no seed is zeros.
func Gradients(b *ir.Builder, registry *op.Registry, ops []*ir.Op, sources []*ir.Value, seeds []Seed) ([]*ir.Value, error) {
	t := (&tape{activity: activity{registry, map[*ir.Value]bool{}}}).nested(b)
	for _, source := range sources {
		t.active[source] = true
	}
	t.mark(ops)
	for _, seed := range seeds {
		t.Add(seed.Value, seed.Gradients...)
	}
	t.sweep(ops)
	return prim.Values(t.totals(sources)), b.Err()
}

// tape holds the gradients within one block. It is the hidden part of an [op.Backward]; errors go to its builder.
type tape struct {
	activity
	b         *ir.Builder
	gradients map[*ir.Value][]*ir.Value
}

// nested returns an empty tape that builds with b.
func (t *tape) nested(b *ir.Builder) *tape {
	return &tape{activity: t.activity, b: b, gradients: map[*ir.Value][]*ir.Value{}}
}

func (t *tape) Wants(v *ir.Value) bool { return t.active[v] }

func (t *tape) Gradients(v *ir.Value) []*ir.Value {
	if known := t.gradients[v]; known != nil {
		return slices.Clone(known)
	}
	if v.Type.Kind == ir.Vector {
		return make([]*ir.Value, len(v.Type.Items))
	}
	return []*ir.Value{nil}
}

func (t *tape) Add(v *ir.Value, gradients ...*ir.Value) {
	for i, gradient := range gradients {
		if gradient == nil || !t.active[v] {
			continue
		}
		if t.gradients[v] == nil {
			t.gradients[v] = t.Gradients(v)
		}
		if sum := t.gradients[v][i]; sum != nil {
			gradient = adjoint.Sum(t.term(sum), t.term(gradient)).Value
		}
		t.gradients[v][i] = gradient
	}
}

func (t *tape) term(v *ir.Value) prim.Term { return prim.Of(t.b, v) }

// totals returns the gradients of values, with zeros where none has reached them.
func (t *tape) totals(values []*ir.Value) []prim.Term {
	totals := make([]prim.Term, len(values))
	for i, v := range values {
		gradients, items := t.Gradients(v), []*ir.Value{v}
		if v.Type.Kind == ir.Vector {
			items = t.b.Split(v)
		}
		for j, item := range items {
			if gradients[j] == nil {
				gradients[j] = adjoint.Nothing(t.term(item)).Value
			}
		}
		if v.Type.Kind == ir.Vector {
			totals[i] = t.term(t.b.Combine(gradients...))
		} else {
			totals[i] = t.term(gradients[0])
		}
	}
	return totals
}

func (t *tape) reached(v *ir.Value) bool { return t.gradients[v] != nil }

// sweep hands gradients from the results of ops to their operands, last op first.
func (t *tape) sweep(ops []*ir.Op) {
	for _, o := range slices.Backward(ops) {
		if t.b.Err() != nil {
			return
		}
		if slices.ContainsFunc(o.Results(), t.reached) && slices.ContainsFunc(t.inputs(o), t.Wants) {
			t.step(o)
		}
	}
}

func (t *tape) step(o *ir.Op) {
	switch o.Name {
	case ir.CombineOp:
		for i, gradient := range t.Gradients(o.Result(0)) {
			t.Add(o.Operand(i), gradient)
		}
	case ir.SplitOp, ir.SliceOp:
		items := make([]*ir.Value, len(o.Operand(0).Type.Items))
		first, _ := attrconv.Int(o.Attrs["index"])
		for i, result := range o.Results() {
			if t.reached(result) { // a file may list more results than there are items
				items[first+i] = t.Gradients(result)[0]
			}
		}
		t.Add(o.Operand(0), items...)
	case control.IfOp:
		t.branch(o)
	case control.WhileOp:
		t.loop(o)
	default:
		if err := t.apply(o); err != nil {
			t.b.Fail(&ir.OpError{Op: o, Err: err})
		}
	}
}

// apply uses an op's own rule, or else those of its decomposition. Both build aside, so that an error names the op.
func (t *tape) apply(o *ir.Op) error {
	in, aside := t.registry.Args(o), new(ir.Block)
	if in == nil {
		return ir.ErrUnknownOp
	}
	within := &tape{activity: t.activity, b: ir.NewBuilder(t.registry, aside), gradients: t.gradients}
	var err error
	switch {
	case in.Schema.Gradient != nil:
		g := op.NewBackward(in, within.b, within)
		err = abort.Guard(func() error { in.Schema.Gradient(g); return within.b.Err() })
	case in.Schema.Decompose != nil:
		err = abort.Guard(func() error { within.Through(in, in.Schema.Decompose); return within.b.Err() })
	default:
		err = ErrNoRule
	}
	if err != nil {
		return cmp.Or(within.b.Err(), err)
	}
	t.adopt(aside)
	return nil
}

// Through computes an op again from simpler ones, and sweeps those. The op stays, since its kernel is faster;
// what the gradients do not need of the copy is dead.
func (t *tape) Through(in *op.Args, compose func(*ir.Builder, *op.Args) []*ir.Value) {
	aside := new(ir.Block)
	values := compose(t.b.At(aside), in)
	if values == nil {
		t.b.Fail(errors.New("it has no gradient with these arguments"))
	}
	ops := t.adopt(aside)
	if t.b.Err() != nil {
		return
	}
	t.mark(ops)
	for i, result := range in.Op.Results() {
		switch {
		case !t.reached(result):
		case i >= len(values) || values[i] == nil:
			t.b.Fail(fmt.Errorf("its result %d has no gradient", i))
		default:
			t.Add(values[i], t.Gradients(result)...)
		}
	}
	t.sweep(ops)
}

// adopt moves the ops of a block to where the tape builds, and returns them.
func (t *tape) adopt(block *ir.Block) []*ir.Op {
	ops := slices.Collect(block.Ops())
	for _, o := range ops {
		t.b.Insert(o)
	}
	return ops
}
