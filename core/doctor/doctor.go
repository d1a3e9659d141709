// Package doctor checks this machine's kernels, or a GPU, against the portable kernels, and times them.
// It runs seeded programs of its own, and so needs no model.
package doctor

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/internal/cpu"
	"github.com/pir/pir/core/internal/kernel"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/conformance"
	"github.com/pir/pir/internal/driver"
	"github.com/pir/pir/internal/hidden"
	"github.com/pir/pir/internal/modeltest/randmodel"
)

// Target is what is examined: one instruction set, or a device.
type Target struct {
	Name    string
	options core.Options
}

// InstructionSets returns those that this processor has, from the portable kernels to the fastest.
func InstructionSets() (targets []Target) {
	for _, set := range kernel.Available() {
		targets = append(targets, onSet(set))
	}
	return targets
}

func onSet(set kernel.Set) Target {
	t := Target{Name: set.String()}
	*hidden.Of(&t.options) = func(backend *cpu.Backend) driver.Backend {
		backend.Use(set)
		return backend
	}
	return t
}

// OnDevice returns a device as a target.
func OnDevice(name string, device core.Device) Target {
	return Target{name, core.Options{Device: device}}
}

// Result is the outcome of one program.
type Result struct {
	Name string
	// Err is nil if the target gave the portable kernels' answers. Otherwise it says how they differ, or why there were none.
	Err error
	// OnCPU lists the ops that a device left to the CPU.
	OnCPU []string
}

// Check runs programs that have every kind of step, and then a few small networks. It stops when the context ends.
func (t Target) Check(ctx context.Context) iter.Seq[Result] {
	return func(yield func(Result) bool) {
		for _, p := range slices.Concat(steps, networks) {
			result := Result{Name: p.name}
			result.OnCPU, result.Err = t.check(ctx, p)
			if ctx.Err() != nil || !yield(result) {
				return
			}
		}
	}
}

// A program is built anew for each check, from a fixed seed.
type program struct {
	name  string
	build func(g *graph)
}

// graph is a program as it is built.
type graph struct {
	*randmodel.Graph
	// int8 says to run it in that precision, and failure is why it could not be built.
	int8    bool
	failure error
	fetches int
}

func (p program) graph() (*graph, error) {
	model, err := core.NewModel()
	if err != nil {
		return nil, err
	}
	g := &graph{Graph: randmodel.NewGraph(model, 1)}
	p.build(g)
	return g, cmp.Or(g.Err(), g.failure)
}

// int8Tolerance admits the rounding of two layers' inputs and weights to 8 bits.
var int8Tolerance = conformance.Tolerance{Absolute: 0.05, Scaled: true}

func (t Target) check(ctx context.Context, p program) (onCPU []string, err error) {
	g, err := p.graph()
	if err != nil {
		return nil, err
	}
	reference, tolerance := onSet(kernel.Portable), conformance.DefaultTolerance
	reference.options.Unoptimized = true
	if g.int8 {
		t.options.Precision, tolerance = core.Int8, int8Tolerance
	}
	want, _, err := reference.run(ctx, g)
	if err != nil {
		return nil, fmt.Errorf("on the portable kernels: %w", err)
	}
	got, onCPU, err := t.run(ctx, g)
	if err != nil {
		return nil, err
	}
	for i := range want {
		if err := tolerance.Compare(got[i], want[i]); err != nil {
			return onCPU, fmt.Errorf("output %d, %v: %w", i, want[i], err)
		}
	}
	return onCPU, nil
}

func (t Target) run(ctx context.Context, g *graph) (outputs []*tensor.Tensor, onCPU []string, err error) {
	session, err := core.NewSession(g.Model, t.options)
	if err != nil {
		return nil, nil, err
	}
	defer func() { err = cmp.Or(err, session.Close()) }()
	if outputs, err = session.Run(ctx, g.Inputs); err != nil || t.options.Device == nil {
		return outputs, nil, err
	}
	timings, err := session.Profile(ctx, g.Inputs)
	for _, timing := range timings {
		if timing.Device == "" && timing.Step != "" {
			onCPU = append(onCPU, strings.TrimPrefix(timing.Op, "pd_op."))
		}
	}
	return outputs, slices.Compact(slices.Sorted(slices.Values(onCPU))), err
}
