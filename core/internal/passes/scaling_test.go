//go:build unix

package passes_test

import (
	"path/filepath"
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

// longModel has about that many ops: layers in a chain, which all read the feed and one weight.
func longModel(b *testing.B, ops int) (*core.Model, map[string]*tensor.Tensor) {
	const opsPerLayer = 10
	g := newGraph(b)
	x, w := g.Feed(2, 4), g.Weight(4, 4)
	y := x
	for range ops / opsPerLayer {
		y = g.Value("relu", g.Value("add", g.Value("matmul", y, w), g.Weight(4)))
		y = g.Value("softmax", g.Value("flatten", g.Value("unsqueeze", y, []int{1}), 1, 2))
		y = g.Value("add", g.Value("tanh", y), x)
	}
	g.Fetch(y)
	require.NoError(b, g.Err())
	return g.Model, g.Inputs
}

// dynamicModel has about that many ops. The sizes of a third of their results depend on data, and all of those are
// read at the end.
func dynamicModel(b *testing.B, ops int) (*core.Model, map[string]*tensor.Tensor) {
	const opsPerLayer = 3
	g := newGraph(b)
	x := g.Feed(4)
	y := x
	var selected []*ir.Value
	for range ops / opsPerLayer {
		y = g.Value("cos", y)
		selected = append(selected, g.Value("masked_select", y, g.Value("greater_than", y, x)))
	}
	g.Fetch(g.Value("concat", selected, 0))
	require.NoError(b, g.Err())
	return g.Model, g.Inputs
}

// A stage prepares some work on a model, and returns the part of it that is timed.
type stage func(b *testing.B, model *core.Model, inputs map[string]*tensor.Tensor) func() error

func loading(file string) stage {
	return func(b *testing.B, model *core.Model, _ map[string]*tensor.Tensor) func() error {
		path := filepath.Join(b.TempDir(), file)
		require.NoError(b, core.Save(model, path))
		return func() error { _, err := core.Load(path); return err }
	}
}

func applying(name string) stage {
	return func(b *testing.B, model *core.Model, _ map[string]*tensor.Tensor) func() error {
		sequence, err := core.Passes(name)
		require.NoError(b, err)
		copied := *model // Apply leaves the program that it is given as it is
		return func() error { return copied.Apply(sequence...) }
	}
}

func verifying(_ *testing.B, model *core.Model, _ map[string]*tensor.Tensor) func() error {
	return func() error { return model.Verify(model.Registry) }
}

func planning(b *testing.B, model *core.Model, inputs map[string]*tensor.Tensor) func() error {
	session, err := core.NewSession(model, core.Options{Unoptimized: true, Threads: 1})
	require.NoError(b, err)
	return func() error { _, err := session.Run(b.Context(), inputs); return err }
}

// processorTime does not count what other processes take, as the clock would.
func processorTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	require.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkScaling reports how much longer each stage takes on 100,000 ops than on 10,000. Linear is 10.
func BenchmarkScaling(b *testing.B) {
	stages := []struct {
		name    string
		model   func(b *testing.B, ops int) (*core.Model, map[string]*tensor.Tensor)
		prepare stage
	}{
		{"load-json", longModel, loading("m.json")},
		{"load-legacy", longModel, loading("m.pdmodel")},
		{"verify", longModel, verifying},
		{"decompose", longModel, applying("decompose")},
		{"optimize", longModel, applying("optimize")},
		{"plan", longModel, planning},
		{"plan-dynamic", dynamicModel, planning},
	}
	for _, s := range stages {
		b.Run(s.name, func(b *testing.B) {
			milliseconds := func(ops int) float64 {
				model, inputs := s.model(b, ops)
				work := s.prepare(b, model, inputs)
				runtime.GC()
				start := processorTime(b)
				require.NoError(b, work())
				return (processorTime(b) - start).Seconds() * 1e3
			}
			short, long := (milliseconds(10_000)+milliseconds(10_000))/2, milliseconds(100_000)
			b.ReportMetric(short, "ms/10k-ops")
			b.ReportMetric(long, "ms/100k-ops")
			b.ReportMetric(long/short, "ratio")
			b.ReportMetric(0, "ns/op")
		})
	}
}
