package sandbox

import (
	"context"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/modeltest"
)

func BenchmarkStart(b *testing.B) {
	for b.Loop() {
		config := Config{CacheDir: b.TempDir()}
		start := func() float64 {
			began := time.Now()
			newSandbox(b, config)
			return time.Since(began).Seconds()
		}
		cold, warm := start(), min(start(), start())
		b.ReportMetric(cold, "cold-s")
		b.ReportMetric(warm, "warm-s")
		b.ReportMetric(warm/cold, "warm/cold")
	}
}

// BenchmarkStall reports the longest wait of a host that keeps collecting its garbage, which needs every
// goroutine to stop, while a guest loads a model and runs it. A guest outlives its deadline by no more than that.
func BenchmarkStall(b *testing.B) {
	box := newSandbox(b, Config{})
	detector := modeltest.Shared(b, "pir-ppocrv5-mobile-det")
	image := feeds{"x": tensor.Must(tensor.Zeros(tensor.Float32, 1, 3, 640, 640))}
	reportStall(b, "detector", func() *Session { return load(b, box, detector) }, image)
	reportStall(b, "softmax", func() *Session { return loadOneOp(b, box, softmaxOp) }, line(100e6))
	reportStall(b, "norm", func() *Session { return loadOneOp(b, box, normOp) }, line(50e6))
	reportStall(b, "sort", func() *Session { return loadOneOp(b, box, sortOp) }, line(5e6))
}

func reportStall(b *testing.B, name string, open func() *Session, inputs feeds) {
	b.Run(name, func(b *testing.B) {
		ctx, stop := context.WithCancel(b.Context())
		defer stop()
		longest := make(chan time.Duration, 1)
		go func() { longest <- longestCollection(ctx) }()
		for b.Loop() {
			session := open()
			_, err := session.Run(ctx, inputs)
			require.NoError(b, err)
			require.NoError(b, session.Close())
		}
		stop()
		b.ReportMetric(float64(<-longest)/float64(time.Millisecond), "stall-ms")
	})
}

func longestCollection(ctx context.Context) (longest time.Duration) {
	for ctx.Err() == nil {
		began := time.Now()
		runtime.GC()
		time.Sleep(time.Millisecond)
		longest = max(longest, time.Since(began))
	}
	return longest
}
