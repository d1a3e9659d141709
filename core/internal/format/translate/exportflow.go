package translate

import (
	"slices"

	"github.com/pir/pir/core/internal/declare/legacy"
	"github.com/pir/pir/core/internal/format/programdesc"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

// subBlock is the attribute that names an op's body.
const subBlock = "sub_block"

var trueAttr = programdesc.Attr{Type: programdesc.Boolean, Value: ir.Bool(true)}

// exportBranch writes an if as Paddle does, which is what other readers expect: a conditional_block for each
// branch, and a select_input for each result.
func (e *exporter) exportBranch(o *ir.Op) {
	condType := o.Operand(0).Type
	cond, negated := e.namesOf(o.Operand(0)), e.temporary(condType)
	ifTrue := e.exportArm(cond, o.Regions()[0].Block())
	e.emit("logical_not", programdesc.Slots{"X": cond}, programdesc.Slots{"Out": negated})
	ifFalse := e.exportArm(negated, o.Regions()[1].Block())

	mask := e.temporary(ir.TensorOf(tensor.Int32, condType.Shape...))
	cast := e.emit("cast", programdesc.Slots{"X": cond}, programdesc.Slots{"Out": mask})
	cast.Attrs["in_dtype"] = intAttr(legacy.DTypeCode(condType.DType))
	cast.Attrs["out_dtype"] = intAttr(legacy.DTypeCode(tensor.Int32))
	for i, result := range e.namesOf(o.Results()...) {
		e.emit("select_input", programdesc.Slots{"Mask": mask, "X": {ifFalse[i], ifTrue[i]}}, programdesc.Slots{"Out": {result}})
	}
}

// exportArm returns the variables that hold what the branch yields.
func (e *exporter) exportArm(cond []string, body *ir.Block) []string {
	var results []string
	for _, v := range body.Yielded() {
		results = append(results, e.temporary(v.Type)...)
	}
	arm := e.emit("conditional_block", programdesc.Slots{"Cond": cond}, programdesc.Slots{"Out": results, "Scope": e.scopes()})
	arm.Attrs["is_scalar_condition"] = trueAttr
	e.inBody(arm, func() {
		e.exportBlock(body)
		e.assign(results, e.namesOf(body.Yielded()...))
	})
	return results
}

// exportLoop keeps the condition and each loop value in one variable, which the body overwrites as its last step.
func (e *exporter) exportLoop(o *ir.Op) {
	body := o.Regions()[0].Block()
	cond := e.assign(e.temporary(o.Operand(0).Type), e.namesOf(o.Operand(0)))
	for i, result := range o.Results() {
		e.variables[body.Args()[i]] = e.startWith(result, o.Operand(i+1), o)
	}
	state := slices.Concat(cond, e.namesOf(o.Results()...))
	loop := e.emit("while", programdesc.Slots{"Condition": cond}, programdesc.Slots{"Out": state, "StepScopes": e.scopes()})
	loop.Attrs["is_test"] = trueAttr
	e.inBody(loop, func() {
		e.exportBlock(body)
		e.assign(state, e.nextState(state, body.Yielded()))
	})
}

// nextState returns the variables of the yielded values. Where one loop value takes another's place, it is a copy,
// since the other may be overwritten first.
func (e *exporter) nextState(state []string, yielded []*ir.Value) []string {
	isState := map[string]bool{}
	for _, name := range state {
		isState[name] = true
	}
	var next []string
	for _, v := range yielded {
		names := e.namesOf(v)
		moves := !slices.Equal(names, state[len(next):][:len(names)])
		if moves && slices.ContainsFunc(names, func(name string) bool { return isState[name] }) {
			names = e.assign(e.temporary(v.Type), names)
		}
		next = append(next, names...)
	}
	return next
}

// startWith gives result a variable that holds initial, for an op that changes it. An array that nothing else
// will read hands over its own variable, or else appending in a loop would take quadratic time.
func (e *exporter) startWith(result, initial *ir.Value, changer *ir.Op) []string {
	if initial.Type.Kind == ir.TensorArray && initial.Block() == changer.Block() && e.pendingUses(initial) == 1 {
		e.variables[result] = e.namesOf(initial)
	}
	return e.assign(e.namesOf(result), e.namesOf(initial))
}

func (e *exporter) pendingUses(v *ir.Value) int {
	return len(slices.DeleteFunc(v.Uses(), func(use ir.Use) bool { return e.written[use.Op] }))
}

// inBody calls fill with a new block, which is the body of an op, as the one being filled.
func (e *exporter) inBody(o *programdesc.Op, fill func()) {
	parent := e.index
	e.index = len(e.desc.Blocks)
	e.desc.Blocks = append(e.desc.Blocks, &programdesc.Block{Parent: parent})
	e.bodies[o] = e.block()
	o.Attrs[subBlock] = programdesc.Attr{Type: programdesc.BlockIndex, Value: ir.Int32(e.index)}
	fill()
	e.index = parent
}

func (e *exporter) temporary(t ir.Type) []string { return e.declare(e.fresh(""), t) }

func (e *exporter) scopes() []string {
	return e.declareAs(e.fresh("scopes"), programdesc.VarType{Kind: programdesc.StepScopes})
}
