// Package rewrite says what a pass is, and makes one from rules that each replace an op.
package rewrite

import (
	"cmp"
	"fmt"

	"github.com/pir/pir/core/internal/abort"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// Pass changes a program into one that computes the same.
type Pass struct {
	Name string
	Run  func(c *Context) error
	// KeepsTypes promises that Run leaves each value with the type that inference would give it, which saves
	// checking and inferring the whole program again.
	KeepsTypes bool
}

// Context is what passes work on. The Apply method of core.Model sets one up, and first makes in-place ops plain:
// in a pass, no op overwrites anything.
type Context struct {
	Program  *ir.Program
	Registry *op.Registry
	// Fold computes an op whose operands are all constants.
	Fold func(o *ir.Op) ([]op.Datum, error)
	// Trace, if it is set, is told of each step.
	Trace func(Event)

	pass      string
	constants int
	analysis  *symbolic.Analysis
}

// Event is a step of rewriting: a rule that replaces Op, or, if Op is nil, a pass that has ended.
type Event struct {
	Pass, Rule string
	Op         *ir.Op
	// Note is set if the rule left the op alone for a reason that the user may want to know.
	Note string
}

// Run applies passes in order. After each it verifies the program, and brings its types up to date.
// Values that an op such as push_dense reads by name have a reader while a pass runs, and keep their names.
func (c *Context) Run(passes ...Pass) error {
	for _, pass := range passes {
		c.pass, c.analysis = pass.Name, nil
		if err := c.runOne(pass); err != nil {
			return fmt.Errorf("pass %s: %w", pass.Name, err)
		}
		c.trace(Event{})
	}
	return nil
}

func (c *Context) runOne(pass Pass) error {
	holding := c.readsByName()
	if holding {
		c.holdNamed(c.Program.Body, map[string][]*ir.Value{})
	}
	err := abort.Guard(func() error { return pass.Run(c) })
	if holding {
		err = cmp.Or(err, c.releaseNamed())
	}
	if err != nil {
		return err
	}
	if pass.KeepsTypes {
		return c.Program.Verify(nil)
	}
	if err := c.Program.Verify(c.Registry); err != nil {
		return err
	}
	return c.Program.Infer(c.Registry)
}

func (c *Context) trace(event Event) {
	if c.Trace != nil {
		event.Pass = c.pass
		c.Trace(event)
	}
}

// Constant returns a value that holds t: a new parameter at the start of the program.
func (c *Context) Constant(t *tensor.Tensor) *ir.Value {
	var name string
	for taken := true; taken; _, taken = c.Program.Params[name] {
		name = fmt.Sprintf("constant_%d", c.constants)
		c.constants++
	}
	return c.Program.AddParameter(name, t)
}

// Pure reports whether an op does nothing but give its results: it is declared, is not in place,
// and neither it nor anything in its regions has a side effect.
func (c *Context) Pure(o *ir.Op) bool {
	schema := c.Registry.Lookup(o.Name)
	if schema == nil || schema.Name != o.Name || schema.Traits.Has(op.SideEffect|op.Feed) || len(o.Results()) == 0 {
		return false
	}
	for _, region := range o.Regions() {
		for inner := range region.Block().Ops() {
			if inner.Name != ir.YieldOp && !c.Pure(inner) {
				return false
			}
		}
	}
	return true
}
