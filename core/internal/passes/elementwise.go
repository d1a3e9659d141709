package passes

import (
	"slices"

	"github.com/pir/pir/core/internal/ops/fused"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/rewrite"
	"github.com/pir/pir/internal/driver"
)

// fuseElementwise joins chains of element-wise ops, so that each makes one pass through memory.
var fuseElementwise = rewrite.Greedy("fuse-elementwise", rewrite.Rule{Name: "chain", Apply: joinFormulas})

// maxFormula bounds the instructions of a chain, so that its terms stay in the first-level cache.
const maxFormula = 32

func joinFormulas(r *rewrite.Rewriter, in *op.Args) []*ir.Value {
	outer, ok := formulaOf(in)
	if !ok {
		return nil
	}
	for _, x := range outer.inputs {
		source := x.Op()
		if source == nil || source.Block() != in.Op.Block() {
			continue
		}
		inner, ok := formulaOf(r.Registry.Args(source))
		// A smaller operand would be computed again for each element that it is broadcast to.
		if ok && x.NumUses() == outer.reads(x) && len(inner.expr)+len(outer.expr) <= maxFormula && r.LikelySameShape(x, in.Op.Result(0)) {
			var joined formula
			joined.inline(outer, map[*ir.Value]driver.Term{x: joined.inline(inner, nil)})
			return by(r.Value(fused.MapOp, joined.inputs, fused.Encode(joined.expr)))
		}
	}
	return nil
}

// inline appends another formula, some of whose inputs are terms of this one, and returns its result.
func (f *formula) inline(other formula, computed map[*ir.Value]driver.Term) driver.Term {
	terms := make([]driver.Term, len(other.expr))
	for i, instruction := range other.expr {
		if instruction.Opcode != driver.Input {
			instruction.A, instruction.B, instruction.C = terms[instruction.A], terms[instruction.B], terms[instruction.C]
			f.expr = append(f.expr, instruction)
			terms[i] = driver.Term(len(f.expr) - 1)
			continue
		}
		var isComputed bool
		if terms[i], isComputed = computed[other.inputs[instruction.Index]]; !isComputed {
			terms[i] = f.termFor(other.inputs[instruction.Index])
		}
	}
	return terms[len(terms)-1]
}

// termFor returns the term for an input, which it adds if it is new.
func (f *formula) termFor(input *ir.Value) driver.Term {
	if index := slices.Index(f.inputs, input); index >= 0 {
		return driver.Term(slices.Index(f.expr, driver.Instruction{Opcode: driver.Input, Index: index}))
	}
	f.inputs = append(f.inputs, input)
	return f.expr.Input(len(f.inputs) - 1)
}

// reads counts the inputs that are v.
func (f formula) reads(v *ir.Value) (count int) {
	for _, input := range f.inputs {
		if input == v {
			count++
		}
	}
	return count
}
