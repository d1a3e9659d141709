package rewrite

import (
	"fmt"
	"slices"

	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
)

// Rule replaces an op by other values.
type Rule struct {
	Name string
	// Root is the op that the rule looks at; the dialect pd_op may be left out. If it is empty, that is every op.
	Root string
	// Apply builds the replacement in front of the op, and returns a value for each of its results; the value
	// for one that is not used may be nil or left out. It returns nil if the rule does not fit, and what it
	// built is then removed. It changes no op that was there before.
	Apply func(r *Rewriter, in *op.Args) []*ir.Value
}

// Rewriter is what a rule builds with.
type Rewriter struct {
	*ir.Builder
	*Context

	rule *Rule
	root *ir.Op
}

// Note tells the trace why the rule leaves its op alone.
func (r *Rewriter) Note(format string, args ...any) {
	r.trace(Event{Rule: r.rule.Name, Op: r.root, Note: fmt.Sprintf(format, args...)})
}

// Producer returns the arguments of the op that gives v, if that op has the given name, or else nil.
func (r *Rewriter) Producer(v *ir.Value, name string) *op.Args {
	if source := v.Op(); source != nil && v.Index() == 0 {
		if schema := r.Registry.Lookup(name); schema != nil && schema.Name == source.Name {
			return r.Registry.Args(source)
		}
	}
	return nil
}

// Greedy returns the pass that applies rules, in program order and inside regions too, until none fits.
// Of the rules for an op, those that name it are tried first. Ops that nothing reads any more are removed.
func Greedy(name string, rules ...Rule) Pass {
	return Pass{Name: name, KeepsTypes: true, Run: func(c *Context) error {
		d := &driver{Context: c, byRoot: map[*op.Schema][]*Rule{}, pending: slices.Collect(c.Program.Body.Walk())}
		for i, rule := range rules {
			schema := c.Registry.Lookup(rule.Root)
			if schema == nil && rule.Root != "" {
				return fmt.Errorf("rule %s: %w %s", rule.Name, ir.ErrUnknownOp, rule.Root)
			}
			d.byRoot[schema] = append(d.byRoot[schema], &rules[i])
		}
		return d.run()
	}}
}
