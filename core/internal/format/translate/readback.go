package translate

import (
	"cmp"
	"math"
	"slices"

	"github.com/pir/pir/core/internal/declare/attrconv"
	"github.com/pir/pir/core/internal/format/programdesc"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
)

// readsBack reports whether importing the legacy op gives the op that it was made from. That shows that an
// Import hook changes nothing for these arguments, so that the form needs no Export hook to undo it.
func (m *opExport) readsBack() bool {
	scratch := ir.NewProgram()
	t := &importer{registry: m.registry, version: targetVersion, program: scratch, block: scratch.Body}
	t.b = ir.NewBuilder(m.registry, t.block)
	defer func() {
		for last := t.block.Last(); last != nil && last.Erase() == nil; {
			last = t.block.Last()
		}
	}()
	imported := &opImport{importer: t, node: m.asNode(t.b), schema: m.in.Schema, form: m.form}
	imported.build()
	if t.b.Err() != nil {
		return false
	}
	for slot, result := range m.Outputs {
		twin := imported.Output(slot)
		if result.Type.Kind == ir.Vector && twin.Op() != nil {
			twin = twin.Op().Operand(0)
		}
		if result.NumUses() > 0 && (twin.Op() == nil || twin.Index() != result.Index() || !m.sameOp(twin.Op())) {
			return false
		}
	}
	return true
}

// asNode returns the legacy op as the importer would find it, reading the values that the original reads.
func (m *opExport) asNode(b *ir.Builder) *node {
	n := &node{Op: &programdesc.Op{Type: m.Type, Attrs: map[string]programdesc.Attr{}}, inputs: map[string][]*variable{}, outputs: map[string][]*variable{}}
	for name, defined := range targetOps()[m.Type].Attrs {
		if attr := m.attribute(name, defined); attr.Value != nil {
			n.Attrs[name] = attr
		}
	}
	for slot, value := range m.Inputs {
		items := []*ir.Value{value}
		if value.Type.Kind == ir.Vector {
			items = b.Split(value)
		}
		for _, item := range items {
			n.inputs[slot] = append(n.inputs[slot], &variable{value: item})
		}
	}
	for slot, value := range m.Outputs {
		types := value.Type.Items
		if value.Type.Kind != ir.Vector {
			types = []ir.Type{value.Type}
		}
		for _, t := range types {
			n.outputs[slot] = append(n.outputs[slot], &variable{declared: t.Bare()})
		}
	}
	return n
}

func (m *opExport) sameOp(twin *ir.Op) bool {
	other := m.registry.Args(twin)
	if other == nil || other.Schema != m.in.Schema {
		return false
	}
	return !slices.ContainsFunc(m.in.Schema.Params, func(p op.Param) bool {
		switch mine := m.in.Value(p.Name); {
		case p.Type == "Place", sameValue(mine, other.Value(p.Name)) && mine != nil:
			return false
		case p.Role < op.Mutable:
			return m.in.Has(p.Name) || other.Has(p.Name)
		default:
			return !m.Constant(mine) || !other.Known(p.Name) || !sameAttr(literal(m.in, &p), literal(other, &p))
		}
	})
}

// sameValue reports whether twin is v, or a vector of v's items.
func sameValue(v, twin *ir.Value) bool {
	if v == twin || v == nil || twin.Op() == nil || twin.Op().Name != ir.CombineOp {
		return v == twin
	}
	items := twin.Op().Operands()
	if source := v.Op(); source != nil && source.Name == ir.CombineOp {
		return slices.Equal(source.Operands(), items)
	}
	split := items[0].Op()
	return split != nil && split.Operand(0) == v && slices.Equal(split.Results(), items)
}

// sameAttr compares attributes whatever their widths, and floats as closely as a legacy attribute holds them.
func sameAttr(a, b ir.Attr) bool {
	return slices.EqualFunc(ir.AsArray(a), ir.AsArray(b), func(a, b ir.Attr) bool {
		x, isNumber := attrconv.Float(a)
		y, alsoNumber := attrconv.Float(b)
		if isNumber && alsoNumber {
			return cmp.Compare(x, y) == 0 || float32(x) == float32(y) && (x != math.Trunc(x) || math.Abs(x) > math.MaxInt64)
		}
		return a == b
	})
}
