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

// SettleStops leaves stop_gradient true only where it cuts a gradient. Paddle also sets it on all that is computed
// from stopped values alone, as from the feeds of most saved models; that must not hide a gradient that is asked for.
func SettleStops(p *ir.Program, registry *op.Registry) {
	flows := func(v *ir.Value) bool { return v != nil && Continuous(v.Type) && stopFlag(v) == ir.Bool(false) }
	settled := map[*ir.Op]ir.Array{}
	for o := range p.Body.Walk() {
		if o.Name == ir.ParameterOp || len(o.Results()) == 0 {
			continue
		}
		fed := slices.ContainsFunc(activity{registry: registry}.inputs(o), flows)
		for _, v := range o.Results() {
			settled[o] = append(settled[o], ir.Bool(fed && stopFlag(v) == ir.Bool(true)))
		}
	}
	for o, flags := range settled {
		o.Attrs[stopAttr] = flags
	}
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
