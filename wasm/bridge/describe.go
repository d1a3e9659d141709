//go:build js

package main

import (
	"fmt"
	"strings"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// The types of this file are documented in js/src/program.ts and model.ts.

type modelInfo struct {
	Format          string
	Inputs, Outputs []core.Port
	Parameters      int
	Ops             map[string]int
	Unsupported     map[string]string
	FLOPs           *int64 `json:",omitzero"`
}

func (m *model) info() modelInfo {
	info := modelInfo{
		Format: m.Format, Inputs: m.Inputs(), Outputs: m.Outputs(),
		Ops: map[string]int{}, Unsupported: map[string]string{},
	}
	counted := map[string]bool{}
	for o := range m.Body.Walk() {
		info.Ops[o.Name]++
		if name, ok := o.ParameterName(); ok && m.Params[name] != nil && !counted[name] {
			counted[name] = true
			info.Parameters += m.Params[name].Len()
		}
	}
	for _, u := range m.Unsupported() {
		info.Unsupported[u.Op] = u.Reason
	}
	if flops, known := m.FLOPs(); known {
		info.FLOPs = &flops
	}
	return info
}

type programInfo struct {
	Text string
	Ops  []opInfo
}

type opInfo struct {
	ID        int
	Name      string
	Line      int
	Operands  []*string
	Results   []valueInfo
	Attrs     map[string]string
	Parameter string `json:",omitzero"`
	Regions   []regionInfo
}

type regionInfo struct {
	Args []valueInfo
	Ops  []opInfo
}

type valueInfo struct {
	Label    string
	Name     string `json:",omitzero"`
	Type     string
	DType    tensor.DType `json:",omitzero"`
	Shape    []int        `json:",omitzero"`
	Constant string       `json:",omitzero"`
}

// maxConstant is the most elements that valueInfo spells out.
const maxConstant = 16

func (m *model) program() *programInfo { return describe(m.Program, m.text) }

func (m *model) legacy() (*programInfo, error) {
	if m.graph == "." || !m.isLegacy() {
		return nil, nil
	}
	saved, err := core.Untranslated(m.sideFiles, m.graph)
	if err != nil {
		return nil, err
	}
	numberLines(saved.Body, 1)
	return describe(saved, ""), nil
}

// numberLines gives ops their lines in the printed program, for a block that opens at a line. It returns the last.
func numberLines(block *ir.Block, line int) int {
	if len(block.Args()) > 0 {
		line++
	}
	for o := range block.Ops() {
		line++
		o.Line = line
		for _, region := range o.Regions() {
			line = numberLines(region.Block(), line)
		}
	}
	return line + 1
}

func describe(program *ir.Program, text string) *programInfo {
	if text == "" {
		text = program.String()
	}
	d := describer{labels: program.Labels()}
	return &programInfo{text, d.ops(program.Body)}
}

type describer struct {
	labels map[*ir.Value]string
	nextID int
}

func (d *describer) ops(block *ir.Block) []opInfo {
	var all []opInfo
	for o := range block.Ops() {
		all = append(all, d.op(o))
	}
	return all
}

func (d *describer) op(o *ir.Op) opInfo {
	info := opInfo{ID: d.nextID, Name: o.Name, Line: o.Line, Results: d.values(o.Results()), Attrs: map[string]string{}}
	d.nextID++
	info.Parameter, _ = o.ParameterName()
	for _, operand := range o.Operands() {
		var label *string
		if operand != nil {
			label = new(d.labels[operand])
		}
		info.Operands = append(info.Operands, label)
	}
	for name, attr := range o.Attrs {
		info.Attrs[name] = ir.AttrText(attr)
	}
	for _, region := range o.Regions() {
		info.Regions = append(info.Regions, regionInfo{d.values(region.Block().Args()), d.ops(region.Block())})
	}
	return info
}

func (d *describer) values(values []*ir.Value) []valueInfo {
	all := make([]valueInfo, len(values))
	for i, v := range values {
		all[i] = valueInfo{Label: d.labels[v], Name: v.Name, Type: v.Type.String()}
		if v.Type.Kind == ir.Tensor {
			all[i].DType, all[i].Shape = v.Type.DType, append([]int{}, v.Type.Shape...)
		}
		if known := v.Type.Const; known != nil && known.Len() <= maxConstant {
			all[i].Constant = elementsText(known)
		}
	}
	return all
}

// elementsText writes a 0-D tensor as a number, and any other as a flat list.
func elementsText(t *tensor.Tensor) string {
	var text string
	switch t.DType() {
	case tensor.Float16, tensor.BFloat16, tensor.Float32:
		text = list(tensor.Values[float32](t))
	case tensor.Float64:
		text = list(tensor.Values[float64](t))
	case tensor.Complex64, tensor.Complex128:
		text = list(tensor.Values[complex128](t))
	case tensor.Bool:
		text = list(tensor.Values[bool](t))
	default:
		text = list(t.Ints())
	}
	if len(t.Shape()) == 0 {
		return text
	}
	return "[" + text + "]"
}

func list[T any](elements []T) string {
	words := make([]string, len(elements))
	for i, element := range elements {
		words[i] = fmt.Sprint(element)
	}
	return strings.Join(words, ", ")
}

type signatureInfo struct {
	Name, Text               string
	Operands, Attrs, Results []string
	InPlace, Random          bool
	Legacy                   []string
}

func registry() ([]signatureInfo, error) {
	known, err := core.Registry().With(customDefs...)
	if err != nil {
		return nil, err
	}
	var all []signatureInfo
	for _, schema := range known.All() {
		all = append(all, signatureOf(schema))
	}
	return all, nil
}

func signatureOf(schema *op.Schema) signatureInfo {
	info := signatureInfo{Name: schema.Name, Text: schema.String(), Legacy: schema.LegacyTypes()}
	info.InPlace = len(schema.InPlace) > 0 && !strings.HasSuffix(schema.Name, "_")
	info.Random = schema.Traits.Has(op.Random)
	for _, param := range schema.Params {
		if param.Operand >= 0 {
			info.Operands = append(info.Operands, param.Name)
		} else {
			info.Attrs = append(info.Attrs, param.Name)
		}
	}
	for _, result := range schema.Results {
		info.Results = append(info.Results, result.Name)
	}
	return info
}
