package translate

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/pir/pir/core/internal/format/programdesc"
	"github.com/pir/pir/core/internal/infermeta"
	"github.com/pir/pir/core/internal/legacy"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// maxRewrites bounds a chain of ops that are each written as others.
const maxRewrites = 16

var errNoForm = errors.New("it has no such op")

// opExport is the translation of one op by its declaration.
type opExport struct {
	*exporter
	legacy.Export
	in   *op.Args
	form *op.Legacy
}

// exportDeclared writes an op in its legacy form, or failing that as its decomposition.
func (e *exporter) exportDeclared(in *op.Args, origins []*op.Schema) error {
	if len(origins) > maxRewrites {
		return errors.New("it is rewritten without end")
	}
	o, mark := in.Op, in.Op.Prev()
	m := e.newExport(in)
	m.Nested = slices.Contains(origins, in.Schema)
	err := m.describe()
	if err != nil && in.Schema.Decompose != nil {
		mark, m = o.Prev(), e.newExport(in)
		if m.Replace(in.Schema.Decompose(m.B, in)...); m.Replacements != nil && m.B.Err() == nil {
			err = nil
		}
	}
	if err != nil {
		return err
	}
	for built := after(mark, o.Block()); built != o; built = built.Next() {
		if err := e.exportOp(built, append(origins, in.Schema)); err != nil {
			return fmt.Errorf("as %s: %w", built.Name, err)
		}
	}
	if m.Replacements != nil {
		return m.replace()
	}
	return m.write()
}

// after returns the op that follows mark, which is nil for the start of the block.
func after(mark *ir.Op, b *ir.Block) *ir.Op {
	if mark == nil {
		return b.First()
	}
	return mark.Next()
}

func (e *exporter) newExport(in *op.Args) *opExport {
	return &opExport{exporter: e, in: in, Export: legacy.Export{
		B:      ir.NewBuilder(e.registry, in.Op.Block()).Before(in.Op),
		Inputs: map[string]*ir.Value{}, Outputs: map[string]*ir.Value{}, Previous: map[string]*ir.Value{},
		Attrs: ir.Attrs{}, Unwritten: map[string]bool{},
		Constant: func(v *ir.Value) bool { return v == nil || e.constants[v] },
	}}
}

// describe fills in the legacy op, or the values that replace it.
func (m *opExport) describe() error {
	if len(m.in.Schema.Legacy) == 0 {
		return errNoForm
	}
	m.form = &m.in.Schema.Legacy[0]
	m.Type = m.form.Type
	target := targetOps()[m.Type]
	if target == nil && m.form.Export == nil {
		return errNoForm
	}
	if target != nil {
		m.applyNames(target)
	}
	if m.form.Export != nil {
		m.form.Export(m.in, &m.Export)
	}
	switch {
	case m.B.Err() != nil || m.Replacements != nil:
		return m.B.Err()
	case len(m.Unwritten) > 0:
		return fmt.Errorf("its %s has no place for this %s", m.Type, strings.Join(sortedKeys(m.Unwritten), " and "))
	case m.form.Import != nil && m.form.Export == nil && !m.readsBack():
		return fmt.Errorf("its %s means something else with these arguments", m.Type)
	}
	return nil
}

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
	if ints, counted := value.Type.Ints(); hasAttr && counted && p.Type == "IntArray" {
		m.Attrs[attrName] = ir.IntArray(infermeta.UnknownShape(len(ints))) // as Paddle leaves it
	} else if hasAttr && target.Attrs[attrName].Default == nil {
		m.Attrs[attrName] = ir.Int32(0) // it is required, though the slot overrides it
	}
	return true
}

// slotFor returns where a value goes, or "". A list of sizes is split if the only slot takes them one by one.
func (m *opExport) slotFor(p *op.Param, value *ir.Value, target *targetOp) (string, *ir.Value) {
	listSlot := ""
	for _, name := range legacyNames(m.form, p.Name) {
		slot, isList := strings.CutSuffix(name, listMark)
		_, isSlot := target.In[slot]
		if isSlot && (p.Role != op.Mutable || isList == (value.Type.Kind == ir.Vector)) || target.Attrs[name].Tensor {
			return slot, value
		}
		if isSlot && isList {
			listSlot = slot
		}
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
	x, _ := ir.AsFloat(attr)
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

func (m *opExport) replace() error {
	for i, result := range m.in.Op.Results() {
		if result.NumUses() == 0 {
			continue
		}
		if i >= len(m.Replacements) || m.Replacements[i] == nil {
			return fmt.Errorf("nothing there gives its result %d", i)
		}
		result.ReplaceWith(m.Replacements[i])
	}
	return nil
}

// write appends the legacy op, with every attribute that the target defines: other readers have no defaults.
func (m *opExport) write() error {
	if m.Type == "" {
		m.namesOf(m.in.Op.Results()...)
		return nil
	}
	target := targetOps()[m.Type]
	if target == nil {
		return errNoForm
	}
	for _, slot := range sortedKeys(m.Previous) {
		m.startWith(m.Outputs[slot], m.Previous[slot], m.in.Op)
	}
	written := m.emit(m.Type, programdesc.Slots{}, programdesc.Slots{})
	m.literals[written] = m.constants[m.in.Op.Result(0)]
	for name := range target.In {
		written.Inputs[name] = m.namesOf(m.Inputs[name])
	}
	for _, name := range sortedKeys(target.Out) {
		if written.Outputs[name] = m.namesOf(m.Outputs[name]); m.Outputs[name] == nil && target.Out[name] {
			written.Outputs[name] = m.temporary(ir.TensorOf(tensor.Float32))
		}
	}
	for name, defined := range target.Attrs {
		if attr := m.attribute(name, defined); attr.Value != nil {
			written.Attrs[name] = attr
		}
	}
	return m.checkDefined(written, target)
}

func (m *opExport) attribute(name string, defined targetAttr) programdesc.Attr {
	value := m.Inputs[name]
	if value == nil || !defined.Tensor {
		return programdesc.Attr{Type: defined.Type, Value: exportAttr(cmp.Or(m.Attrs[name], attrOf(defined.Default)))}
	}
	if value.Type.Kind == ir.Vector {
		return variableAttr(programdesc.VarNames, m.namesOf(value))
	}
	return variableAttr(programdesc.VarName, m.namesOf(value))
}

// exportAttr is the inverse of importAttr.
func exportAttr(attr ir.Attr) ir.Attr {
	switch a := attr.(type) {
	case ir.DataType:
		return ir.Int32(legacy.DTypeCode(tensor.DType(a)))
	case ir.Place:
		return ir.Int32(a.Kind)
	}
	return attr
}

// checkDefined finds what the target requires and is not set, and what a hook has set and the target would ignore.
func (m *opExport) checkDefined(written *programdesc.Op, target *targetOp) error {
	for _, name := range sortedKeys(target.Attrs) {
		if written.Attrs[name].Value == nil {
			return fmt.Errorf("its %s needs the attribute %s", m.Type, name)
		}
	}
	for name, value := range m.Inputs {
		if _, isSlot := written.Inputs[name]; value != nil && !isSlot && !namesVariables(written.Attrs[name]) {
			return fmt.Errorf("its %s has no input %s", m.Type, name)
		}
	}
	for name := range m.Attrs {
		if written.Attrs[name].Value == nil {
			return fmt.Errorf("its %s has no attribute %s", m.Type, name)
		}
	}
	return nil
}
