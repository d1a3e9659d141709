package core

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/pir/pir/core/internal/cpu"
	"github.com/pir/pir/core/internal/exec"
	"github.com/pir/pir/core/internal/passes"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/rewrite"
	"github.com/pir/pir/internal/hidden"
)

// AllPasses lists the built-in passes.
func AllPasses() []rewrite.Pass { return append(passes.All(), quantize) }

// Passes returns the built-in passes of those names, and so none for no names.
func Passes(names ...string) ([]rewrite.Pass, error) {
	all := AllPasses()
	chosen := make([]rewrite.Pass, len(names))
	for i, name := range names {
		at := slices.IndexFunc(all, func(pass rewrite.Pass) bool { return pass.Name == name })
		if at < 0 {
			known := make([]string, len(all))
			for j, pass := range all {
				known[j] = pass.Name
			}
			return nil, fmt.Errorf("unknown pass %q: there are %s", name, strings.Join(known, ", "))
		}
		chosen[i] = all[at]
	}
	return chosen, nil
}

// Apply rewrites the program with passes, in order, after making its in-place ops plain. After an error the
// model is as it was.
func (m *Model) Apply(sequence ...rewrite.Pass) error { return m.ApplyTraced(nil, sequence...) }

// ApplyTraced is like [Model.Apply], and tells trace of each step.
func (m *Model) ApplyTraced(trace func(rewrite.Event), sequence ...rewrite.Pass) error {
	rewritten := m.Clone()
	// Once passes have run, a second functionalize would take shared values for overwritten ones.
	sequence = slices.DeleteFunc(slices.Clone(sequence), func(pass rewrite.Pass) bool { return pass.Name == passes.Functionalize.Name })
	if err := rewritten.apply(trace, append(sequence, passes.Isolate(m.Program))); err != nil {
		return err
	}
	m.Program = rewritten.Program
	return nil
}

func (m *Model) apply(trace func(rewrite.Event), sequence []rewrite.Pass) error {
	config, err := m.execConfig(Options{})
	if err != nil {
		return err
	}
	folder := exec.New(config)
	defer func() { _ = folder.Close() }() // which has no device to fail
	c := &rewrite.Context{Program: m.Program, Registry: m.Registry, Trace: trace, Fold: func(o *ir.Op) ([]op.Datum, error) {
		return folder.Fold(context.Background(), o)
	}}
	return c.Run(append([]rewrite.Pass{passes.Functionalize}, sequence...)...)
}

func (m *Model) execConfig(options Options) (exec.Config, error) {
	threads := runtime.GOMAXPROCS(0)
	if options.Threads > 0 {
		threads = min(threads, options.Threads)
	}
	backend, err := cpu.New(threads)
	if err != nil {
		return exec.Config{}, err
	}
	backend.NoWinograd = options.Unoptimized || options.CheckNumerics
	config := exec.Config{
		Registry: m.Registry, Backend: backend, Threads: threads, CheckNumerics: options.CheckNumerics, MemoryBudget: options.MemoryBudget,
	}
	if hook := *hidden.Of(&options.backendHook); hook != nil {
		config.Backend = hook(backend)
	}
	return config, nil
}
