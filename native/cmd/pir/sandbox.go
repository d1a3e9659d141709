package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/pir/pir/core"
	"github.com/pir/pir/native/internal/wasmhost"
	"github.com/pir/pir/native/sandbox"
)

// sandboxFlags belongs to the commands that run a model.
type sandboxFlags struct {
	Sandbox        bool          `help:"Parse and run the model inside WebAssembly, with no files, environment or network."`
	SandboxMemory  count         `placeholder:"MB" help:"The most memory for a sandboxed model (default: 2147)."`
	SandboxTimeout time.Duration `placeholder:"TIME" help:"The most time for a sandboxed load or run, as in 30s (default: 1m)."`

	box *sandbox.Sandbox
}

func (f *sessionFlags) validateSandbox() error {
	switch {
	case !f.Sandbox && (f.SandboxMemory != 0 || f.SandboxTimeout != 0):
		return errors.New("--sandbox-memory and --sandbox-timeout need --sandbox")
	case !f.Sandbox:
		return nil
	case f.SandboxTimeout < 0:
		return fmt.Errorf("--sandbox-timeout is %v, want more than 0", f.SandboxTimeout)
	case f.Device != "cpu":
		return fmt.Errorf("--device %s does not go with --sandbox", f.Device)
	case f.Trace || f.tunesDecompose() || len(f.Rules) > 0:
		return errors.New("--rules, --trace and the --decompose flags do not go with --sandbox")
	case len(f.Plugin) > 0:
		return errors.New("--plugin does not go with --sandbox, which cannot call out to another module; without it, the plug-in alone is sandboxed")
	}
	return nil
}

// startSandbox does nothing without --sandbox, or a second time. The sandbox lasts as long as the process.
func (f *sandboxFlags) startSandbox(ctx context.Context) error {
	if !f.Sandbox || f.box != nil {
		return nil
	}
	guest, err := findGuest()
	if err != nil {
		return err
	}
	f.box, err = sandbox.New(ctx, guest, sandbox.Config{
		MemoryLimit: f.SandboxMemory.megabytes(), Timeout: f.SandboxTimeout, CacheDir: wasmhost.CacheDir("sandbox"),
	})
	return err
}

func findGuest() ([]byte, error) {
	if path := os.Getenv("PIR_GUEST"); path != "" {
		guest, err := os.ReadFile(path)
		if err != nil {
			return nil, fmt.Errorf("PIR_GUEST: %w", err)
		}
		return guest, nil
	}
	if embedded == nil {
		return nil, errors.New(`this build has no guest for --sandbox: install pir with "make install" in a clone, or set PIR_GUEST to the file that "make wasi-guest" writes`)
	}
	return embeddedGuest()
}

func (f *sessionFlags) openSandboxed(ctx context.Context, fsys fs.FS, path string, options core.Options) (runner, error) {
	if err := f.startSandbox(ctx); err != nil {
		return nil, err
	}
	return f.box.LoadFS(ctx, fsys, path, sandbox.Options{
		Passes: f.Passes, Fetch: options.Fetch, MemoryBudget: options.MemoryBudget, Unoptimized: options.Unoptimized, CheckNumerics: options.CheckNumerics,
		Precision: options.Precision,
	})
}
