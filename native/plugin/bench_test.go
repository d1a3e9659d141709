package plugin_test

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/native/plugin"
)

// BenchmarkOverhead follows each run of a text recognizer with a whole run of a model that is one plug-in call.
// The call thus meets cold caches, and is timed apart from the recognizer, whose noise would hide it.
func BenchmarkOverhead(b *testing.B) {
	model, err := core.Load(filepath.Join(cmp.Or(os.Getenv("PIR_MODELS"), "../../../shared/models"), "pir-ppocrv5-mobile-rec"))
	require.NoError(b, err)
	recognizer, err := core.NewSession(model, core.Options{})
	require.NoError(b, err)
	line := map[string]*tensor.Tensor{model.Inputs()[0].Name: tensor.Must(tensor.Zeros(tensor.Float32, 1, 3, 48, 320))}
	caller, small := faultySession(b, plugin.Options{}), feed(make([]float32, 64)...)
	timed := func(session *core.Session, inputs map[string]*tensor.Tensor) float64 {
		started := time.Now()
		_, err := session.Run(b.Context(), inputs)
		require.NoError(b, err)
		return float64(time.Since(started)) / float64(time.Microsecond)
	}
	var runs, calls []float64
	for b.Loop() {
		runs, calls = append(runs, timed(recognizer, line)), append(calls, timed(caller, small))
	}
	slices.Sort(runs)
	slices.Sort(calls)
	run, call := runs[len(runs)/2], calls[len(calls)/2]
	b.ReportMetric(run, "µs/run")
	b.ReportMetric(call, "µs/call")
	b.ReportMetric(100*call/run, "%added")
	b.ReportMetric(100*calls[0]/runs[0], "%added-at-best")
}
