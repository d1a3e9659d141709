package translate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/declare/legacy"
	"github.com/pir/pir/core/internal/format/programdesc"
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
	form *declare.Legacy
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
	if len(declare.Of(m.in.Schema).Legacy) == 0 {
		return errNoForm
	}
	m.form = &declare.Of(m.in.Schema).Legacy[0]
	m.Type = m.form.Type
	target := m.target()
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
	case target != nil && !m.hasKernel(target):
		return fmt.Errorf("its %s has no kernel for %v", m.Type, m.in.Op.Result(0).Type.DType)
	case m.form.Import != nil && m.form.Export == nil && !m.readsBack():
		return fmt.Errorf("its %s means something else with these arguments", m.Type)
	}
	return nil
}

// hasKernel goes by the first operand or the first result, since the table does not say which dtype chooses.
func (m *opExport) hasKernel(target *targetOp) bool {
	result := m.in.Op.Result(0)
	return result == nil || target.takes(result) || target.takes(m.in.Op.Operand(0))
}

func (m *opExport) replace() error {
	for i, result := range m.in.Op.Results() {
		switch {
		case i < len(m.Replacements) && m.Replacements[i] != nil:
			// An op that was built for another's sake has no readers yet.
			m.variables[result] = m.variablesOf(m.Replacements[i])
			result.ReplaceWith(m.Replacements[i])
		case result.NumUses() > 0:
			return fmt.Errorf("nothing there gives its result %d", i)
		}
	}
	return nil
}

// write appends the legacy op, with every attribute that the target defines: other readers have no defaults.
func (m *opExport) write() error {
	if m.Type == "" {
		m.namesOf(m.in.Op.Results()...)
		return nil
	}
	target := m.target()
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
		return programdesc.Attr{Type: defined.Type, Value: exportAttr(cmp.Or(m.Attrs[name], defined.Default))}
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
