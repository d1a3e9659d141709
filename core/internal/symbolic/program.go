package symbolic

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/pir/pir/core/internal/symbolic/dim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
)

// Constraint is a condition on the inputs' symbols that holds whenever the program runs.
type Constraint struct {
	Condition dim.Expr
	// Sizes says the same in words, if the condition is about one symbol and follows a pattern.
	Sizes *dim.Set
	// Op is the first op that needs it, or a part of it.
	Op *ir.Op
}

// String says the constraint in words, if it has any.
func (c Constraint) String() string {
	switch {
	case !c.Condition.Known():
		return "the run agrees with the ranks that the model declares"
	case c.Condition.Is(0):
		return "no size suits " + c.Op.Name
	case c.Sizes != nil:
		return c.Condition.Symbols()[0] + " is " + c.Sizes.String()
	}
	return c.Condition.String()
}

// Analyze works out a whole program from the dimensions of its feeds, each of which is a number or a symbol.
//
// It goes through the program twice. The first time shows which symbols are equal and how small each can be,
// and with those facts the second gives simpler formulas: x - 2 in place of max(x - 2, 1).
func Analyze(program *ir.Program, registry *op.Registry, feeds map[*ir.Value][]dim.Expr, pure func(*ir.Op) bool) (*Analysis, []Constraint) {
	p := subject{program, registry, feeds, deadOps(program, pure)}
	a := p.run(func(_ string, symbol dim.Expr) dim.Expr { return symbol })
	constraints := solve(a.needsOfInputs())
	spans, equals := map[string]dim.Span{}, aliases{}
	var facts []need
	for _, c := range constraints {
		if first, second, ok := c.Condition.Aliases(); ok && equals.join(first, second) {
			facts = append(facts, need{c.Condition, c.Op})
		} else if c.Sizes != nil && !c.Sizes.Empty() {
			spans[c.Condition.Symbols()[0]] = c.Sizes.Span()
			facts = append(facts, need{c.Condition, c.Op})
		}
	}
	if len(facts) == 0 {
		return a, constraints
	}
	a = p.run(func(name string, _ dim.Expr) dim.Expr {
		name = equals.find(name)
		span := cmp.Or(spans[name], dim.AtLeast(1))
		if span.Min == span.Max {
			return dim.Of(span.Min)
		}
		return dim.Symbol(name, span)
	})
	for v, dims := range feeds {
		a.values[v] = Value{Type: a.values[v].Type, Dims: dims}
	}
	return a, solve(append(facts, a.needsOfInputs()...))
}

type subject struct {
	program  *ir.Program
	registry *op.Registry
	feeds    map[*ir.Value][]dim.Expr
	dead     map[*ir.Op]bool
}

// deadOps finds the ops that never run, since nothing that runs reads them. They need nothing.
func deadOps(program *ir.Program, pure func(*ir.Op) bool) map[*ir.Op]bool {
	dead, ops := map[*ir.Op]bool{}, slices.Collect(program.Body.Walk())
	isRead := func(v *ir.Value) bool {
		return slices.ContainsFunc(v.Uses(), func(use ir.Use) bool { return !dead[use.Op] })
	}
	for _, o := range slices.Backward(ops) {
		if !slices.ContainsFunc(o.Results(), isRead) && pure(o) {
			dead[o] = true
		}
	}
	for _, o := range ops {
		if dead[o.Block().Parent()] {
			dead[o] = true
		}
	}
	return dead
}

func (p subject) run(refine func(name string, symbol dim.Expr) dim.Expr) *Analysis {
	a := New(p.registry)
	a.dead = p.dead
	for v, dims := range p.feeds {
		dims = slices.Clone(dims)
		for i, d := range dims {
			if name, ok := d.Name(); ok {
				a.reserved[name], dims[i] = true, refine(name, d)
			}
		}
		a.values[v] = a.settle(Tensor(dims...), unsized(v.Type), v.Op())
	}
	a.visitBlock(p.program.Body)
	return a
}

// needsOfInputs leaves out the needs that only a run can check.
func (a *Analysis) needsOfInputs() []need {
	return slices.DeleteFunc(slices.Clone(a.needs), func(n need) bool { return !a.ofInputs(n.condition) })
}

// solve drops repeated needs, and merges all those about the same single symbol.
func solve(needs []need) []Constraint {
	seen, bySymbol := map[string]bool{}, map[string][]need{}
	var constraints, mixed []Constraint
	for _, n := range needs {
		text, symbols := n.condition.String(), n.condition.Symbols()
		switch {
		case seen[text]:
		case len(symbols) == 0:
			return []Constraint{{Condition: dim.False, Op: n.op}}
		case len(symbols) == 1:
			bySymbol[symbols[0]] = append(bySymbol[symbols[0]], n)
		default:
			mixed = append(mixed, Constraint{Condition: n.condition, Op: n.op})
		}
		seen[text] = true
	}
	for _, name := range slices.SortedFunc(maps.Keys(bySymbol), strings.Compare) {
		constraints = append(constraints, solveFor(name, bySymbol[name])...)
	}
	return append(constraints, withoutImplied(mixed)...)
}

// withoutImplied drops the constraints that follow from those shortly before them.
func withoutImplied(constraints []Constraint) (kept []Constraint) {
	const lookback = 16
	var conditions []dim.Expr
	for _, c := range constraints {
		if !dim.Implied(c.Condition, conditions[max(len(conditions)-lookback, 0):]) {
			kept, conditions = append(kept, c), append(conditions, c.Condition)
		}
	}
	return kept
}

func solveFor(name string, needs []need) (constraints []Constraint) {
	conditions := make([]dim.Expr, len(needs))
	for i, n := range needs {
		conditions[i] = n.condition
		constraints = append(constraints, Constraint{Condition: n.condition, Op: n.op})
	}
	sizes, ok := dim.Solve(conditions)
	switch condition := sizes.Condition(name); {
	case !ok:
		return constraints
	case condition.Is(1):
		return nil
	default:
		return []Constraint{{condition, &sizes, needs[0].op}}
	}
}

// aliases is a union-find structure of symbols.
type aliases map[string]string

func (a aliases) find(name string) string {
	parent, ok := a[name]
	if !ok {
		return name
	}
	a[name] = a.find(parent)
	return a[name]
}

// join reports whether the two were apart.
func (a aliases) join(first, second string) bool {
	if first, second = a.find(first), a.find(second); first == second {
		return false
	}
	a[second] = first
	return true
}
