package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/vision"
	"github.com/pir/pir/internal/files"
)

// sessionFlags belongs to the commands that run a model.
type sessionFlags struct {
	passFlags
	deviceFlags  `group:"Running:"`
	Threads      int            `group:"Running:" placeholder:"N" help:"The most threads that one run uses (default: every core)."`
	Precision    core.Precision `group:"Running:" enum:"float32,int8" default:"float32" placeholder:"float32|int8" help:"The arithmetic of matmuls and dense convolutions (default: float32)."`
	MemoryBudget count          `group:"Running:" placeholder:"MB" help:"The most memory for the activations of all runs together."`
	Unoptimized  bool           `group:"Running:" help:"Run the ops as they stand, with no folding, fusion or change of layout."`
	sandboxFlags `group:"Sandbox:"`
}

func (f *sessionFlags) validate() error {
	switch {
	case f.Threads < 0:
		return fmt.Errorf("--threads is %d, want 1 or more, or 0 for every core", f.Threads)
	case f.Precision == core.Int8 && f.Unoptimized:
		return errors.New("--precision int8 needs the passes that --unoptimized leaves out")
	case f.GPU != "" && f.Device == "cpu":
		return errors.New("--gpu needs --device vulkan")
	}
	return cmp.Or(f.validateSandbox(), f.passFlags.validate())
}

func (f *sessionFlags) options() core.Options {
	return core.Options{
		Device: f.opened, Threads: f.Threads, Precision: f.Precision, MemoryBudget: f.MemoryBudget.megabytes(), Unoptimized: f.Unoptimized,
	}
}

// runner is a session, in this process or in the sandbox.
type runner interface {
	vision.Runner
	io.Closer
}

// open loads, rewrites and compiles a model.
func (f *sessionFlags) open(c *console, path string, options core.Options) (runner, error) {
	return f.openFS(c, files.OS{}, filepath.ToSlash(filepath.Clean(path)), options)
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
