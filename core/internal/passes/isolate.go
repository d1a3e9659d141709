package passes

import (
	"slices"

	"github.com/pir/pir/core/internal/ops/control"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/rewrite"
)

// Isolate ends a sequence of passes that began with [Functionalize] on a copy of original. In between, an op such as
// assign_out_ only gives a new value, so passes may share its operand among readers. Whoever takes the program next
// lets it overwrite that operand again: if this would show, the op gets a copy of its own.
func Isolate(original *ir.Program) rewrite.Pass {
	return rewrite.Pass{Name: "isolate", KeepsTypes: true, Run: func(c *rewrite.Context) error {
		s := isolation{c, ir.NewBuilder(c.Registry, c.Program.Body), original, map[*ir.Value][]write{}}
		s.visit(c.Program.Body)
		return s.builder.Err()
	}}
}

// write is an op that overwrites a value.
type write struct {
	op    *ir.Op
	value *ir.Value
}

type isolation struct {
	*rewrite.Context
	builder  *ir.Builder
	original *ir.Program
	// overwritten holds the writes that may have happened by now.
	overwritten map[*ir.Value][]write
}

// visit returns the writes in a block, and leaves none of them in overwritten, since the next branch does not see them.
func (s isolation) visit(b *ir.Block) []write {
	var all []write
	for o := range b.Ops() {
		for _, operand := range valuesRead(o) {
			for _, w := range s.overwritten[operand] {
				s.giveCopy(w)
			}
			delete(s.overwritten, operand)
		}
		for _, w := range s.writesOf(o) {
			s.overwritten[w.value], all = append(s.overwritten[w.value], w), append(all, w)
		}
	}
	for _, w := range all {
		delete(s.overwritten, w.value)
	}
	return all
}

// valuesRead returns an op's operands, and the items of those that are put together from tensors.
func valuesRead(o *ir.Op) []*ir.Value {
	read := slices.Clone(o.Operands())
	for _, operand := range o.Operands() {
		if source := operand.Op(); source != nil && source.Name == ir.CombineOp {
			read = append(read, source.Operands()...)
		}
	}
	return read
}

// writesOf returns the writes of an op and of its regions, less those that the next iteration of a loop would see,
// or the next run in a folded constant: these get their copies at once.
func (s isolation) writesOf(o *ir.Op) []write {
	var writes []write
	for _, region := range o.Regions() {
		for _, w := range s.visit(region.Block()) {
			switch {
			case within(w.value, o):
			case o.Name == control.WhileOp:
				s.giveCopy(w)
			default:
				writes = append(writes, w)
			}
		}
	}
	schema := s.Registry.Lookup(o.Name)
	for i := 0; schema != nil && i < len(o.Results()); i++ {
		switch v := schema.Overwrites(o, i); {
		case v == nil:
		case s.folded(v), v.Type.Kind == ir.Vector: // anything may have come to share a vector's items
			s.giveCopy(write{o, v})
		default:
			writes = append(writes, write{o, v})
		}
	}
	return writes
}

func (s isolation) folded(v *ir.Value) bool {
	if v.Op() == nil {
		return false
	}
	name, _ := v.Op().ParameterName()
	return s.Program.Params[name] != nil && s.original.Params[name] == nil
}

// within reports whether v is defined inside the regions of o.
func within(v *ir.Value, o *ir.Op) bool {
	parent := v.Block().Parent()
	for parent != nil && parent != o {
		parent = parent.Block().Parent()
	}
	return parent != nil
}

func (s isolation) giveCopy(w write) {
	for i, operand := range w.op.Operands() {
		if operand == w.value {
			w.op.SetOperand(i, control.Copy(s.builder.Before(w.op), w.value))
		}
	}
}
