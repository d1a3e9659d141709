package doctor

import (
	"context"
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core/internal/cpu"
	"github.com/pir/pir/core/internal/kernel"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
	"github.com/pir/pir/internal/hidden"
)

func TestEveryInstructionSetPasses(t *testing.T) {
	targets := InstructionSets()
	require.Len(t, targets, len(kernel.Available()))
	if testing.Short() { // on another target, where only the fastest set is new
		targets = targets[len(targets)-1:]
	}
	for _, target := range targets {
		checked := 0
		for result := range target.Check(t.Context()) {
			require.NoError(t, result.Err, "%s: %s", target.Name, result.Name)
			checked++
		}
		require.Equal(t, len(steps)+len(networks), checked)
	}
}

// stepKinds returns the types of package driver that are steps.
func stepKinds(t *testing.T) (kinds []string) {
	paths, err := filepath.Glob("../../internal/driver/*.go")
	require.NoError(t, err)
	for _, path := range paths {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		require.NoError(t, err)
		for _, declaration := range file.Decls {
			if method, ok := declaration.(*ast.FuncDecl); ok && method.Name.Name == "FLOPs" {
				kinds = append(kinds, method.Recv.List[0].Type.(*ast.StarExpr).X.(*ast.Ident).Name)
			}
		}
	}
	require.Contains(t, kinds, "GEMM")
	return kinds
}

// faulty is a backend that spoils the results of the steps that it picks.
type faulty struct {
	*cpu.Backend
	picks func(driver.Step) bool
}

func faultyTarget(picks func(driver.Step) bool) (t Target) {
	*hidden.Of(&t.options) = func(backend *cpu.Backend) driver.Backend { return faulty{backend, picks} }
	return t
}

func (f faulty) Prepare(step driver.Step, constants driver.Constants) (driver.Task, error) {
	task, err := f.Backend.Prepare(step, constants)
	if _, writes := step.Buffers(); f.picks(step) {
		task = spoilt{task, writes[0]}
	}
	return task, err
}

type spoilt struct {
	driver.Task
	out driver.Buffer
}

func (s spoilt) Run(frame *driver.Frame) error {
	err := s.Task.Run(frame)
	for i := range frame.Memory[s.out] {
		frame.Memory[s.out][i] ^= 1
	}
	return err
}

func kindOf(step driver.Step) string { return reflect.TypeOf(step).Elem().Name() }

func TestAFaultInAnyKindOfStepIsFound(t *testing.T) {
	having := map[string][]program{}
	for _, p := range steps {
		g, err := p.graph()
		require.NoError(t, err)
		_, _, err = faultyTarget(func(step driver.Step) bool {
			having[kindOf(step)] = append(having[kindOf(step)], p)
			return false
		}).run(t.Context(), g)
		require.NoError(t, err)
	}
	for _, kind := range stepKinds(t) {
		require.NotEmpty(t, having[kind], "no program of steps.go has a driver.%s", kind)
		_, err := faultyTarget(func(step driver.Step) bool { return kindOf(step) == kind }).check(t.Context(), having[kind][0])
		require.ErrorContains(t, err, "elements differ", kind)
	}
}

func TestTheTargetChoosesTheKernels(t *testing.T) {
	g, err := steps[0].graph()
	require.NoError(t, err)
	run := func(target Target, environment kernel.Set) []*tensor.Tensor {
		t.Setenv("PIR_CPU", environment.String())
		outputs, _, err := target.run(t.Context(), g)
		require.NoError(t, err)
		return outputs
	}
	for _, set := range kernel.Available() {
		require.Equal(t, run(Target{}, set), run(onSet(set), kernel.Portable), set)
	}
}

func TestTime(t *testing.T) {
	speeds, err := onSet(kernel.Portable).Time(t.Context())
	require.NoError(t, err)
	require.Len(t, speeds, 3)
	for i, kind := range []string{"gemm", "conv", "reduce"} {
		require.Contains(t, speeds[i].Step, kind)
		require.Positive(t, speeds[i].Rate)
	}
}

func TestACancelledCheckBlamesNoProgram(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for result := range onSet(kernel.Portable).Check(ctx) {
		require.Fail(t, "there is a result", result.Name)
	}
}
