package weights

import (
	"maps"
	"slices"

	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

// smallLength is the most elements of a constant that is not worth releasing.
const smallLength = 1024

// Releasable reports whether a constant could be a matrix or a filter that is worth releasing once it is packed.
// The contents of any other stay in its type, where infer-meta and constant folding can read them.
func Releasable(t *tensor.Tensor) bool {
	return t != nil && (tensor.Floats.Has(t.DType()) || t.DType() == tensor.Int8) && len(t.Shape()) > 1 && t.Len() > smallLength && t.LoD() == nil
}

// Strip removes the releasable constants from a program, and leaves their dtypes and shapes.
func Strip(program *ir.Program) {
	for o := range program.Body.Walk() {
		if name, ok := o.ParameterName(); ok && program.Params[name] != nil && len(o.Results()) == 1 {
			o.Result(0).Type = ir.ConstOf(program.Params[name])
		}
		stripValues(o.Results())
		for _, region := range o.Regions() {
			stripValues(region.Block().Args())
		}
	}
	maps.DeleteFunc(program.Params, func(_ string, t *tensor.Tensor) bool { return Releasable(t) })
}

func stripValues(values []*ir.Value) {
	for _, v := range values {
		v.Type = stripped(v.Type)
	}
}

func stripped(t ir.Type) ir.Type {
	if Releasable(t.Const) {
		t.Const = nil
	}
	t.Items = slices.Clone(t.Items)
	for i, item := range t.Items {
		t.Items[i] = stripped(item)
	}
	return t
}
