package rewrite

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pir/pir/core/internal/abort"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/rewrite/internal/formula"
)

// Rules are rewrite rules that were read from text. They never change, and may serve any number of models.
type Rules struct {
	lines []string
	rules []*textRule
}

// textRule is a rule that has been checked.
type textRule struct {
	ir.Rule
	*Rules
	formulas map[ir.Formula]*formula.Formula
	// labels holds the values of the ops to match.
	labels map[string]*ir.Value
}

const (
	// maxRuleOps bounds the ops that one rule matches, and those that it builds.
	maxRuleOps = 256
	// textGrowth is how many rewrites a set may make for each op of the program before it is taken to loop.
	textGrowth = 20
)

// ParseRules reads rules in the text form, which docs/passes.md describes. An error, here or in their pass, is
// an [*ir.ParseError] at the line that caused it.
func ParseRules(text string, registry *op.Registry) (*Rules, error) {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text) // or a comment would run on past a bare CR
	written, err := ir.ParseRules(text)
	if err != nil {
		return nil, err
	}
	rules, named := &Rules{lines: strings.Split(strings.TrimPrefix(text, "\ufeff"), "\n")}, map[string]bool{}
	for _, rule := range written {
		t := &textRule{Rule: rule, Rules: rules, formulas: map[ir.Formula]*formula.Formula{}, labels: map[string]*ir.Value{}}
		if named[rule.Name] {
			return nil, t.errorAt(rule.Line, 0, errors.New("an earlier rule has this name"))
		}
		if err := abort.Guard(func() error { t.check(registry); return nil }); err != nil {
			return nil, err
		}
		rules.rules, named[rule.Name] = append(rules.rules, t), true
	}
	return rules, nil
}

// Names returns the rules' names, in order.
func (r *Rules) Names() []string {
	names := make([]string, len(r.rules))
	for i, t := range r.rules {
		names[i] = t.Name
	}
	return names
}

// Pass returns the pass, called "rules", that applies them as [Greedy] does.
func (r *Rules) Pass() Pass {
	const name = "rules"
	return Pass{Name: name, Run: func(c *Context) error {
		budget := textGrowth * len(slices.Collect(c.Program.Body.Walk()))
		rules := make([]Rule, len(r.rules))
		for i, t := range r.rules {
			rules[i] = Rule{Name: t.Name, Root: t.Match.Last().Name, Apply: func(r *Rewriter, in *op.Args) []*ir.Value {
				m := &matcher{textRule: t, r: r, values: ir.Mapping{}, variables: map[string]any{}}
				if !m.matches(in.Op) {
					return nil
				}
				values := m.replace(in.Op)
				if values == nil {
					return nil
				}
				if budget--; budget < 0 {
					t.fail(t.Line, "the rules do not settle: this one still applies after %d rewrites for each op of the program", textGrowth)
				}
				return values
			}}
		}
		err := Greedy(name, rules...).Run(c)
		if placed, ok := errors.AsType[*ir.ParseError](err); ok {
			return placed
		}
		return err
	}}
}

// errorAt takes a column of 0 for the start of the line's text.
func (t *textRule) errorAt(line, column int, err error) *ir.ParseError {
	source := t.lines[line-1]
	if column == 0 {
		column = 1 + len(source) - len(strings.TrimLeft(source, " \t"))
	}
	return &ir.ParseError{Line: line, Column: column, Source: source, Err: fmt.Errorf("rule %s: %w", t.Name, err)}
}

func (t *textRule) fail(line int, format string, args ...any) {
	panic(abort.Cause{Err: t.errorAt(line, 0, fmt.Errorf(format, args...))})
}

// check refuses what is wrong with a rule whatever the program.
func (t *textRule) check(registry *op.Registry) {
	root, bound := t.Match.Last(), map[string]bool{}
	for _, v := range t.Match.Args() {
		t.labels[v.Name] = v
	}
	for _, o := range t.checkedOps(t.Match, registry) {
		if o != root && !slices.ContainsFunc(o.Results(), t.isMatched) {
			t.fail(o.Line, "the last op of the match must depend on this one")
		}
		for _, v := range o.Results() {
			t.labels[v.Name] = v
		}
		for _, f := range formulasOf(o) {
			if name, binds := variable(f); binds {
				bound[name] = true
			} else {
				t.parseFormula(f, nil, nil)
			}
		}
	}
	delete(bound, wildcard)
	for _, f := range t.Conditions {
		t.parseFormula(f, bound, t.labels)
	}
	for _, o := range t.checkedOps(t.Replace, registry) {
		if i := slices.IndexFunc(o.Operands(), func(v *ir.Value) bool { return v.Op() == root }); i >= 0 {
			t.fail(o.Line, "%%%s is what the rule replaces, so the replacement cannot read it", o.Operand(i).Name)
		}
		for _, f := range formulasOf(o) {
			t.parseFormula(f, bound, t.labels)
		}
	}
}

func (t *textRule) isMatched(v *ir.Value) bool {
	return slices.ContainsFunc(v.Uses(), func(use ir.Use) bool { return use.Op.Block() == t.Match })
}

// bookkeeping holds the attributes that a printed op may have besides those of its signature. A rule ignores them.
var bookkeeping = []string{"stop_gradient", "struct_name", "op_callstack", "op_role", "op_namescope", "persistable", "origin_id", "chunk_id", "place"}

func (t *textRule) checkedOps(block *ir.Block, registry *op.Registry) []*ir.Op {
	ops := slices.Collect(block.Ops())
	if len(ops) > maxRuleOps {
		t.fail(ops[maxRuleOps].Line, "it is past the limit of %d ops", maxRuleOps)
	}
	for _, o := range ops {
		schema := registry.Lookup(o.Name)
		switch yields := o == t.Replace.Last() && o.Name == ir.YieldOp; {
		case schema == nil:
			t.fail(o.Line, "%w %s", ir.ErrUnknownOp, o.Name)
		case len(o.Regions()) > 0:
			t.fail(o.Line, "an op in a rule cannot have regions")
		case schema.Traits.Has(op.SideEffect|op.Feed) && !yields:
			t.fail(o.Line, "%s is an input or has a side effect, and so cannot be in a rule", o.Name)
		}
		o.Name = schema.Name // rules see a program without in-place ops
		maps.DeleteFunc(o.Attrs, func(name string, _ ir.Attr) bool { return slices.Contains(bookkeeping, name) })
		for _, name := range slices.Sorted(maps.Keys(o.Attrs)) {
			if p := schema.Param(name); p == nil || p.Role != op.Attribute && p.Role != op.Mutable {
				t.fail(o.Line, "there is no attribute %s in %v", name, schema)
			}
		}
		t.checkOperands(o, schema)
	}
	return ops
}

func (t *textRule) checkOperands(o *ir.Op, schema *op.Schema) {
	count := 0
	for _, p := range schema.Params {
		switch {
		case p.Role == op.Variadic:
			return
		case p.Role == op.Attribute:
			continue
		case o.Operand(p.Operand) == nil && !p.Optional && p.Role != op.Mutable:
			t.fail(o.Line, "the operand %s of %v is missing", p.Name, schema)
		}
		count++
	}
	if len(o.Operands()) > count {
		t.fail(o.Line, "there are %d operands, but %v has %d", len(o.Operands()), schema, count)
	}
}

func (t *textRule) parseFormula(f ir.Formula, bound map[string]bool, labels map[string]*ir.Value) {
	parsed, err := formula.Parse(f.Text)
	if syntax, ok := errors.AsType[*formula.SyntaxError](err); ok {
		panic(abort.Cause{Err: t.errorAt(f.Line, f.Column+syntax.Offset, err)})
	}
	if labels == nil && len(parsed.Variables)+len(parsed.Values) > 0 {
		t.fail(f.Line, "a formula in a match can hold only numbers: bind a $name here, and test it after where")
	}
	for _, name := range parsed.Variables {
		if !bound[name] {
			t.fail(f.Line, "$%s is not bound in the match", name)
		}
	}
	for _, label := range parsed.Values {
		if labels[label] == nil {
			t.fail(f.Line, "%%%s is not a value of the match", label)
		}
	}
	t.formulas[f] = parsed
}

// wildcard is the variable that matches anything, each time anew.
const wildcard = "_"

// variable returns the name in a formula that is only $name.
func variable(f ir.Formula) (string, bool) { return strings.CutPrefix(f.Text, "$") }

// literalOf returns what an operand is written as, or nil if it is a value.
func literalOf(v *ir.Value) ir.Attr {
	if source := v.Op(); source != nil && source.Name == ir.LiteralOp {
		return source.Attrs["value"]
	}
	return nil
}

func formulasOf(o *ir.Op) []ir.Formula {
	var all ir.Array
	for _, name := range slices.Sorted(maps.Keys(o.Attrs)) {
		all = append(all, o.Attrs[name])
	}
	for _, v := range o.Operands() {
		all = append(all, literalOf(v))
	}
	return appendFormulas(nil, all)
}

func appendFormulas(formulas []ir.Formula, attr ir.Attr) []ir.Formula {
	switch a := attr.(type) {
	case ir.Formula:
		return append(formulas, a)
	case ir.Array:
		for _, item := range a {
			formulas = appendFormulas(formulas, item)
		}
	}
	return formulas
}
