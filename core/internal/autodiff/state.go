package autodiff

import (
	"maps"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/ops/nn"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
)

// Trains reports whether a program has an optimizer's op.
func Trains(p *ir.Program, registry *op.Registry) bool {
	for o := range p.Body.Walk() {
		if schema := registry.Lookup(o.Name); schema != nil && declare.Of(schema).Trains {
			return true
		}
	}
	return false
}

// Overwritten returns the sorted names of the parameters that a program changes in place.
// It must not have been functionalized.
func Overwritten(p *ir.Program, registry *op.Registry) []string {
	names := map[string]bool{}
	for o := range p.Body.Walk() {
		in := registry.Args(o)
		if in == nil || in.Schema.Param("trainable_statistics") != nil && nn.UsesRunningStatistics(in) {
			continue
		}
		for i := range o.Results() {
			written := []*ir.Value{in.Schema.Overwrites(o, i)}
			if source := written[0].Op(); source != nil && source.Name == ir.CombineOp {
				written = source.Operands()
			}
			for _, v := range written {
				if v.Op() == nil {
					continue
				}
				if name, ok := v.Op().ParameterName(); ok {
					names[name] = true
				}
			}
		}
	}
	return slices.Sorted(maps.Keys(names))
}
