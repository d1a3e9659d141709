package main

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/rewrite"
)

// passFlags belongs to the commands that can rewrite a model first.
type passFlags struct {
	pluginFlag
	Rules  []string `group:"Passes:" placeholder:"FILE" sep:"none" reads:"file" help:"Rewrite rules in the text form, to apply before any pass. Repeatable."`
	Passes []string `group:"Passes:" placeholder:"PASS" help:"Passes to apply first, in order."`
	Trace  bool     `group:"Passes:" help:"Report each step of those passes."`

	Decompose struct {
		Allow  []string `placeholder:"OP" help:"Decompose only these ops."`
		Deny   []string `placeholder:"OP" help:"Keep these ops whole."`
		Strict bool     `help:"Fail if an op's rule cannot take it, rather than keep the op."`
	} `embed:"" group:"Passes:" prefix:"decompose-"`
}

func (f *passFlags) validate() error {
	if f.tunesDecompose() && !slices.Contains(f.Passes, decomposePass) {
		return errors.New("the --decompose flags need decompose among --passes")
	}
	if f.Trace && len(f.Passes)+len(f.Rules) == 0 {
		return errors.New("--trace needs --passes or --rules; those that a session applies are --passes optimize")
	}
	_, err := core.Passes(f.Passes...)
	return err
}

const decomposePass = "decompose"

func (f *passFlags) tunesDecompose() bool {
	return len(f.Decompose.Allow)+len(f.Decompose.Deny) > 0 || f.Decompose.Strict
}

func (f *passFlags) rewrite(c *console, model *core.Model) error {
	for _, path := range f.Rules {
		if err := f.applyRules(c, model, path); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	if len(f.Passes) == 0 {
		return nil
	}
	passes, err := core.Passes(f.Passes...)
	if err != nil {
		return err
	}
	for i, pass := range passes {
		if pass.Name == decomposePass {
			passes[i] = core.Decompose(core.DecomposeOptions(f.Decompose))
		}
	}
	return model.ApplyTraced(f.tracer(c), passes...)
}

// applyRules also says how often each rule applied, since one that never does is as a rule a mistake.
func (f *passFlags) applyRules(c *console, model *core.Model, path string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return errors.Unwrap(err)
	}
	rules, err := rewrite.ParseRules(string(text), model.Registry)
	if err != nil {
		return err
	}
	counts, err := model.ApplyRules(rules, f.tracer(c))
	if err != nil {
		return err
	}
	applied := slices.DeleteFunc(rules.Names(), func(name string) bool { return counts[name] == 0 })
	for _, name := range applied {
		c.logf("rule %s: %d applied\n", name, counts[name])
	}
	if len(applied) == 0 {
		c.logf("%s: no rule applies; --trace says why\n", path)
	}
	return nil
}

func (f *passFlags) tracer(c *console) func(rewrite.Event) {
	return func(event rewrite.Event) {
		switch {
		case event.Pass == decomposePass && event.Note != "":
			c.logf("%s keeps %s: %s\n", event.Pass, event.Op.Name, event.Note)
		case !f.Trace:
		case event.Op == nil:
			c.logf("%s: done\n", event.Pass)
		case event.Note != "":
			c.logf("%s: %s keeps %s: %s\n", event.Pass, event.Rule, event.Op.Name, event.Note)
		default:
			c.logf("%s: %s replaces %s\n", event.Pass, event.Rule, event.Op.Name)
		}
	}
}
