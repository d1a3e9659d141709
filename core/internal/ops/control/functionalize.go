package control

import (
	"errors"
	"slices"

	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
)

// Functionalize takes the mutation out of a program. In Paddle an in-place op's operand and result are one tensor;
// here each is a version of it, and every reader is made to read the latest. A write inside a branch or a loop to
// a tensor from outside becomes a result of that op. An in-place op keeps its name only if it has no plain form.
func Functionalize(p *ir.Program, registry *op.Registry) error {
	v := versions{registry: registry, original: ir.Mapping{}, latest: ir.Mapping{}, lifted: map[*ir.Op][]*ir.Value{}}
	if err := unpackOverwritten(p.Body, registry); err != nil {
		return err
	}
	if err := v.findWrites(p.Body); err != nil || len(v.original) == 0 {
		return err
	}
	v.rewrite(p.Body)
	return p.Infer(registry)
}

// versions tracks the tensors that are written in place. Each is known by its first version.
type versions struct {
	registry *op.Registry
	// original maps each later version to the first, and latest the first to the one that is current.
	original, latest ir.Mapping
	// lifted lists the outer tensors that the regions of an op write.
	lifted map[*ir.Op][]*ir.Value
}

func (v *versions) findWrites(body *ir.Block) error {
	seen := map[outerWrite]bool{}
	for o := range body.Walk() {
		schema := v.registry.Lookup(o.Name)
		if schema == nil {
			continue
		}
		for i, result := range o.Results() {
			for version, old := range overwritten(schema.Overwrites(o, i), result) {
				if err := v.noteWrite(o, version, v.original.Of(old), seen); err != nil {
					return err
				}
			}
		}
		o.Name = schema.Name
	}
	return nil
}

// outerWrite is a write, inside the regions of an op, to a tensor from outside.
type outerWrite struct {
	within *ir.Op
	tensor *ir.Value
}

func (v *versions) noteWrite(o *ir.Op, version, tensor *ir.Value, seen map[outerWrite]bool) error {
	v.original[version] = tensor
	for b := o.Block(); b != tensor.Block() && !seen[outerWrite{b.Parent(), tensor}]; b = b.Parent().Block() {
		parent := b.Parent()
		if parent == nil || parent.Name != IfOp && parent.Name != WhileOp {
			return &ir.OpError{Op: o, Err: errors.New("it overwrites a value that is out of its reach")}
		}
		seen[outerWrite{parent, tensor}] = true
		v.lifted[parent] = append(v.lifted[parent], tensor)
	}
	return nil
}

// current returns the latest version of what an op reads. A vector holds its items themselves, not copies:
// it is made again if one of them has been written since.
func (v *versions) current(operand *ir.Value, reader *ir.Op) *ir.Value {
	source := operand.Op()
	if source == nil || source.Name != ir.CombineOp {
		return v.latest.Of(v.original.Of(operand))
	}
	items := make([]*ir.Value, len(source.Operands()))
	for i, item := range source.Operands() {
		items[i] = v.latest.Of(v.original.Of(item))
	}
	if slices.Equal(items, source.Operands()) {
		return operand
	}
	again := ir.NewOp(ir.CombineOp, items, nil, operand.Type)
	reader.Block().Insert(again, reader)
	return again.Result(0)
}

func (v *versions) rewrite(b *ir.Block) {
	for o := range b.Ops() {
		for i, operand := range o.Operands() {
			o.SetOperand(i, v.current(operand, o))
		}
		for _, region := range o.Regions() {
			v.rewriteRegion(o, region.Block())
		}
		for _, tensor := range v.lifted[o] {
			v.original[o.AddResult(tensor.Type.Bare())] = tensor
		}
		for _, result := range o.Results() {
			if tensor, isVersion := v.original[result]; isVersion {
				v.latest[tensor] = result
			}
		}
	}
}

// rewriteRegion makes a body yield the outer tensors that its op writes. In a loop they become loop values too.
func (v *versions) rewriteRegion(parent *ir.Op, body *ir.Block) {
	tensors := v.lifted[parent]
	before := make([]*ir.Value, len(tensors))
	for i, tensor := range tensors {
		before[i] = v.latest.Of(tensor)
		if parent.Name == WhileOp {
			parent.AddOperand(before[i])
			arg := body.AddArg(before[i].Type.Bare())
			v.latest[tensor], v.original[arg] = arg, tensor
		}
	}
	v.rewrite(body)
	for i, tensor := range tensors {
		if last := body.Last(); last == nil || last.Name != ir.YieldOp {
			body.Append(ir.NewOp(ir.YieldOp, nil, nil))
		}
		body.Last().AddOperand(v.latest.Of(tensor))
		v.latest[tensor] = before[i]
	}
}
