package rewrite

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pir/pir/core/internal/abort"
	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/symbolic/dim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/rewrite/internal/formula"
	"github.com/pir/pir/core/tensor"
)

// matcher tries one rule at one op.
type matcher struct {
	*textRule
	r *Rewriter
	// values maps the rule's values to the program's.
	values    ir.Mapping
	variables map[string]any
	// tries counts the orders of commutative ops' operands that were tried.
	tries int
	// miss says why the attempt that came furthest failed.
	miss     string
	missedAt int
}

// A goal is an op of the rule, and the op of the program that it must match.
type goal struct{ want, got *ir.Op }

// maxTries bounds the backtracking at one op.
const maxTries = 1 << 12

// matches tells the trace why the rule does not fit an op that has its root's name.
func (m *matcher) matches(root *ir.Op) bool {
	if m.solve([]goal{{m.Match.Last(), root}}) {
		return true
	}
	m.r.Note("%s", m.miss)
	return false
}

func (m *matcher) missed(line int, format string, args ...any) bool {
	if m.r.Trace != nil && len(m.values) >= m.missedAt {
		m.miss, m.missedAt = fmt.Sprintf("line %d: ", line)+fmt.Sprintf(format, args...), len(m.values)
	}
	return false
}

// solve matches the last goal, then those that its operands set and the others, and at last tests the conditions.
func (m *matcher) solve(goals []goal) bool {
	if len(goals) == 0 {
		return !slices.ContainsFunc(m.Conditions, func(f ir.Formula) bool {
			var holds bool
			m.at(f.Line, func() { holds = formula.Holds(m.formulas[f].Eval(m)) })
			return !holds && !m.missed(f.Line, "%s is not proved", strings.TrimSpace(f.Text))
		})
	}
	g, rest := goals[len(goals)-1], slices.Clip(goals[:len(goals)-1])
	if g.got.Name != g.want.Name || len(g.got.Results()) < len(g.want.Results()) {
		return m.missed(g.want.Line, "the op is %s, want %s", g.got.Name, g.want.Name)
	}
	schema, operands := m.r.Registry.Lookup(g.got.Name), g.got.Operands()
	if declare.Of(schema).Commutative {
		if m.tries++; m.tries > maxTries {
			m.fail(g.want.Line, "it has too many ways to match: %d orders of operands were tried", maxTries)
		}
		values, variables := maps.Clone(m.values), maps.Clone(m.variables)
		if more, ok := m.matchOp(g, schema, operands, rest); ok && m.solve(more) {
			return true
		}
		m.values, m.variables, operands = values, variables, []*ir.Value{operands[1], operands[0]}
	}
	more, ok := m.matchOp(g, schema, operands, rest)
	return ok && m.solve(more)
}

// matchOp compares an op's arguments, and adds a goal for each op of the rule that gives one of them.
func (m *matcher) matchOp(g goal, schema *op.Schema, operands []*ir.Value, goals []goal) ([]goal, bool) {
	m.bindResults(g)
	operand := func(i int) *ir.Value {
		if i < 0 || i >= len(operands) {
			return nil
		}
		return operands[i]
	}
	for _, p := range schema.Params {
		end := p.Operand + 1
		if p.Role == op.Variadic {
			end = max(len(operands), len(g.want.Operands()))
		}
		for i := p.Operand; i < end; i++ {
			want, got := g.want.Operand(i), operand(i)
			var ok bool
			switch written := cmp.Or(literalOf(want), g.want.Attrs[p.Name]); {
			case want != nil && literalOf(want) == nil:
				goals, ok = m.matchValue(g.want.Line, want, got, goals)
			case written == nil && p.Role != op.Attribute && p.Role != op.Mutable:
				ok = got == nil || m.missed(g.want.Line, "the op also has the operand %s", p.Name)
			case written == nil && (p.Default == nil || p.Type == "Place"):
				ok = true
			default:
				ok = m.matchArgument(g, p, cmp.Or(written, p.Default), got)
			}
			if !ok {
				return nil, false
			}
		}
	}
	return goals, true
}

func (m *matcher) bindResults(g goal) {
	for i, v := range g.want.Results() {
		m.values[v] = g.got.Result(i)
	}
}

func (m *matcher) matchValue(line int, want, got *ir.Value, goals []goal) ([]goal, bool) {
	bound, isBound := m.values[want]
	switch source := want.Op(); {
	case isBound:
		return goals, bound == got || m.missed(line, "%%%s is another value here", want.Name)
	case source == nil:
		m.values[want] = got
		return goals, true
	case got.Op() == nil || got.Index() != want.Index():
		return nil, m.missed(line, "%%%s does not come from %s", want.Name, source.Name)
	default:
		m.bindResults(goal{source, got.Op()})
		return append(goals, goal{source, got.Op()}), true
	}
}

// matchArgument compares what a rule writes with an attribute, or with the contents of an operand.
func (m *matcher) matchArgument(g goal, p op.Param, want ir.Attr, operand *ir.Value) bool {
	got := formula.FromAttr(cmp.Or(g.got.Attrs[p.Name], p.Default))
	if operand != nil {
		got = subject{m.r, operand}.Contents()
	}
	if _, isList := got.([]any); p.Type == "IntArray" && !isList {
		got = []any{got}
	}
	return m.matchAttr(want, got) || m.missed(g.want.Line, "%s is %s, want %s", p.Name, formula.Text(got), m.wanted(want))
}

func (m *matcher) matchAttr(want ir.Attr, got any) bool {
	switch w := want.(type) {
	case ir.Formula:
		name, binds := variable(w)
		if _, bound := m.variables[name]; binds && !bound {
			_, known := formula.ToAttr(got)
			if name != wildcard {
				m.variables[name] = got
			}
			return known || name == wildcard
		}
	case ir.Array:
		if list, ok := got.([]any); ok {
			return slices.EqualFunc(w, list, m.matchAttr)
		}
		return len(w) == 1 && m.matchAttr(w[0], got)
	}
	return formula.Equal(m.eval(want), got).Is(1)
}

func (m *matcher) wanted(attr ir.Attr) string {
	if len(appendFormulas(nil, attr)) > 0 {
		return "a constant that fits"
	}
	return formula.Text(formula.FromAttr(attr))
}

// eval computes the formulas in an attribute.
func (m *matcher) eval(attr ir.Attr) (value any) {
	switch a := attr.(type) {
	case ir.Formula:
		if name, ok := variable(a); ok {
			return m.variables[name]
		}
		m.at(a.Line, func() { value = m.formulas[a].Eval(m) })
		return value
	case ir.Array:
		return formula.List(a, m.eval)
	}
	return formula.FromAttr(attr)
}

// at gives a line to whatever aborts a call.
func (m *matcher) at(line int, call func()) {
	if err := abort.Guard(func() error { call(); return nil }); err != nil {
		m.fail(line, "%w", err)
	}
}

// Variable implements [formula.Scope].
func (m *matcher) Variable(name string) any { return m.variables[name] }

// Tensor implements [formula.Scope].
func (m *matcher) Tensor(label string) formula.Tensor {
	return subject{m.r, cmp.Or(m.values[m.labels[label]], &ir.Value{})}
}

// subject is a value of the program, as formulas see it.
type subject struct {
	r *Rewriter
	v *ir.Value
}

func (s subject) Dims() []dim.Expr    { return s.r.dims(s.v) }
func (s subject) DType() tensor.DType { return s.v.Type.DType }
func (s subject) Uses() int           { return s.v.NumUses() }

// Constant does not count what infer-meta knows from a feed's declared sizes, since a session takes others too.
func (s subject) Constant() bool { return isConstant(s.v, 4) }

func isConstant(v *ir.Value, depth int) bool {
	known := v.Type.Const != nil || v.Type.Kind == ir.Vector
	return known && v.Op() != nil && !slices.ContainsFunc(v.Op().Operands(), func(operand *ir.Value) bool {
		return operand != nil && (depth == 0 || !isConstant(operand, depth-1))
	})
}

// maxContents bounds the constants that a rule can look into.
const maxContents = 1 << 12

func (s subject) Contents() any {
	if !s.Constant() {
		return formula.Unknown
	}
	list := []any{}
	for _, t := range s.v.Type.Tensors() {
		switch {
		case t.Const == nil || t.Const.Len() > maxContents || tensor.Complexes.Has(t.DType):
			return formula.Unknown
		case tensor.Floats.Has(t.DType):
			list = append(list, formula.List(tensor.Values[float64](t.Const), func(x float64) any { return x })...)
		default:
			list = append(list, formula.List(t.Const.Ints(), formula.Int)...)
		}
	}
	if len(list) == 1 {
		return list[0]
	}
	return list
}
