package symbolic

import (
	"slices"

	"github.com/pir/pir/core/internal/symbolic/dim"
	"github.com/pir/pir/core/ir"
)

// Assume states the condition under which a result has the rank that infer-meta guessed, and the type that it has otherwise.
// If one of its readers cannot take that, the condition is required.
func (o *Op) Assume(condition dim.Expr, result string, otherwise ir.Type) {
	if condition.Is(1) {
		return
	}
	if o.analysis.refused(o.Op.Result(o.Schema.ResultIndex(result)), otherwise, lookahead) {
		o.Require(condition)
		return
	}
	o.Guess(condition)
}

// Guess states a condition on which the results' ranks rest. What later ops need counts only where it holds.
func (o *Op) Guess(condition dim.Expr) {
	if !condition.Is(1) {
		o.analysis.assumed = dim.And(o.analysis.assumed, condition)
		o.analysis.unruled = append(o.analysis.unruled, o.Op)
	}
}

// lookahead is how many ops a change of rank is followed through.
const lookahead = 4

// refused reports whether the ops that read a value are certain to fail if it has the given type.
func (a *Analysis) refused(v *ir.Value, t ir.Type, depth int) bool {
	return depth > 0 && v.NumUses() <= lookahead && slices.ContainsFunc(v.Uses(), func(use ir.Use) bool {
		schema := a.registry.Lookup(use.Op.Name)
		if schema == nil || use.Op.Block() != v.Block() || len(use.Op.Regions()) > 0 || !use.Op.Used() {
			return false
		}
		types := make([]ir.Type, len(use.Op.Operands()))
		for i, operand := range use.Op.Operands() {
			switch known, seen := a.values[operand]; {
			case operand == v:
				types[i] = t
			case seen:
				types[i] = known.Type
			case operand != nil && operand.Op() != nil && len(operand.Op().Operands()) == 0:
				types[i] = operand.Type
			case operand != nil:
				return false
			}
		}
		results, err := schema.Args(use.Op, types).Infer(a.registry)
		return err != nil || a.refused(use.Op.Result(0), results[0], depth-1)
	})
}
