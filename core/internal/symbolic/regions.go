package symbolic

import (
	"slices"

	"github.com/pir/pir/core/internal/symbolic/dim"
	"github.com/pir/pir/core/ir"
)

// visitRegion returns the values that a region yields. An argument that args lacks is unknown.
func (a *Analysis) visitRegion(region *ir.Region, args []Value) []Value {
	block := region.Block()
	for i, v := range block.Args() {
		var found Value
		if i < len(args) {
			found = args[i]
			found.contents, _ = found.Contents()
		}
		a.values[v] = a.settle(found, unsized(v.Type), region.Op())
	}
	a.visitBlock(block)
	yielded := make([]Value, len(block.Yielded()))
	for i, v := range block.Yielded() {
		yielded[i] = a.values[v]
	}
	return yielded
}

// sometimes visits ops that run only if a condition holds, and so need nothing otherwise.
// It returns all that they need when they run.
func (a *Analysis) sometimes(condition dim.Expr, visit func()) dim.Expr {
	first, assumed := len(a.needs), a.assumed
	visit()
	inner, skipped := slices.Clone(a.needs[first:]), dim.Not(condition)
	a.needs = a.needs[:first]
	var all []dim.Expr
	for _, n := range inner {
		if a.require(dim.Or(n.condition, skipped), n.op); a.ofInputs(n.condition) {
			all = append(all, n.condition)
		}
	}
	if condition.Is(0) {
		a.assumed = assumed
	}
	return dim.And(all...)
}

// Inline is the rule of an op that gives what its one region yields.
func Inline(o *Op) { o.setYielded(o.analysis.visitRegion(o.Op.Regions()[0], nil)) }

// Branch is the rule of an op that runs its first region if its operand holds, and otherwise its second.
func Branch(o *Op) {
	a, condition := o.analysis, o.Number(o.First()).Truth()
	var yielded [2][]Value
	var needs [2]dim.Expr
	for i, taken := range []dim.Expr{condition, dim.Not(condition)} {
		needs[i] = a.sometimes(taken, func() { yielded[i] = a.visitRegion(o.Op.Regions()[i], nil) })
	}
	if !a.ofInputs(condition) {
		o.Require(dim.Or(needs[:]...))
	}
	o.setYielded(zip(yielded[0], yielded[1], func(x, y Value) Value { return Either(condition, x, y) }))
}

// setYielded sets the results, whose ranks may differ from those in the program if only one path can be taken.
func (o *Op) setYielded(values []Value) {
	for i, v := range values[:min(len(values), len(o.results))] {
		o.results[i] = v
		if v.Type.Kind == ir.Tensor && len(v.Dims) == v.Type.Rank() {
			o.types[i] = v.Type
		}
	}
}

// These limits keep the time linear in the program: past them, every size of a loop value is a new symbol.
const (
	maxWidenings    = 5 // passes through one body
	maxWidenedDepth = 2 // loops around it
)

// Loop is the rule of while. It goes through the body until it knows which sizes no iteration changes; the others are new symbols.
func Loop(o *Op) {
	a, entered, first := o.analysis, o.Number(o.First()).Truth(), o.operands[1:]
	a.loops++
	defer func() { a.loops-- }()
	before, invariant := a.findings, first
	var yielded []Value
	for pass := 1; ; pass++ {
		givesUp := pass == maxWidenings || a.loops > maxWidenedDepth
		if givesUp {
			invariant = make([]Value, len(first))
		}
		a.findings = before
		a.sometimes(entered, func() { yielded = a.visitRegion(o.Op.Regions()[0], invariant)[1:] })
		next := zip(invariant, yielded, func(x, y Value) Value { return a.since(before, Either(dim.Expr{}, x, y)) })
		if givesUp || slices.EqualFunc(invariant, next, knowsAsMuch) {
			break
		}
		invariant = next
	}
	for i, v := range invariant[:min(len(invariant), len(o.results))] {
		if o.results[i] = v; entered.Is(1) {
			o.results[i] = a.since(before, yielded[i])
		}
	}
}

// since forgets what depends on the symbols that were made after a point, since each iteration has its own.
func (a *Analysis) since(point findings, v Value) Value {
	isNew := func(name string) bool { return !a.reserved[name] && ordinal(name) > len(point.symbols) }
	forget := func(e dim.Expr) dim.Expr {
		if slices.ContainsFunc(e.Symbols(), isNew) {
			return dim.Expr{}
		}
		return e
	}
	v.Dims = zip(v.Dims, v.Dims, func(e, _ dim.Expr) dim.Expr { return forget(e) })
	v.Items = zip(v.Items, v.Items, func(item, _ Value) Value { return a.since(point, item) })
	v.contents = zip(v.contents, v.contents, func(n, _ Number) Number { return Number{forget(n.numerator), n.denominator} })
	return v
}

// knowsAsMuch reports whether a value has lost nothing in being widened.
func knowsAsMuch(v, widened Value) bool {
	return v.blank == widened.blank && v.facts() == widened.facts()
}

// facts counts the dimensions and elements that are known.
func (v Value) facts() (count int) {
	contents, _ := v.Contents()
	for _, n := range slices.Concat(contents, Wholes(v.Dims...)) {
		if n.known() {
			count++
		}
	}
	for _, item := range v.Items {
		count += item.facts()
	}
	return count
}
