package passes

import (
	"maps"

	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/rewrite"
	"github.com/pir/pir/core/tensor"
)

// DeadCode removes the pure ops whose results nothing reads, and the weights that no op names.
var DeadCode = rewrite.Pass{Name: "dce", KeepsTypes: true, Run: func(c *rewrite.Context) error {
	if err := sweep(c, c.Program.Body); err != nil {
		return err
	}
	named := map[string]bool{}
	for o := range c.Program.Body.Walk() {
		if name, ok := o.ParameterName(); ok {
			named[name] = true
		}
	}
	maps.DeleteFunc(c.Program.Params, func(name string, _ *tensor.Tensor) bool { return !named[name] })
	return nil
}}

// sweep goes backwards, so that one visit removes a whole chain.
func sweep(c *rewrite.Context, b *ir.Block) error {
	for o := b.Last(); o != nil; {
		previous := o.Prev()
		if !o.Used() && c.Pure(o) {
			if err := o.Erase(); err != nil {
				return err
			}
		}
		for _, region := range o.Regions() {
			if err := sweep(c, region.Block()); err != nil {
				return err
			}
		}
		o = previous
	}
	return nil
}
