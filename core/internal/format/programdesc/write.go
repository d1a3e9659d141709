package programdesc

import (
	"maps"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/pir/pir/core/internal/declare/legacy"
)

// Write encodes a program. The same program always gives the same bytes.
func Write(p *Program) []byte {
	var m, versions message
	for i, block := range p.Blocks {
		m = m.bytes(1, encodeBlock(i, block))
	}
	for _, opType := range slices.Sorted(maps.Keys(p.OpVersions)) {
		versions = versions.bytes(1, message{}.text(1, opType).bytes(2, message{}.integer(1, p.OpVersions[opType])))
	}
	return m.bytes(4, message{}.integer(1, int(p.Version))).bytes(5, versions)
}

func encodeBlock(index int, block *Block) message {
	m := message{}.integer(1, index).integer(2, block.Parent)
	for _, v := range block.Vars {
		m = m.bytes(3, message{}.text(1, v.Name).bytes(2, encodeType(v.Type)).
			flag(3, v.Persistable).flag(4, v.NeedCheckFeed).flag(5, v.IsParameter).flag(6, v.StopGradient))
	}
	for _, op := range block.Ops {
		m = m.bytes(4, encodeOp(op))
	}
	return m
}

func encodeType(t VarType) message {
	desc := message{}.integer(1, max(legacy.DTypeCode(t.DType), 0))
	for _, dim := range t.Dims {
		desc = desc.integer(2, dim)
	}
	withLoD := message{}.bytes(1, desc).integer(2, t.LoDLevel)
	m := message{}.integer(1, int(t.Kind))
	switch t.Kind {
	case SelectedRows:
		return m.bytes(2, desc)
	case Dense:
		return m.bytes(3, withLoD)
	case TensorArray:
		return m.bytes(4, withLoD)
	}
	return m
}

func encodeOp(op *Op) message {
	m := message{}.slots(1, op.Inputs).slots(2, op.Outputs).text(3, op.Type)
	for _, name := range slices.Sorted(maps.Keys(op.Attrs)) {
		m = m.bytes(4, encodeAttr(name, op.Attrs[name]))
	}
	return m
}

func (m message) slots(number protowire.Number, slots Slots) message {
	for _, name := range slots.Names() {
		slot := message{}.text(1, name)
		for _, variable := range slots[name] {
			slot = slot.text(2, variable)
		}
		m = m.bytes(number, slot)
	}
	return m
}
