package passes

import (
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/ops/control"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/rewrite"
)

// hoist moves loop-invariant arithmetic out of while loops.
var hoist = rewrite.Pass{Name: "hoist", KeepsTypes: true, Run: func(c *rewrite.Context) error {
	ops := slices.Collect(c.Program.Body.Walk())
	for _, loop := range slices.Backward(ops) { // inner loops first, so that an op can leave several
		if loop.Name != control.WhileOp {
			continue
		}
		body := loop.Regions()[0].Block()
		for o := range body.Ops() {
			varies := slices.ContainsFunc(o.Operands(), func(v *ir.Value) bool { return v != nil && v.Block() == body })
			if !varies && speculatable(c, o) {
				loop.Block().Insert(o, loop)
			}
		}
	}
	return nil
}}

// speculatable admits the ops that no contents of their operands can make fail, since a loop may run for no iteration at all.
func speculatable(c *rewrite.Context, o *ir.Op) bool {
	if len(o.Regions()) > 0 || !repeatable(c, o) {
		return false
	}
	t := o.Result(0).Type
	in := c.Registry.Args(o)
	_, isFormula := formulaOf(in)
	return t.Const != nil || isFormula || declare.Of(in.Schema).Speculatable
}
