package translate

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pir/pir/core/internal/abort"
	"github.com/pir/pir/core/internal/format/programdesc"
	"github.com/pir/pir/core/internal/ops/control"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
)

// exporter holds the state of one call of ToLegacy.
type exporter struct {
	registry *op.Registry
	desc     *programdesc.Program
	// index is that of the block being filled.
	index int
	*namer
	// variables holds the variable of each tensor and array, and those of each vector's items.
	variables map[*ir.Value][]string
	constants map[*ir.Value]bool
	written   map[*ir.Op]bool
	// literals are the ops that only compute a constant. They are dropped if attributes took their place.
	literals map[*programdesc.Op]bool
	// bodies holds the blocks that were written for ops. An unknown op's attribute sub_block may be any number.
	bodies map[*programdesc.Op]*programdesc.Block
	// refusals holds the first reason for each name of op that cannot be written.
	refusals map[string]error
	feeds    int
}

// ToLegacy translates a program into one that Paddle 2.6.2 runs with the same answers. It declares a persistable
// variable for each builtin.parameter. If some ops cannot be written, the error names them all.
func ToLegacy(program *ir.Program, registry *op.Registry) (*programdesc.Program, error) {
	program = program.Clone()
	if err := control.Functionalize(program, registry); err != nil {
		return nil, err
	}
	e := &exporter{
		registry:  registry,
		desc:      &programdesc.Program{Version: targetVersion, Blocks: []*programdesc.Block{{Parent: -1}}},
		variables: map[*ir.Value][]string{}, constants: map[*ir.Value]bool{}, written: map[*ir.Op]bool{},
		literals: map[*programdesc.Op]bool{}, refusals: map[string]error{},
		bodies: map[*programdesc.Op]*programdesc.Block{},
	}
	e.namer = newNamer(program, registry)
	e.block().Vars = []*programdesc.Var{
		{Name: feedList, Type: programdesc.VarType{Kind: programdesc.FeedList}, Persistable: true},
		{Name: fetchList, Type: programdesc.VarType{Kind: programdesc.FetchList}, Persistable: true},
	}
	e.exportBlock(program.Body)
	if len(e.refusals) > 0 {
		return nil, e.refusal()
	}
	e.tidy()
	return e.desc, nil
}

func (e *exporter) refusal() error {
	var reasons []string
	for _, name := range sortedKeys(e.refusals) {
		reasons = append(reasons, fmt.Sprintf("%s (%v)", name, e.refusals[name]))
	}
	return fmt.Errorf("these ops cannot be written for Paddle 2.6.2: %s", strings.Join(reasons, "; "))
}

func (e *exporter) block() *programdesc.Block { return e.desc.Blocks[e.index] }

func (e *exporter) exportBlock(b *ir.Block) {
	for o := range b.Ops() {
		err := abort.Guard(func() error { return e.exportOp(o, nil) })
		if err != nil && e.refusals[o.Name] == nil {
			e.refusals[o.Name] = err
		}
	}
}

// exportOp writes one op. Origins are the ops whose rewriting led to it, the nearest last.
func (e *exporter) exportOp(o *ir.Op, origins []*op.Schema) error {
	defer func() { e.written[o] = true }()
	in := e.registry.Args(o)
	if in == nil {
		return e.exportUnknown(o)
	}
	e.noteConstants(in)
	switch o.Name {
	case ir.YieldOp, "builtin.shadow_output": // any variable can be fetched by its name
	case ir.ParameterOp:
		e.exportParameter(o)
	case ir.CombineOp:
		e.variables[o.Result(0)] = e.namesOf(o.Operands()...)
	case ir.SplitOp:
		for i, item := range o.Results() {
			e.variables[item] = e.variablesOf(o.Operand(0))[i : i+1]
		}
	case ir.SliceOp:
		e.variables[o.Result(0)] = e.variablesOf(o.Operand(0))[in.Int("index"):][:1]
	case control.IfOp:
		e.exportBranch(o)
	case control.WhileOp:
		e.exportLoop(o)
	default:
		switch traits := in.Schema.Traits; {
		case traits.Has(op.Feed):
			return e.exportFeed(in)
		case traits.Has(op.Fetch):
			e.exportFetch(in)
		default:
			return e.exportDeclared(in, origins)
		}
	}
	return nil
}

// noteConstants records the results that are computed from literals alone. Inference knows the contents of more:
// of weights, which can be replaced, and of sizes, which Paddle does not hold a feed to.
func (e *exporter) noteConstants(in *op.Args) {
	varies := func(v *ir.Value) bool { return v != nil && !e.constants[v] }
	if in.Op.Name == ir.ParameterOp || slices.ContainsFunc(in.Op.Operands(), varies) {
		return
	}
	for _, result := range in.Op.Results() {
		e.constants[result] = result.Type.Const != nil || in.Op.Name == ir.CombineOp
	}
}

func (e *exporter) exportParameter(o *ir.Op) {
	name, _ := o.ParameterName()
	e.variables[o.Result(0)] = []string{name}
	if e.claim(name) {
		main := e.desc.Blocks[0]
		main.Vars = append(main.Vars, &programdesc.Var{Name: name, Type: varType(o.Result(0).Type), Persistable: true, IsParameter: true})
	}
}

func (e *exporter) exportFeed(in *op.Args) error {
	name, value := in.Str("name"), in.Op.Result(0)
	if !e.claim(name) || e.index != 0 {
		return errors.New("a feed must stand in the main block, and have a name of its own")
	}
	e.variables[value] = []string{name}
	e.block().Vars = append(e.block().Vars, &programdesc.Var{Name: name, Type: varType(value.Type)})
	col := e.feeds
	if in.Schema.Param("col") != nil {
		col = in.Int("col")
	}
	e.feeds++
	e.emit("feed", programdesc.Slots{"X": {feedList}}, programdesc.Slots{"Out": {name}}).Attrs["col"] = intAttr(col)
	return nil
}

func (e *exporter) exportFetch(in *op.Args) {
	x := in.Value("x")
	names := e.namesOf(x)
	if name := in.Str("name"); name != names[0] && e.claimFetch(name) {
		names = e.assign(e.declareAs(name, varType(x.Type)), names)
	}
	e.variables[in.Op.Result(0)] = names
	e.emit("fetch", programdesc.Slots{"X": names}, programdesc.Slots{"Out": {fetchList}}).Attrs["col"] = intAttr(in.Int("col"))
}

func intAttr(n int) programdesc.Attr {
	return programdesc.Attr{Type: programdesc.Int, Value: ir.Int32(n)}
}

func (e *exporter) emit(opType string, inputs, outputs programdesc.Slots) *programdesc.Op {
	o := &programdesc.Op{Type: opType, Inputs: inputs, Outputs: outputs, Attrs: map[string]programdesc.Attr{}}
	e.block().Ops = append(e.block().Ops, o)
	return o
}

// assign copies variables to others, and returns those.
func (e *exporter) assign(to, from []string) []string {
	for i := range to {
		if to[i] != from[i] {
			e.emit("assign", programdesc.Slots{"X": {from[i]}}, programdesc.Slots{"Out": {to[i]}})
		}
	}
	return to
}

// variablesOf returns the variables of a value. If it has none yet, they are declared in the block being filled.
func (e *exporter) variablesOf(v *ir.Value) []string {
	if _, declared := e.variables[v]; !declared && v != nil {
		e.variables[v] = e.declare(e.nameFor(v), v.Type)
	}
	return e.variables[v]
}

// namesOf returns the variables of several values, in a new list.
func (e *exporter) namesOf(values ...*ir.Value) []string {
	var names []string
	for _, v := range values {
		names = append(names, e.variablesOf(v)...)
	}
	return names
}

// declare adds a variable for a tensor or an array, or one for each item of a vector.
func (e *exporter) declare(name string, t ir.Type) []string {
	if t.Kind != ir.Vector {
		return e.declareAs(name, varType(t))
	}
	var names []string
	for i, item := range t.Items {
		names = append(names, e.declare(e.fresh(name+"."+strconv.Itoa(i)), item)...)
	}
	return names
}

func (e *exporter) declareAs(name string, t programdesc.VarType) []string {
	e.block().Vars = append(e.block().Vars, &programdesc.Var{Name: name, Type: t})
	return []string{name}
}

func varType(t ir.Type) programdesc.VarType {
	kinds := map[ir.Kind]programdesc.Kind{ir.Tensor: programdesc.Dense, ir.TensorArray: programdesc.TensorArray, ir.Absent: programdesc.Raw}
	return programdesc.VarType{Kind: kinds[t.Kind], DType: t.DType, Dims: t.Shape}
}
