package main

import (
	"errors"
	"slices"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/rewrite"
)

// passFlags belongs to the commands that can rewrite a model first.
type passFlags struct {
	pluginFlag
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
	if f.Trace && len(f.Passes) == 0 {
		return errors.New("--trace needs --passes; those that a session applies are --passes optimize")
	}
	_, err := core.Passes(f.Passes...)
	return err
}

const decomposePass = "decompose"

func (f *passFlags) tunesDecompose() bool {
	return len(f.Decompose.Allow)+len(f.Decompose.Deny) > 0 || f.Decompose.Strict
}

func (f *passFlags) rewrite(c *console, model *core.Model) error {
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
	return model.ApplyTraced(func(event rewrite.Event) {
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
	}, passes...)
}
