package conformance_test

import (
	"maps"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/conformance"
)

// BenchmarkGradient reports how many times as long as the forward pass a forward and backward pass takes.
// The two run in turn, and the fastest run of each counts.
func BenchmarkGradient(b *testing.B) {
	models := realModels(b)
	c := models[slices.IndexFunc(models, func(c conformance.Case) bool { return c.Name == "pir-mobilenet-v3-large" })]
	model, inputs := load(b, c), inputsOf(b, c)
	if c.Has("params.tsv") {
		seedWeights(b, c, model)
	}
	weighted := maps.Clone(inputs)
	weighted["cotangent.0"] = tensor.Must(tensor.New(slices.Repeat([]float32{1}, 1000), 1, 1000))
	for name, of := range map[string][]string{"input": nil, "parameters": slices.Sorted(maps.Keys(model.Params))} {
		b.Run(name, func(b *testing.B) {
			backward, err := model.Gradient(core.GradientOptions{Of: of, KeepOutputs: true})
			require.NoError(b, err)
			sessions := []*core.Session{session(b, model, core.Options{}), session(b, backward, core.Options{})}
			fastest := []float64{math.Inf(1), math.Inf(1)}
			for b.Loop() {
				for i, feeds := range []arrays{inputs, weighted} {
					start := time.Now()
					_, err := sessions[i].Run(b.Context(), feeds)
					fastest[i] = min(fastest[i], 1000*time.Since(start).Seconds())
					require.NoError(b, err)
				}
			}
			b.ReportMetric(fastest[0], "forward-ms")
			b.ReportMetric(fastest[1], "both-ms")
			b.ReportMetric(fastest[1]/fastest[0], "times")
		})
	}
}
