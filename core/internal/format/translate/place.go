package translate

import (
	"cmp"
	"maps"
	"math"
	"strings"

	"github.com/pir/pir/core/internal/declare/attrconv"
	"github.com/pir/pir/core/internal/declare/legacy"
	"github.com/pir/pir/core/internal/format/programdesc"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// applyNames fills in the legacy op as far as the declared names say.
func (m *opExport) applyNames(target *targetOp) {
	maps.Copy(m.Attrs, m.form.Defaults)
	maps.DeleteFunc(m.Attrs, func(name string, _ ir.Attr) bool { _, defined := target.Attrs[name]; return !defined })
	for i := range m.in.Schema.Params {
		if p := &m.in.Schema.Params[i]; !m.place(p, target) && !m.isDefault(p) {
			m.Unwritten[p.Name] = true
		}
	}
	for i, result := range m.in.Schema.Results {
		value := m.in.Op.Result(i)
		if value == nil || value.Type.Kind == ir.Absent {
			continue
		}
		switch slot, found := pick(legacyNames(m.form, result.Name), target.Out); {
		case found:
			m.Outputs[slot] = value
		case value.NumUses() > 0:
			m.Unwritten[result.Name] = true
		}
	}
}

// pick returns the first of some names that is in a table.
func pick[T any](names []string, table map[string]T) (string, bool) {
	for _, name := range names {
		if _, found := table[name]; found {
			return name, true
		}
	}
	return "", false
}

// place puts an argument into the attribute or the slot that stands for it, and reports whether there is one.
func (m *opExport) place(p *op.Param, target *targetOp) bool {
	names, value := legacyNames(m.form, p.Name), m.in.Value(p.Name)
	attrName, hasAttr := pick(names, target.Attrs)
	if hasAttr && p.Role >= op.Mutable && m.Constant(value) {
		if attr := literal(m.in, p); attr != nil {
			if m.Attrs[attrName] = attr; m.fits(attr, target.Attrs[attrName].Type) {
				return true
			}
		}
	}
	if value == nil {
		return false
	}
	if p.Role == op.Variadic {
		value = m.B.Combine(m.in.Op.Operands()[p.Operand:]...)
	}
	slot, value := m.slotFor(p, value, target)
	if slot == "" {
		return false
	}
	m.Inputs[slot] = value
	if hasAttr && (p.Type == "IntArray" || target.Attrs[attrName].Default == nil) {
		m.Attrs[attrName] = overridden(p, value)
	}
	return true
}

// overridden returns what Paddle leaves in an attribute that a slot overrides. Some ops look at the slot only if it is that.
func overridden(p *op.Param, value *ir.Value) ir.Attr {
	if p.Type == "IntArray" {
		return ir.IntArray(infermeta.UnknownShape(len(value.Type.Items)))
	}
	return ir.Int32(0)
}

// slotFor returns where a value goes, or "". A list of sizes is split or joined to suit the only slot.
func (m *opExport) slotFor(p *op.Param, value *ir.Value, target *targetOp) (string, *ir.Value) {
	listSlot, tensorSlot := "", ""
	for _, name := range legacyNames(m.form, p.Name) {
		slot, isList := strings.CutSuffix(name, listMark)
		_, isSlot := target.In[slot]
		if isSlot && (p.Role != op.Mutable || isList == (value.Type.Kind == ir.Vector)) || target.Attrs[name].Tensor {
			return slot, value
		}
		if isSlot && isList {
			listSlot = slot
		} else if isSlot {
			tensorSlot = slot
		}
	}
	if tensorSlot != "" && len(value.Type.Items) > 0 {
		items := m.B.Split(legacy.Cast(m.B, value, tensor.Int32))
		for i, item := range items {
			items[i] = m.B.Value("reshape", item, []int{-1})
		}
		return tensorSlot, m.B.Value("concat", items, 0)
	}
	count := value.Type.Shape.Len()
	if listSlot == "" || count < 1 {
		return "", nil
	}
	return listSlot, m.B.Value("split_with_num", m.B.Value("reshape", value, []int{count}), count, 0)
}

// literal returns the value of an attribute, mutable or not, or nil if it has none.
func literal(in *op.Args, p *op.Param) ir.Attr {
	switch {
	case in.Value(p.Name) == nil:
		return cmp.Or(in.Op.Attrs[p.Name], p.Default)
	case p.Type == "IntArray":
		return ir.IntArray(in.Ints(p.Name))
	case tensor.Complexes.Has(in.DType(p.Name)):
		return ir.Complex(tensor.Values[complex128](in.Scalar(p.Name))[0])
	case tensor.Floats.Has(in.DType(p.Name)):
		return ir.Float64(in.Float(p.Name))
	}
	return ir.Int64(in.Int(p.Name))
}

// fits reports whether a legacy attribute holds a number as exactly as the op's result needs it.
func (m *opExport) fits(attr ir.Attr, t programdesc.AttrType) bool {
	if _, isComplex := attr.(ir.Complex); isComplex {
		return t == programdesc.Scalar
	}
	x, _ := attrconv.Float(attr)
	if t == programdesc.Int || t == programdesc.Long {
		return x == math.Trunc(x)
	}
	result := m.in.Op.Result(0)
	wide := result != nil && tensor.Only(tensor.Int32, tensor.Int64, tensor.Float64, tensor.Complex128).Has(result.Type.DType)
	return t != programdesc.Float || !wide || float64(float32(x)) == x || math.IsNaN(x)
}

// isDefault reports whether leaving an argument out would change nothing.
func (m *opExport) isDefault(p *op.Param) bool {
	if p.Role < op.Mutable {
		return !m.in.Has(p.Name)
	}
	return p.Type == "Place" || m.Constant(m.in.Value(p.Name)) && sameAttr(literal(m.in, p), p.Default)
}
