package translate

import (
	"errors"
	"fmt"
	"slices"

	"github.com/pir/pir/core/internal/declare/attrconv"
	"github.com/pir/pir/core/internal/format/programdesc"
	"github.com/pir/pir/core/ir"
)

// variable is a variable of a legacy program, with the state of its translation.
type variable struct {
	name     string
	declared ir.Type
	// depth is that of the block that declares it, and reads counts the ops that read it.
	depth, reads int

	value *ir.Value
	// fed is the input that stands for it wherever it is read before any write.
	fed *ir.Value
	// droppedBy names the op that wrote it last, if that op's translation gives it no value.
	droppedBy string
}

// node is a legacy op whose names have been looked up. An attribute that names variables counts as an input slot.
type node struct {
	*programdesc.Op
	inputs, outputs map[string][]*variable
	bodies          []*block
}

// block is a legacy block, and what it and the blocks in it do to the variables around it.
type block struct {
	index, depth int
	nodes        []*node
	uses         map[*variable]*usage
	// order lists the keys of uses as they first occur.
	order []*variable
}

// usage is what a block does to one outer variable.
type usage struct {
	reads int
	// exposed says that a read may see the value from before the block, and defined that a write is certain.
	exposed, written, defined bool
}

// emptyName stands in a slot for a variable that is not there.
const emptyName = "@EMPTY@"

// resolver looks names up as Paddle's scopes do at run time.
type resolver struct {
	desc *programdesc.Program
	// visible holds the declarations of each name, innermost last.
	visible map[string][]*variable
	entered map[int]bool
}

// resolve returns the main block and the weights.
func resolve(desc *programdesc.Program) (*block, []*variable, error) {
	if len(desc.Blocks) == 0 {
		return nil, nil, errors.New("the program has no blocks")
	}
	r := &resolver{desc: desc, visible: map[string][]*variable{}, entered: map[int]bool{}}
	var weights []*variable
	for _, v := range desc.Parameters() {
		weights = append(weights, r.declare(v, 0))
	}
	main, err := r.block(0, 0)
	return main, weights, err
}

func (r *resolver) declare(desc *programdesc.Var, depth int) *variable {
	v := &variable{name: desc.Name, depth: depth}
	switch t := desc.Type; t.Kind {
	case programdesc.Dense, programdesc.SelectedRows:
		v.declared = ir.TensorOf(t.DType, t.Dims...)
	case programdesc.TensorArray:
		v.declared = ir.Type{Kind: ir.TensorArray, DType: t.DType, Shape: t.Dims}
	}
	r.visible[v.name] = append(r.visible[v.name], v)
	return v
}

func (r *resolver) block(index, depth int) (*block, error) {
	switch {
	case index < 0 || index >= len(r.desc.Blocks):
		return nil, fmt.Errorf("an op names block %d, but the program has %d", index, len(r.desc.Blocks))
	case r.entered[index]:
		return nil, fmt.Errorf("block %d is the body of two ops, or of one in itself", index)
	case depth > ir.MaxNesting:
		return nil, fmt.Errorf("blocks nest deeper than the limit of %d", ir.MaxNesting)
	}
	r.entered[index] = true
	b := &block{index: index, depth: depth, uses: map[*variable]*usage{}}
	locals := slices.DeleteFunc(slices.Clone(r.desc.Blocks[index].Vars), (*programdesc.Var).IsWeight)
	for _, v := range locals {
		r.declare(v, depth)
	}
	for _, op := range r.desc.Blocks[index].Ops {
		n, err := r.node(op, depth)
		if err != nil {
			return nil, err
		}
		b.add(n)
	}
	for _, v := range locals {
		r.visible[v.Name] = r.visible[v.Name][:len(r.visible[v.Name])-1]
	}
	return b, nil
}

func (r *resolver) node(op *programdesc.Op, depth int) (*node, error) {
	n := &node{Op: op, inputs: r.slots(op.Inputs), outputs: r.slots(op.Outputs)}
	for _, name := range sortedKeys(op.Attrs) {
		switch attr := op.Attrs[name]; attr.Type {
		case programdesc.VarName, programdesc.VarNames:
			names, _ := attrconv.Strings(attr.Value)
			n.inputs[name] = r.variables(names)
		case programdesc.BlockIndex, programdesc.BlockIndices:
			indices, _ := attrconv.Ints(attr.Value)
			for _, index := range indices {
				body, err := r.block(index, depth+1)
				if err != nil {
					return nil, err
				}
				n.bodies = append(n.bodies, body)
			}
		}
	}
	return n, nil
}

func (r *resolver) slots(slots programdesc.Slots) map[string][]*variable {
	resolved := make(map[string][]*variable, len(slots))
	for slot, names := range slots {
		resolved[slot] = r.variables(names)
	}
	return resolved
}

func (r *resolver) variables(names []string) []*variable {
	var variables []*variable
	for _, name := range names {
		if name == emptyName || name == "" {
			continue
		}
		if len(r.visible[name]) == 0 {
			r.declare(&programdesc.Var{Name: name}, 0)
		}
		variables = append(variables, r.visible[name][len(r.visible[name])-1])
	}
	return variables
}

// add appends an op, and records what it does to outer variables.
// The slots in which a loop or a branch lists those are often wrong, so its body is asked instead.
func (b *block) add(n *node) {
	b.nodes = append(b.nodes, n)
	reads, writes := flatten(n.inputs), flatten(n.outputs)
	if n.Type == "while" || n.isBranch() {
		reads, writes = slices.Concat(n.inputs["Condition"], n.inputs["Cond"]), nil
	}
	for _, v := range writes {
		if v.declared.Kind == ir.TensorArray { // a write to one element keeps the others
			reads = append(reads, v)
		}
	}
	for _, v := range reads {
		v.reads++
		b.record(v, usage{reads: 1, exposed: true})
	}
	for _, body := range n.bodies {
		for _, v := range body.order {
			inner := *body.uses[v]
			inner.defined = false
			b.record(v, inner)
		}
	}
	for _, v := range writes {
		b.record(v, usage{written: true, defined: true})
	}
}

func (b *block) record(v *variable, next usage) {
	if v.depth >= b.depth {
		return
	}
	u := b.uses[v]
	if u == nil {
		u = new(usage)
		b.uses[v] = u
		b.order = append(b.order, v)
	}
	u.reads += next.reads
	u.exposed = u.exposed || next.exposed && !u.defined
	u.written = u.written || next.written
	u.defined = u.defined || next.defined
}

// flatten lists the variables of all slots, in the order of the slots' names.
func flatten(slots map[string][]*variable) []*variable {
	var variables []*variable
	for _, slot := range sortedKeys(slots) {
		variables = append(variables, slots[slot]...)
	}
	return variables
}

// isBranch reports whether the op runs its body if a truth value says so.
func (n *node) isBranch() bool {
	scalar, _ := attrconv.Int(n.Attrs["is_scalar_condition"].Value)
	return scalar != 0 && (n.Type == "conditional_block" || n.Type == "conditional_block_infer")
}

func (n *node) column() ir.Int32 {
	col, _ := attrconv.Int(n.Attrs["col"].Value)
	return ir.Int32(col)
}
