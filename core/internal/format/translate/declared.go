package translate

import (
	"fmt"
	"maps"
	"strings"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/declare/attrconv"
	"github.com/pir/pir/core/internal/declare/legacy"
	"github.com/pir/pir/core/internal/format/programdesc"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
)

// zeroDimVersion is the first Paddle with 0-D tensors. Before it, a single number had the shape [1].
const zeroDimVersion = 2005000

// opImport is the translation of one op by its declaration.
type opImport struct {
	*importer
	legacy.Import
	node    *node
	schema  *op.Schema
	form    *declare.Legacy
	emitted bool
}

func (t *importer) declaredOp(n *node, schema *op.Schema, form *declare.Legacy) error {
	m := &opImport{importer: t, node: n, schema: schema, form: form}
	before := t.block.Last()
	m.build()
	if err := t.b.Err(); err != nil {
		return err
	}
	if last := t.block.Last(); last != before {
		m.markInPlace(last)
	}
	return m.writeOutputs()
}

// build adds the PIR ops, and sets Outputs.
func (m *opImport) build() {
	if m.prepare(); m.b.Err() == nil && m.form.Import != nil {
		m.form.Import(&m.Import)
	}
	if !m.emitted && len(m.Outputs) == 0 {
		m.emit()
	}
}

// prepare fills in what a hook is given.
func (m *opImport) prepare() {
	m.Import = legacy.Import{
		B: m.b, Type: m.node.Type, Version: m.version, Emit: m.emit, Previous: m.previous, OutputNames: m.node.Outputs,
		Inputs: map[string][]*ir.Value{}, Outputs: map[string][]*ir.Value{}, Declared: map[string][]ir.Type{},
		Attrs: ir.Attrs{}, Args: ir.Named{},
	}
	for _, slot := range sortedKeys(m.node.inputs) {
		for _, v := range m.node.inputs[slot] {
			m.Inputs[slot] = append(m.Inputs[slot], m.read(v))
		}
	}
	for slot, variables := range m.node.outputs {
		for _, v := range variables {
			m.Declared[slot] = append(m.Declared[slot], v.declared)
		}
	}
	maps.Copy(m.Attrs, m.form.Defaults)
	for name, attr := range m.node.Attrs {
		if !namesVariables(attr) {
			m.Attrs[name] = attr.Value
		}
	}
	for i := range m.schema.Params {
		p := &m.schema.Params[i]
		if arg := m.argument(p); arg != nil {
			m.Args[p.Name] = arg
		}
	}
}

func namesVariables(attr programdesc.Attr) bool {
	return attr.Type == programdesc.VarName || attr.Type == programdesc.VarNames
}

// argument returns what the legacy op gives for a parameter, or nil.
func (m *opImport) argument(p *op.Param) any {
	for _, name := range legacyNames(m.form, p.Name) {
		name, isList := strings.CutSuffix(name, listMark)
		values, saved := m.Inputs[name], m.node.Attrs[name]
		switch {
		case len(values) == 0, p.Role == op.Attribute && !namesVariables(saved):
		case isList, len(values) > 1, p.Role == op.TensorList, p.Role == op.Variadic, saved.Type == programdesc.VarNames:
			return values
		default:
			return values[0]
		}
		if attr := m.Attrs[name]; attr != nil && p.Role >= op.Mutable {
			return importAttr(p, attr)
		}
	}
	return nil
}

// importAttr reads the attributes that a legacy program holds as plain integers.
func importAttr(p *op.Param, attr ir.Attr) ir.Attr {
	code, isNumber := attrconv.Int(attr)
	switch {
	case isNumber && p.Type == "DataType":
		return ir.DataType(legacy.DType(code))
	case isNumber && p.Type == "Place":
		return ir.Place{Kind: ir.PlaceKind(max(code, 0))}
	}
	return attr
}

func (m *opImport) previous(slot string) *ir.Value {
	if variables := m.node.outputs[slot]; len(variables) > 0 {
		return m.valueOr(variables[0], variables[0].declared)
	}
	return nil
}

// emit adds the declared op. Its results start with their saved types, which infer-meta takes as hints.
func (m *opImport) emit() *ir.Op {
	m.emitted = true
	if m.b.Err() != nil {
		return nil
	}
	built, err := m.registry.Bind(m.b, m.schema.Name, []any{m.Args})
	if err != nil {
		m.b.Fail(err)
		return nil
	}
	for _, result := range m.schema.Results {
		switch declared := m.Declared[m.slot(result)]; {
		case result.Role == op.Variadic:
		case len(declared) == 0:
			built.AddResult(ir.Type{})
		case result.Role == op.TensorList:
			built.AddResult(ir.VectorOf(declared...))
		default:
			built.AddResult(declared[0])
		}
	}
	if m.b.Insert(built) == nil {
		return nil
	}
	for i, result := range m.schema.Results {
		switch slot := m.slot(result); {
		case slot == "":
		case result.Role == op.Variadic:
			m.SetOutput(slot, built.Results()[i:]...)
		case result.Role == op.TensorList:
			m.SetOutput(slot, m.Items(built.Result(i))...)
		default:
			m.SetOutput(slot, built.Result(i))
		}
	}
	return built
}

// slot returns the output slot of a result, or "" if the legacy op has none.
func (m *opImport) slot(result op.Result) string {
	for _, name := range legacyNames(m.form, result.Name) {
		if len(m.node.outputs[name]) > 0 {
			return name
		}
	}
	return ""
}

// markInPlace gives an op its in-place form if each result goes to the variable that holds the operand it would
// overwrite. A value from outside the block is left alone: the write reaches its variable through a yield.
func (m *opImport) markInPlace(last *ir.Op) {
	schema := m.registry.Lookup(last.Name)
	if schema == nil || len(schema.InPlace) == 0 || strings.HasSuffix(last.Name, "_") {
		return
	}
	replaces := map[*ir.Value]*ir.Value{}
	for slot, values := range m.Outputs {
		if variables := m.node.outputs[slot]; len(variables) == 1 && len(values) == 1 {
			replaces[values[0]] = variables[0].value
		}
	}
	for result, operand := range schema.InPlace {
		old := last.Operand(schema.Param(operand).Operand)
		if old == nil || old.Block() != m.block || replaces[last.Result(schema.ResultIndex(result))] != old {
			return
		}
	}
	last.Name = schema.Name + "_"
}

func (m *opImport) writeOutputs() error {
	for _, slot := range sortedKeys(m.node.outputs) {
		variables, values := m.node.outputs[slot], m.Outputs[slot]
		if len(values) > 0 && len(variables) > 0 && len(values) != len(variables) {
			return fmt.Errorf("it gives %d values for the %d variables of the slot %s", len(values), len(variables), slot)
		}
		for i, v := range variables {
			if len(values) == 0 || values[i] == nil || values[i].Type.Kind == ir.Absent {
				v.droppedBy = m.node.Type
				continue
			}
			if source := values[i].Op(); v.reads == 0 && source != nil && source.Name == ir.SliceOp && values[i].Name == "" && source.Erase() == nil {
				continue // as in Paddle, an item of a vector is taken out only if it is read
			}
			m.write(v, m.withOlderRank(values[i], v))
		}
	}
	return nil
}

// withOlderRank gives a single number the shape [1] that an older Paddle gave it.
func (m *opImport) withOlderRank(value *ir.Value, v *variable) *ir.Value {
	isNumber := value.Type.Kind == ir.Tensor && value.Type.Rank() == 0
	if m.version < zeroDimVersion && isNumber && v.declared.Rank() == 1 && v.reads > 0 {
		return m.b.Value("reshape", value, []int{1})
	}
	return value
}
