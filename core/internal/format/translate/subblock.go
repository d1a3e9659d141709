package translate

import (
	"fmt"
	"slices"

	"github.com/pir/pir/core/internal/ops/control"
	"github.com/pir/pir/core/ir"
)

// branch makes an if of a conditional_block. Its results are the outer variables that the body writes,
// and its else branch gives what they held before.
func (t *importer) branch(n *node) error {
	cond, body, err := n.conditional("Cond")
	if err != nil {
		return err
	}
	results := body.escaping(n.outputs["Out"])
	branch := ir.NewOp(control.IfOp, []*ir.Value{t.read(cond)}, nil)
	then := branch.AddRegion().Block()
	if err := t.fill(then, body, nil, results); err != nil || t.b.Err() != nil {
		return err
	}
	t.within(branch.AddRegion().Block(), func() {
		kept := make([]*ir.Value, len(results))
		for i, v := range results {
			kept[i] = t.valueOr(v, then.Yielded()[i].Type)
		}
		t.b.Yield(kept...)
	})
	t.insert(branch, results)
	return nil
}

// loop makes a while whose loop values are the outer variables that the body writes.
func (t *importer) loop(n *node) error {
	cond, body, err := n.conditional("Condition")
	if err != nil {
		return err
	}
	carried := body.escaping(n.outputs["Out"])
	if cond.reads == 1 { // only the loop reads it
		carried = slices.DeleteFunc(carried, func(v *variable) bool { return v == cond })
	}
	loop := ir.NewOp(control.WhileOp, []*ir.Value{t.read(cond)}, nil)
	block := loop.AddRegion().Block()
	for _, v := range carried {
		initial := t.valueOr(v, v.declared)
		loop.AddOperand(initial)
		block.AddArg(initial.Type.Bare())
	}
	if err := t.fill(block, body, carried, slices.Concat([]*variable{cond}, carried)); err != nil {
		return err
	}
	t.insert(loop, carried)
	return nil
}

// conditional returns the condition and the body of a loop or a branch.
func (n *node) conditional(slot string) (*variable, *block, error) {
	if len(n.bodies) != 1 {
		return nil, nil, fmt.Errorf("it has %d sub-blocks, want 1", len(n.bodies))
	}
	cond, err := only(n.inputs, slot)
	return cond, n.bodies[0], err
}

// escaping returns the outer variables that the block writes, and that are read outside it or on its next run.
// Those in listed come first, in that order.
func (b *block) escaping(listed []*variable) []*variable {
	var variables []*variable
	seen := map[*variable]bool{}
	for _, v := range slices.Concat(listed, b.order) {
		u := b.uses[v]
		if u != nil && !seen[v] && u.written && (u.exposed || v.reads > u.reads) && v.declared.Kind != ir.Absent {
			variables = append(variables, v)
		}
		seen[v] = true
	}
	return variables
}

// fill translates a body into a region's block, whose arguments are the variables args, and yields the variables
// results. Afterwards the outer variables hold what they held before.
func (t *importer) fill(block *ir.Block, body *block, args, results []*variable) (err error) {
	before := make([]variable, len(body.order))
	for i, v := range body.order {
		before[i] = *v
	}
	t.within(block, func() {
		for i, v := range args {
			t.write(v, block.Args()[i])
		}
		err = t.translateBlock(body)
		yielded := make([]*ir.Value, len(results))
		for i, v := range results {
			yielded[i] = t.valueOr(v, v.declared)
		}
		t.b.Yield(yielded...)
	})
	for i, v := range body.order {
		v.value, v.droppedBy = before[i].value, before[i].droppedBy
	}
	return err
}

// within calls build with the builder at the end of another block.
func (t *importer) within(block *ir.Block, build func()) {
	b, outer := t.b, t.block
	t.b, t.block = b.At(block), block
	build()
	t.b, t.block = b, outer
}

// valueOr returns a variable's value, or a placeholder of the given type if it has none yet.
func (t *importer) valueOr(v *variable, like ir.Type) *ir.Value {
	switch {
	case v.value != nil:
		return v.value
	case v.fed != nil:
		return v.fed
	}
	return t.placeholder(like)
}

// insert adds an op with regions, and writes its results to variables.
func (t *importer) insert(op *ir.Op, results []*variable) {
	if t.b.Insert(op) == nil {
		return
	}
	for i, v := range results {
		t.write(v, op.Result(i))
	}
}
