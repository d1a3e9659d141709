package passes_test

import (
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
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
	x, w := g.feed(2, 4), g.weight(4, 4)
	y := x
	for range ops / opsPerLayer {
		y = g.Value("relu", g.Value("add", g.Value("matmul", y, w), g.weight(4)))
		y = g.Value("softmax", g.Value("flatten", g.Value("unsqueeze", y, []int{1}), 1, 2))
		y = g.Value("add", g.Value("tanh", y), x)
	}
	g.fetch(y)
	require.NoError(b, g.Err())
	return g.model, g.inputs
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

func saving(file string) stage {
	return func(b *testing.B, model *core.Model, _ map[string]*tensor.Tensor) func() error {
		return func() error { return core.Save(model, filepath.Join(b.TempDir(), file)) }
	}
}

func applying(name string) stage {
	return func(b *testing.B, model *core.Model, _ map[string]*tensor.Tensor) func() error {
		sequence, err := core.Passes(name)
		require.NoError(b, err)
		copied := *model // Apply leaves the program that it is given as it is
		return func() error { return copied.Apply(nil, sequence...) }
	}
}

func verifying(_ *testing.B, model *core.Model, _ map[string]*tensor.Tensor) func() error {
	return func() error { return model.Verify(model.Registry) }
}

func parsing(_ *testing.B, model *core.Model, _ map[string]*tensor.Tensor) func() error {
	return func() error { _, err := ir.Parse(model.String(), model.Registry); return err }
}

func planning(b *testing.B, model *core.Model, inputs map[string]*tensor.Tensor) func() error {
	session, err := core.NewSession(model, core.Options{Unoptimized: true, Threads: 1})
	require.NoError(b, err)
	return func() error { _, err := session.Run(b.Context(), inputs); return err }
}

// BenchmarkScaling reports how much longer each stage takes on 100,000 ops than on 10,000. Linear is 10.
func BenchmarkScaling(b *testing.B) {
	const small, large = 10_000, 100_000
	stages := []struct {
		name    string
		prepare stage
	}{
		{"save-json", saving("m.json")}, {"load-json", loading("m.json")},
		{"save-legacy", saving("m.pdmodel")}, {"load-legacy", loading("m.pdmodel")},
		{"print-parse", parsing}, {"verify", verifying},
		{"decompose", applying("decompose")}, {"optimize", applying("optimize")}, {"plan", planning},
	}
	for _, s := range stages {
		b.Run(s.name, func(b *testing.B) {
			timed := func(ops, tries int) float64 {
				model, inputs := longModel(b, ops)
				times := make([]float64, tries)
				for i := range times {
					work := s.prepare(b, model, inputs)
					runtime.GC()
					start := time.Now()
					require.NoError(b, work())
					times[i] = time.Since(start).Seconds() * 1e3
				}
				b.ReportMetric(slices.Min(times), fmt.Sprintf("ms/%dk-ops", ops/1000))
				return slices.Min(times)
			}
			base := timed(small, 3)
			b.ReportMetric(timed(large, 1)/base, "ratio")
			b.ReportMetric(0, "ns/op")
		})
	}
}
