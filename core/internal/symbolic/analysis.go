// Package symbolic works out each dimension of a program as an expression of its inputs' sizes, and what its ops need of those.
//
// It runs beside infer-meta, which still checks ranks, dtypes and attributes, and gives the dimensions that are numbers.
// An op's [Rule] adds the others. Every size of an input is taken to be at least 1.
package symbolic

import (
	"slices"
	"strconv"
	"strings"

	"github.com/pir/pir/core/internal/abort"
	"github.com/pir/pir/core/internal/symbolic/dim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
)

// Rule gives the dimensions of an op's results, and states what the op needs of its operands' dimensions.
// It runs only if infer-meta has accepted the op. A dimension that it leaves unknown depends on data.
type Rule func(o *Op)

// Declaration is the [op.Extension] of an op that may have a rule.
type Declaration interface{ SymbolicRule() Rule }

// Analysis holds what has been found about a program. It changes nothing in it.
type Analysis struct {
	registry *op.Registry
	values   map[*ir.Value]Value
	// work holds, for the ops whose rules say so, what their FLOPs are proportional to.
	work map[*ir.Op]dim.Expr
	// reserved holds the names of the inputs' symbols.
	reserved map[string]bool
	dead     map[*ir.Op]bool
	findings
	// loops is the number of loops around the op at hand.
	loops int
}

// findings are lists that only grow, so that a copy marks a point to go back to.
type findings struct {
	needs   []need
	symbols []Origin
	// unruled are the ops that may need more of their operands than is known.
	unruled []*ir.Op
	// assumed is the condition under which the ranks so far are right.
	assumed dim.Expr
}

// A need is a condition that an op sets.
type need struct {
	condition dim.Expr
	op        *ir.Op
}

// Origin tells of a symbol that is not an input's: the size comes out of Op when it runs.
type Origin struct {
	Symbol string
	Op     *ir.Op
}

// New returns an analysis that has looked at nothing yet.
func New(registry *op.Registry) *Analysis {
	return &Analysis{
		registry: registry, values: map[*ir.Value]Value{}, work: map[*ir.Op]dim.Expr{}, reserved: map[string]bool{},
		findings: findings{assumed: dim.True},
	}
}

// Value returns what has been found about a value.
func (a *Analysis) Value(v *ir.Value) Value { return a.values[v] }

// Origins lists the symbols that are not those of inputs.
func (a *Analysis) Origins() []Origin { return a.symbols }

// Unruled lists the ops that met symbols and had no rule for them.
func (a *Analysis) Unruled() []*ir.Op { return a.unruled }

// Assumed returns the conditions under which each value has the rank that was found. One is unknown if only a run can tell.
func (a *Analysis) Assumed() []Constraint {
	if !a.ofInputs(a.assumed) {
		return []Constraint{{}}
	}
	var needs []need
	for _, part := range a.assumed.Conjuncts() {
		if !part.Is(1) {
			needs = append(needs, need{part, a.unruled[0]})
		}
	}
	return solve(needs)
}

// Work returns what an op's FLOPs are proportional to.
func (a *Analysis) Work(o *ir.Op) dim.Expr {
	if work, ok := a.work[o]; ok {
		return work
	}
	return dim.Product(a.values[o.Result(0)].Dims...)
}

func (a *Analysis) newSymbol(source *ir.Op) dim.Expr {
	name := "n" + strconv.Itoa(len(a.symbols)+1)
	for a.reserved[name] {
		name += "_"
	}
	a.symbols = append(a.symbols, Origin{name, source})
	return dim.Symbol(name, dim.AtLeast(0))
}

// ordinal returns the number in the name of a new symbol.
func ordinal(name string) int {
	n, _ := strconv.Atoi(strings.Trim(name, "n_"))
	return n
}

func (a *Analysis) visitBlock(block *ir.Block) {
	for o := range block.Ops() {
		if _, isInput := a.values[o.Result(0)]; !isInput || block.Parent() != nil {
			before := a.findings
			if a.visit(o); a.dead[o] {
				before.symbols = a.symbols
				a.findings = before
			}
		}
	}
}

func (a *Analysis) visit(source *ir.Op) {
	o := &Op{analysis: a, operands: make([]Value, len(source.Operands())), results: make([]Value, len(source.Results()))}
	types, asInferred := make([]ir.Type, len(o.operands)), true
	for i, v := range source.Operands() {
		if v != nil {
			o.operands[i] = a.values[v]
			types[i] = o.operands[i].Type
			asInferred = asInferred && sameType(types[i], v.Type)
		}
	}
	schema := a.registry.Lookup(source.Name)
	for _, v := range source.Results() {
		// The types in the program hold for the operands' types in the program, and a region may read anything.
		if asInferred && len(source.Regions()) == 0 && (schema != nil || !slices.ContainsFunc(o.operands, Value.symbolic)) {
			o.types = append(o.types, v.Type)
		} else {
			o.types = append(o.types, unsized(v.Type))
		}
	}
	if schema == nil {
		a.unruled = append(a.unruled, source)
		for _, region := range source.Regions() {
			a.sometimes(dim.Expr{}, func() { a.visitRegion(region, nil) })
		}
	} else if o.Args = schema.Args(source, types); asInferred || len(source.Regions()) > 0 || o.inferAgain() {
		o.apply()
	}
	for i, v := range source.Results() {
		a.values[v] = a.settle(o.results[i], o.types[i], source)
	}
}

// inferAgain reports whether the op can take its operands.
func (o *Op) inferAgain() bool {
	types, err := o.Infer(o.analysis.registry)
	if err != nil {
		o.Require(dim.False)
		return false
	}
	copy(o.types, types)
	return true
}

func (o *Op) apply() {
	var rule Rule
	if declaration, ok := o.Schema.Extension.(Declaration); ok {
		rule = declaration.SymbolicRule()
	}
	if rule == nil && o.Schema.Traits.Has(op.Elementwise) {
		rule = Elementwise(nil)
	}
	if rule == nil && len(o.Schema.Kernels) == 0 && o.Schema.Decompose != nil {
		rule = byDecomposition
	}
	applied := rule != nil && abort.Guard(func() error { rule(o); return nil }) == nil
	if !applied && slices.ContainsFunc(o.operands, Value.symbolic) {
		o.analysis.unruled = append(o.analysis.unruled, o.Op)
	}
}

func sameType(a, b ir.Type) bool {
	return a.Kind == b.Kind && a.DType == b.DType && slices.Equal(a.Shape, b.Shape) && slices.EqualFunc(a.Items, b.Items, sameType) &&
		a.Const == b.Const && slices.Equal(a.Partial, b.Partial)
}
