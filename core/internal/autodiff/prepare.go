package autodiff

import (
	"slices"

	"github.com/pir/pir/core/internal/ops/control"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
)

const stopAttr = "stop_gradient"

// stopFlag returns a value's stop_gradient, or nil if it has none. That of a loop's argument is on its result.
func stopFlag(v *ir.Value) ir.Attr {
	o := v.Op()
	if o == nil {
		o = v.Block().Parent()
	}
	if o == nil {
		return nil
	}
	if flags := ir.AsArray(o.Attrs[stopAttr]); v.Index() < len(flags) {
		return flags[v.Index()]
	}
	return nil
}

func isStopped(v *ir.Value) bool { return v.Op() != nil && stopFlag(v) == ir.Bool(true) }

// SettleStops leaves stop_gradient true only where it cuts a gradient. Paddle also sets it on all that is computed
// from stopped values alone, as from the feeds of most saved models; that must not hide a gradient that is asked for.
func SettleStops(p *ir.Program, registry *op.Registry) {
	settled := map[*ir.Op]ir.Array{}
	for o := range p.Body.Walk() {
		if o.Name == ir.ParameterOp || len(o.Results()) == 0 {
			continue
		}
		fed := slices.ContainsFunc(activity{registry: registry}.inputs(o), flows)
		for _, v := range o.Results() {
			cuts := fed && stopFlag(v) == ir.Bool(true) && !startsStopped(v)
			settled[o] = append(settled[o], ir.Bool(cuts))
		}
	}
	for o, flags := range settled {
		o.Attrs[stopAttr] = flags
	}
}

// ClearStops lets the gradient through every value that is computed.
func ClearStops(p *ir.Program) {
	for o := range p.Body.Walk() {
		if o.Name != ir.ParameterOp && len(o.Results()) > 0 {
			o.Attrs[stopAttr] = slices.Repeat(ir.Array{ir.Bool(false)}, len(o.Results()))
		}
	}
}

// flows reports whether a value is marked as one that has a gradient.
func flows(v *ir.Value) bool { return v != nil && Continuous(v.Type) && stopFlag(v) == ir.Bool(false) }

// startsStopped reports whether a result of while or if may owe its flag to one of its sources alone: Paddle copies
// that of the first value, such as the zeros from which a sum starts, whatever is added later.
func startsStopped(result *ir.Value) bool {
	switch o := result.Op(); o.Name {
	case control.WhileOp:
		return !flows(o.Operand(1 + result.Index()))
	case control.IfOp:
		return slices.ContainsFunc(o.Regions(), func(branch *ir.Region) bool { return !flows(branch.Block().Yielded()[result.Index()]) })
	}
	return false
}

// Protect makes the ops that have no plain form overwrite a copy, since the backward ops may read the original.
// The program must be functionalized.
func Protect(p *ir.Program, registry *op.Registry) error {
	b := ir.NewBuilder(registry, p.Body)
	for o := range p.Body.Walk() {
		schema := registry.Lookup(o.Name)
		for i := 0; schema != nil && i < len(o.Results()); i++ {
			original := schema.Overwrites(o, i)
			if original == nil {
				continue
			}
			o.SetOperand(schema.Param(schema.InPlace[schema.Results[i].Name]).Operand, control.Copy(b.Before(o), original))
		}
	}
	return b.Err()
}
