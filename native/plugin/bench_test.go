package plugin_test

import (
	"fmt"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/modeltest"
	"github.com/pir/pir/native/plugin"
)

// BenchmarkOverhead adds a plug-in call on 64 floats to a text recognizer, and compares its time with that of the other ops.
// The call meets the caches as those have left them. Timing two models instead would lose it in the noise.
func BenchmarkOverhead(b *testing.B) {
	for _, threads := range []int{1, 2} {
		b.Run(fmt.Sprint("threads=", threads), func(b *testing.B) {
			defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(threads))
			measureOverhead(b)
		})
	}
}

func measureOverhead(b *testing.B) {
	path := modeltest.Shared(b, "pir-ppocrv5-mobile-rec")
	model, err := core.Load(path, faultyDefs(b, plugin.Options{})...)
	require.NoError(b, err)
	inputs := feed(make([]float32, 64)...)
	inputs[model.Inputs()[0].Name] = tensor.Must(tensor.Zeros(tensor.Float32, 1, 3, 48, 320))
	session := withFaulty(b, model)
	var runs, calls []float64
	for b.Loop() {
		timings, err := session.Profile(b.Context(), inputs)
		require.NoError(b, err)
		spent := map[bool]time.Duration{}
		for _, timing := range timings {
			spent[timing.Op == "custom_op.faulty"] += timing.Time
		}
		require.Positive(b, spent[true])
		runs, calls = append(runs, spent[false].Seconds()*1e6), append(calls, spent[true].Seconds()*1e6)
	}
	slices.Sort(runs)
	slices.Sort(calls)
	run, call := runs[len(runs)/2], calls[len(calls)/2]
	b.ReportMetric(run, "µs/run")
	b.ReportMetric(call, "µs/call")
	b.ReportMetric(100*call/run, "%added")
	b.ReportMetric(100*calls[0]/runs[0], "%added-at-best")
}
