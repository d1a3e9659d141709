package autodiff

import (
	"errors"
	"slices"

	"github.com/pir/pir/core/internal/ops/control"
	"github.com/pir/pir/core/internal/rules/adjoint"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
)

// The values inside a region cannot be read from outside, so a backward region computes them again.

// branch builds an if on the same condition, whose branches yield the gradients of what the forward ones read.
func (t *tape) branch(o *ir.Op) {
	outer := t.wantedOuter(o)
	backward := ir.NewOp(control.IfOp, o.Operands(), nil)
	for _, region := range o.Regions() {
		inner := t.nested(t.b.At(backward.AddRegion().Block()))
		ops, yielded := inner.replay(region.Block(), nil)
		for i, result := range o.Results() {
			inner.Add(yielded[i], t.Gradients(result)...)
		}
		inner.sweep(ops)
		inner.b.Yield(prim.Values(inner.totals(outer))...)
	}
	if t.b.Insert(backward) != nil {
		t.addEach(outer, prim.Terms(t.b, backward.Results()))
	}
}

// loop builds a loop that takes the turns of o in reverse. It carries the gradients of the loop values,
// and the sums of those of what the body reads from outside.
func (t *tape) loop(o *ir.Op) {
	outer, original := t.wantedOuter(o), ir.Mapping{}.Clone(o)
	t.mark([]*ir.Op{original})
	body, results := original.Regions()[0].Block(), slices.Clone(o.Results())
	carried := t.wantedPositions(body.Args())
	turns, history := t.record(o)
	if t.b.Err() != nil {
		return
	}
	state := t.totals(pick(results, carried))
	for _, v := range outer {
		state = append(state, adjoint.Nothing(t.term(v)))
	}
	state = adjoint.Repeat(turns, state, func(i prim.Term, state []prim.Term) []prim.Term {
		inner := t.nested(i.Builder())
		args := inner.valuesAt(i.From(-1).Add(turns), original, history)
		ops, yielded := inner.replay(body, args)
		inner.addEach(slices.Concat(pick(yielded[1:], carried), outer), state)
		inner.sweep(ops)
		return inner.totals(slices.Concat(pick(args, carried), outer))
	})
	t.addEach(slices.Concat(pick(original.Operands()[1:], carried), outer), state)
	t.b.Fail(original.Erase())
}

// record makes a loop also count its turns, and keep each tensor that it carries in an array.
func (t *tape) record(o *ir.Op) (turns prim.Term, history []*ir.Value) {
	body := o.Regions()[0].Block()
	args, before, inside := slices.Clone(body.Args()), t.b.Before(o), t.b.Before(body.Last())
	carry := func(start prim.Term, next func(arg prim.Term) prim.Term) *ir.Value {
		o.AddOperand(start.Value)
		body.Last().AddOperand(next(prim.Of(inside, body.AddArg(start.Value.Type.Bare()))).Value)
		return o.AddResult(start.Value.Type.Bare())
	}
	turns = t.term(carry(prim.Of(before, nil).Sizes(0), func(turn prim.Term) prim.Term { return turn.Plus(1) }))
	turn := body.Args()[len(args)]
	history = make([]*ir.Value, len(args))
	for i, arg := range args {
		if arg.Type.Kind == ir.Tensor {
			history[i] = carry(adjoint.NewArray(prim.Of(before, arg)), func(array prim.Term) prim.Term {
				return array.Apply("array_write_", arg, turn)
			})
		}
	}
	return turns, history
}

// valuesAt returns what a loop carried into a turn. An array cannot be kept in another, so the earlier turns
// are run again for it; that is dead code unless the gradients depend on its contents or length.
func (t *tape) valuesAt(turn prim.Term, loop *ir.Op, history []*ir.Value) []*ir.Value {
	body := loop.Regions()[0].Block()
	values := make([]*ir.Value, len(history))
	if slices.Contains(history, nil) {
		values = prim.Values(adjoint.Repeat(turn, prim.Terms(t.b, loop.Operands()[1:]), func(i prim.Term, state []prim.Term) []prim.Term {
			_, yielded := t.nested(i.Builder()).replay(body, prim.Values(state))
			return prim.Terms(i.Builder(), yielded[1:])
		}))
	}
	for i, array := range history {
		if array != nil {
			values[i] = adjoint.Read(t.term(array), turn).Value
		}
	}
	return values
}

// replay builds a copy of a region's block on other arguments. It returns the ops, and what they yield.
func (t *tape) replay(block *ir.Block, args []*ir.Value) (ops []*ir.Op, yielded []*ir.Value) {
	copies := ir.Mapping{}
	for i, arg := range block.Args() {
		copies[arg], t.active[args[i]] = args[i], t.active[arg]
	}
	for o := range block.Walk() {
		if schema := t.registry.Lookup(o.Name); schema != nil && schema.Traits.Has(op.Random) && o.Attrs["is_test"] != ir.Bool(true) {
			t.b.Fail(&ir.OpError{Op: o, Err: errors.New("it is random, so it cannot be repeated for the gradient of the if or while around it")})
		}
	}
	for o := range block.Ops() {
		if o.Used() {
			ops = append(ops, t.b.Insert(copies.Clone(o)))
		}
	}
	if t.b.Err() == nil {
		t.mark(ops)
	}
	for _, v := range block.Yielded() {
		yielded = append(yielded, copies.Of(v))
	}
	return ops, yielded
}

// wantedOuter returns the active values from outside that the regions of o read.
func (t *tape) wantedOuter(o *ir.Op) []*ir.Value {
	outer := captured(o)
	outer = pick(outer, t.wantedPositions(outer))
	if slices.ContainsFunc(outer, func(v *ir.Value) bool { return v.Type.Kind == ir.Vector }) {
		t.b.Fail(&ir.OpError{Op: o, Err: errors.New("it has no gradient for a vector that its body reads from outside")})
	}
	return outer
}

func (t *tape) wantedPositions(values []*ir.Value) []int {
	var positions []int
	for i, v := range values {
		if t.active[v] {
			positions = append(positions, i)
		}
	}
	return positions
}

func (t *tape) addEach(values []*ir.Value, gradients []prim.Term) {
	for i, v := range values {
		t.Add(v, gradients[i].Value)
	}
}

func pick(values []*ir.Value, positions []int) []*ir.Value {
	picked := make([]*ir.Value, len(positions))
	for i, position := range positions {
		picked[i] = values[position]
	}
	return picked
}
