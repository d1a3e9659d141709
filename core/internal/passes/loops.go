package passes

import (
	"slices"

	"github.com/pir/pir/core/internal/ops/control"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/rewrite"
)

// pruneLoops stops loops from carrying values that nothing reads, or that another variable holds too.
// Paddle's exporter makes a loop variable of every Python name that the body assigns.
var pruneLoops = rewrite.Pass{Name: "prune-loops", KeepsTypes: true, Run: func(c *rewrite.Context) error {
	for _, loop := range innerLoopsFirst(c.Program) {
		if err := pruneLoop(c, loop); err != nil {
			return err
		}
	}
	return nil
}}

func innerLoopsFirst(p *ir.Program) []*ir.Op {
	loops := slices.DeleteFunc(slices.Collect(p.Body.Walk()), func(o *ir.Op) bool { return o.Name != control.WhileOp })
	slices.Reverse(loops)
	return loops
}

// loopVariable is one value that a loop carries: before it, as an iteration starts, as one ends, and after it.
type loopVariable struct{ first, arg, next, last *ir.Value }

func bodyOf(loop *ir.Op) *ir.Block { return loop.Regions()[0].Block() }

func variablesOf(loop *ir.Op) []loopVariable {
	body := bodyOf(loop)
	variables := make([]loopVariable, len(body.Args()))
	for i, arg := range body.Args() {
		variables[i] = loopVariable{loop.Operand(1 + i), arg, body.Last().Operand(1 + i), loop.Result(i)}
	}
	return variables
}

func pruneLoop(c *rewrite.Context, loop *ir.Op) error {
	variables, twins := variablesOf(loop), map[[2]*ir.Value]loopVariable{}
	for _, v := range variables {
		twin, seen := twins[[2]*ir.Value{v.first, v.next}]
		if !seen {
			twins[[2]*ir.Value{v.first, v.next}] = v
			continue
		}
		v.arg.ReplaceWith(twin.arg)
		v.last.ReplaceWith(twin.last)
	}
	kept := slices.DeleteFunc(variablesOf(loop), func(v loopVariable) bool { return unread([]*ir.Value{v.arg, v.last}) })
	if len(kept) == len(variables) || len(kept) == 0 {
		return nil
	}
	pruned := ir.NewOp(loop.Name, loop.Operands()[:1], loop.Attrs)
	pruned.Line = loop.Line
	delete(pruned.Attrs, "stop_gradient") // which has an item for each result
	loop.Block().Insert(pruned, loop)
	body, yield := pruned.AddRegion().Block(), bodyOf(loop).Last()
	for _, o := range slices.Collect(bodyOf(loop).Ops()) {
		if o != yield {
			body.Append(o)
		}
	}
	body.Append(ir.NewOp(ir.YieldOp, yield.Operands()[:1], nil))
	for _, v := range kept {
		pruned.AddOperand(v.first)
		body.Last().AddOperand(v.next)
	}
	for _, v := range kept {
		succeed(v.arg, body.AddArg(v.arg.Type))
		succeed(v.last, pruned.AddResult(v.last.Type))
	}
	if err := loop.Erase(); err != nil {
		return err
	}
	return sweep(c, body)
}

// succeed gives a new value the readers and the name of an old one.
func succeed(old, successor *ir.Value) {
	successor.Name = old.Name
	old.ReplaceWith(successor)
}
