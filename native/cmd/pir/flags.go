package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/rewrite"
	"github.com/pir/pir/core/vision"
	"github.com/pir/pir/internal/osfs"
)

// modelArg is the model that a command works on.
type modelArg struct {
	Model string `arg:"" help:"A model's folder, .tar or graph file (.json, .pdmodel, __model__ or .pir), or hf:OWNER/NAME[@REVISION]."`
}

// jsonFlag belongs to the commands that give a report.
type jsonFlag struct {
	JSON bool `name:"json" help:"Print JSON."`
}

// passFlags belongs to the commands that can rewrite a model first.
type passFlags struct {
	pluginFlag
	Passes []string `placeholder:"a,b" help:"Passes to apply first, in order."`
	Trace  bool     `help:"Report each step of those passes."`

	Decompose struct {
		Allow  []string `placeholder:"a,b" help:"Decompose only these ops."`
		Deny   []string `placeholder:"a,b" help:"Keep these ops whole."`
		Strict bool     `help:"Fail if an op's rule cannot take it, rather than keep the op."`
	} `embed:"" prefix:"decompose-"`
}

// Validate makes an unknown pass a usage error.
func (f *passFlags) Validate() error {
	if d := f.Decompose; (len(d.Allow)+len(d.Deny) > 0 || d.Strict) && !slices.Contains(f.Passes, decomposePass) {
		return errors.New("the --decompose flags need decompose among --passes")
	}
	_, err := core.Passes(f.Passes...)
	return err
}

const decomposePass = "decompose"

func (f *passFlags) load(c *console, path string) (*core.Model, error) {
	model, err := core.Load(path, f.customOps...)
	if err != nil {
		return nil, err
	}
	return model, f.rewrite(c, model)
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
	return model.Apply(func(event rewrite.Event) {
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

// sessionFlags belongs to the commands that run a model.
type sessionFlags struct {
	passFlags
	sandboxFlags
	deviceFlags
	Threads      int    `placeholder:"N" help:"The most threads that one run uses (default: every core)."`
	MemoryBudget uint32 `placeholder:"MB" help:"The most memory for the activations of all runs together."`
	Unoptimized  bool   `help:"Run the ops as they stand, with no folding, fusion or change of layout."`
}

// Validate makes wrong values usage errors.
func (f *sessionFlags) Validate() error {
	if f.Threads < 0 {
		return fmt.Errorf("--threads is %d, want 1 or more", f.Threads)
	}
	if f.Sandbox && f.Device != "cpu" {
		return fmt.Errorf("--device %s does not go with --sandbox", f.Device)
	}
	if f.Sandbox && f.Trace {
		return errors.New("--trace does not go with --sandbox")
	}
	if f.Sandbox && len(f.Plugin) > 0 {
		return errors.New("--plugin does not go with --sandbox, which cannot call out to another module; without it, the plug-in alone is sandboxed")
	}
	return cmp.Or(f.validate(), f.passFlags.Validate())
}

func (f *sessionFlags) options() core.Options {
	return core.Options{Device: f.opened, Threads: f.Threads, MemoryBudget: int64(f.MemoryBudget) * 1e6, Unoptimized: f.Unoptimized}
}

// runner is a session, in this process or in the sandbox.
type runner interface {
	vision.Runner
	io.Closer
}

// open loads, rewrites and compiles a model.
func (f *sessionFlags) open(c *console, path string, options core.Options) (runner, error) {
	return f.openFS(c, osfs.FS{}, filepath.ToSlash(filepath.Clean(path)), options)
}

func (f *sessionFlags) openFS(c *console, fsys fs.FS, path string, options core.Options) (runner, error) {
	if f.Sandbox {
		return f.openSandboxed(c.ctx, fsys, path, options)
	}
	model, err := core.LoadFS(fsys, path, f.customOps...)
	if err != nil {
		return nil, err
	}
	if err := f.rewrite(c, model); err != nil {
		return nil, err
	}
	return core.NewSession(model, options)
}
