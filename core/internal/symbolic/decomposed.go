package symbolic

import (
	"slices"

	"github.com/pir/pir/core/internal/abort"
	"github.com/pir/pir/core/ir"
)

// byDecomposition is the rule of an op that has no kernel, and so runs as other ops: it follows their rules.
// Whatever those find is laid at this op's door, since they are not in the program.
func byDecomposition(o *Op) {
	a, block := o.analysis, new(ir.Block)
	operands, types := make([]*ir.Value, len(o.operands)), make([]ir.Type, len(o.operands))
	for i, v := range o.Op.Operands() {
		if v != nil {
			operands[i], types[i] = block.AddArg(o.operands[i].Type), o.operands[i].Type
			a.values[operands[i]] = o.operands[i]
		}
	}
	b := ir.NewBuilder(a.registry, block)
	results := o.Schema.Decompose(b, o.Schema.Args(ir.NewOp(o.Op.Name, operands, o.Op.Attrs, o.types...), types))
	if b.Err() != nil || results == nil {
		abort.With("it cannot be decomposed at these sizes")
	}
	before := a.findings
	a.visitBlock(block)
	for i := len(before.needs); i < len(a.needs); i++ {
		a.needs[i].op = o.Op
	}
	for i := len(before.symbols); i < len(a.symbols); i++ {
		a.symbols[i].Op = o.Op
	}
	if len(a.unruled) > len(before.unruled) {
		a.unruled = append(slices.Clip(before.unruled), o.Op)
	}
	for inner := range block.Ops() {
		if work, ok := a.work[inner]; ok {
			a.work[o.Op] = work
		}
	}
	for i, v := range results[:min(len(results), len(o.results))] {
		o.results[i] = a.values[v]
	}
}
