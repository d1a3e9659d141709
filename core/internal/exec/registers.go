package exec

import (
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
)

// value is what a register holds.
type value struct {
	op.Datum
	// from is the port by which the value left a plan, if a plan made it. Its type may know some of the contents.
	from *port
}

// set gives a register a value, or none.
func (r *run) set(reg register, v value) {
	r.eachCounted(reg, v.Datum, r.retain)
	r.eachCounted(reg, r.values[reg].Datum, r.release)
	r.values[reg] = v
}

func (r *run) unset(registers []register) {
	for _, reg := range registers {
		r.set(reg, value{})
	}
}

// eachCounted visits the memory to which a register's value counts as a reference. An array's tensors are in no
// slab, so that handing it on does not take longer as it grows.
func (r *run) eachCounted(reg register, d op.Datum, visit func([]byte)) {
	if r.kinds[reg] != ir.TensorArray && len(r.live) > 0 {
		eachMemory(d, visit)
	}
}

func (r *run) read(reg register) op.Datum {
	if w, isWeight := r.releasable[reg]; isWeight {
		return op.Datum{Tensor: w.Pin()}
	}
	if t, isConstant := r.constants[reg]; isConstant {
		return op.DatumOf(t)
	}
	return r.values[reg].Datum
}

func (e *Executable) isConstant(reg register) bool {
	_, is := e.constants[reg]
	return is
}

// typeOf returns what a plan may rely on of a value, which is what the plan's key holds of it.
func (r *run) typeOf(reg register) ir.Type {
	if t, isConstant := r.constants[reg]; isConstant {
		return t
	}
	if from := r.values[reg].from; from != nil {
		return from.typ
	}
	return withoutContents(r.values[reg].Type(r.kinds[reg]))
}

func withoutContents(t ir.Type) ir.Type {
	t.Const, t.Items = nil, mapped(t.Items, withoutContents)
	return t
}
