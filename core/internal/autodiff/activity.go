package autodiff

import (
	"slices"

	"github.com/pir/pir/core/internal/ops/control"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// activity says which values vary with the sources. Only they get gradients.
type activity struct {
	registry *op.Registry
	active   map[*ir.Value]bool
}

// Continuous reports whether values of a type can have a gradient.
func Continuous(t ir.Type) bool {
	return (tensor.Floats | tensor.Complexes).Has(t.DType) || slices.ContainsFunc(t.Items, Continuous)
}

// mark finds the active results of ops, and the active values in their regions.
func (a activity) mark(ops []*ir.Op) {
	for _, o := range ops {
		switch o.Name {
		case control.IfOp:
			for _, region := range o.Regions() {
				a.mark(slices.Collect(region.Block().Ops()))
				a.pass(region.Block().Yielded(), o.Results())
			}
		case control.WhileOp:
			body := o.Regions()[0].Block()
			a.pass(o.Operands()[1:], body.Args())
			for grew := true; grew; grew = a.pass(body.Yielded()[1:], body.Args()) {
				a.mark(slices.Collect(body.Ops()))
			}
			a.pass(body.Args(), o.Results())
		default:
			if slices.ContainsFunc(a.inputs(o), a.varies) {
				for _, result := range o.Results() {
					a.activate(result)
				}
			}
		}
	}
}

func (a activity) varies(v *ir.Value) bool { return a.active[v] }

// activate reports whether v has become active.
func (a activity) activate(v *ir.Value) bool {
	if a.active[v] || !Continuous(v.Type) || isStopped(v) {
		return false
	}
	a.active[v] = true
	return true
}

// pass hands activity from each value to its counterpart, and reports whether that changed anything.
func (a activity) pass(from, to []*ir.Value) (grew bool) {
	for i, v := range to {
		grew = a.active[from[i]] && a.activate(v) || grew
	}
	return grew
}

// inputs returns the values through which gradients leave an op. As in Paddle, a Scalar or an IntArray gets none.
func (a activity) inputs(o *ir.Op) []*ir.Value {
	inputs := slices.Concat(o.Operands(), captured(o))
	if schema := a.registry.Lookup(o.Name); schema != nil {
		for _, p := range schema.Params {
			if p.Role == op.Mutable && p.Operand < len(o.Operands()) {
				inputs[p.Operand] = nil
			}
		}
	}
	return inputs
}

// captured returns the values from outside that the regions of an op read, each once.
func captured(o *ir.Op) []*ir.Value {
	if len(o.Regions()) == 0 {
		return nil
	}
	var outer []*ir.Value
	seen, inside := map[*ir.Value]bool{nil: true}, map[*ir.Block]bool{}
	for _, region := range o.Regions() {
		for inner := range region.Block().Walk() {
			inside[inner.Block()] = true
			for _, v := range inner.Operands() {
				if !seen[v] && !inside[v.Block()] {
					seen[v], outer = true, append(outer, v)
				}
			}
		}
	}
	return outer
}
