package translate

import (
	"errors"
	"iter"
	"slices"
	"strings"

	"github.com/pir/pir/core/internal/declare/attrconv"
	"github.com/pir/pir/core/internal/format/programdesc"
	"github.com/pir/pir/core/ir"
)

// An op that the registry lacks keeps its type, after unknownDialect, and its attributes.
// Three more hold what PIR has no place for; each is a list of pairs of a name and a number.
const (
	unknownDialect = "legacy."
	inputSlots     = "legacy_inputs"  // how many operands each slot takes
	outputSlots    = "legacy_outputs" // how many results each slot takes
	attrTypes      = "legacy_types"   // the attribute types that the values do not tell
)

func (t *importer) unknownOp(n *node) error {
	name := unknownDialect + n.Type
	for t.registry.Lookup(name) != nil {
		name = unknownDialect + name
	}
	kept := ir.NewOp(name, nil, n.keptAttrs())
	for _, v := range flatten(n.inputs) {
		if v.value == nil && (v.droppedBy != "" || v.declared.Kind == ir.Absent) {
			kept.AddOperand(nil)
		} else {
			kept.AddOperand(t.read(v))
		}
	}
	for _, body := range n.bodies {
		if err := t.unknownBody(kept.AddRegion().Block(), body); err != nil {
			return err
		}
	}
	t.block.Append(kept)
	for _, v := range flatten(n.outputs) {
		t.write(v, kept.AddResult(v.declared))
	}
	return nil
}

// unknownBody translates a body whose op may set any variable before it runs: those without a value become arguments.
func (t *importer) unknownBody(block *ir.Block, body *block) error {
	var args []*variable
	written := map[*variable]bool{}
	for _, n := range body.nodes {
		for _, v := range flatten(n.inputs) {
			if v.value == nil && !written[v] && (v.depth == body.depth || body.uses[v] != nil) {
				args, written[v] = append(args, v), true
				block.AddArg(v.declared)
			}
		}
		for _, v := range flatten(n.outputs) {
			written[v] = true
		}
	}
	return t.fill(block, body, args, nil)
}

func (n *node) keptAttrs() ir.Attrs {
	attrs := ir.Attrs{inputSlots: slotSizes(n.inputs), outputSlots: slotSizes(n.outputs)}
	var types ir.Array
	for _, name := range sortedKeys(n.Attrs) {
		attr := n.Attrs[name]
		if bookkeeping[name] {
			continue
		}
		if !namesVariables(attr) {
			attrs[name] = attr.Value
		}
		if attr.Type != naturalType(attr.Value) {
			types = append(types, ir.String(name), ir.Int32(attr.Type))
		}
	}
	if len(types) > 0 {
		attrs[attrTypes] = types
	}
	return attrs
}

func slotSizes(slots map[string][]*variable) ir.Array {
	sizes := ir.Array{}
	for _, slot := range sortedKeys(slots) {
		sizes = append(sizes, ir.String(slot), ir.Int32(len(slots[slot])))
	}
	return sizes
}

var listTypes = map[programdesc.AttrType]programdesc.AttrType{
	programdesc.Int: programdesc.Ints, programdesc.Long: programdesc.Longs, programdesc.Boolean: programdesc.Booleans,
	programdesc.Float: programdesc.Floats, programdesc.Float64: programdesc.Float64s,
	programdesc.String: programdesc.Strings, programdesc.Scalar: programdesc.Scalars,
}

// naturalType returns the legacy type that holds an attribute as it is.
func naturalType(attr ir.Attr) programdesc.AttrType {
	switch a := attr.(type) {
	case ir.Bool:
		return programdesc.Boolean
	case ir.Int32:
		return programdesc.Int
	case ir.Int64:
		return programdesc.Long
	case ir.Float32:
		return programdesc.Float
	case ir.Float64:
		return programdesc.Float64
	case ir.String:
		return programdesc.String
	case ir.IntArray:
		return programdesc.Ints
	case ir.Array:
		if len(a) == 0 {
			return programdesc.Ints
		}
		return listTypes[naturalType(a[0])]
	}
	return programdesc.Scalar
}

// exportUnknown writes an op back as it was read.
func (e *exporter) exportUnknown(o *ir.Op) error {
	if o.Attrs[inputSlots] == nil || len(o.Regions()) > 0 {
		return errors.New("it is not a known op")
	}
	opType := o.Name
	for strings.HasPrefix(opType, unknownDialect) {
		opType = opType[len(unknownDialect):]
	}
	written := e.emit(opType, e.fillSlots(o.Attrs[inputSlots], o.Operands()), e.fillSlots(o.Attrs[outputSlots], o.Results()))
	for name, value := range o.Attrs {
		if name != inputSlots && name != outputSlots && name != attrTypes {
			written.Attrs[name] = programdesc.Attr{Type: naturalType(value), Value: value}
		}
	}
	for name, number := range pairs(o.Attrs[attrTypes]) {
		attr := programdesc.Attr{Type: programdesc.AttrType(number), Value: o.Attrs[name]}
		if namesVariables(attr) {
			attr = variableAttr(attr.Type, written.Inputs[name])
			delete(written.Inputs, name)
		}
		written.Attrs[name] = attr
	}
	return nil
}

func (e *exporter) fillSlots(sizes ir.Attr, values []*ir.Value) programdesc.Slots {
	slots := programdesc.Slots{}
	for slot, size := range pairs(sizes) {
		slots[slot], values = e.namesOf(values[:size]...), values[size:]
	}
	return slots
}

func pairs(list ir.Attr) iter.Seq2[string, int] {
	return func(yield func(string, int) bool) {
		for pair := range slices.Chunk(ir.AsArray(list), 2) {
			name, _ := pair[0].(ir.String)
			if number, _ := attrconv.Int(pair[len(pair)-1]); !yield(string(name), number) {
				return
			}
		}
	}
}

// variableAttr returns an attribute that names variables.
func variableAttr(t programdesc.AttrType, names []string) programdesc.Attr {
	items := make(ir.Array, len(names))
	for i, name := range names {
		items[i] = ir.String(name)
	}
	if t == programdesc.VarName && len(items) == 1 {
		return programdesc.Attr{Type: t, Value: items[0]}
	}
	return programdesc.Attr{Type: programdesc.VarNames, Value: items}
}
