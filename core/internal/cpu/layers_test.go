package cpu

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// A layer is a square window over an image. With no outs it is depthwise; with a negative stride, transposed.
type layer struct{ height, width, ins, outs, size, stride int }

func (r *rig) convOf(l layer) *driver.Conv {
	s := &driver.Conv{Batch: 1, InChannels: l.ins, OutChannels: l.outs, Groups: 1, Transposed: l.stride < 0}
	s.Input, s.Size, s.Dilation = driver.Extent{1, l.height, l.width}, driver.Extent{1, l.size, l.size}, unit
	s.Stride, s.Pad = driver.Extent{1, distance(l.stride), distance(l.stride)}, driver.Extent{0, (l.size - 1) / 2, (l.size - 1) / 2}
	if l.outs == 0 {
		s.Groups, s.OutChannels = l.ins, l.ins
	}
	r.fit(s, s.Pad)
	s.Bias, s.Activation = r.noise(s.OutChannels), driver.Activation{Kind: driver.HardSwish, Alpha: 1.0 / 6, Beta: 0.5}
	return s
}

// layersOf has the layers that take most of the time in real models.
var layersOf = []struct {
	model  string
	layers []layer
}{
	{"det", []layer{
		{640, 640, 3, 16, 3, 2}, {320, 320, 16, 0, 3, 1}, {320, 320, 16, 32, 1, 1}, {320, 320, 32, 0, 3, 2}, {160, 160, 48, 0, 3, 1},
		{160, 160, 48, 48, 1, 1}, {80, 80, 96, 96, 1, 1}, {40, 40, 192, 0, 5, 1}, {40, 40, 192, 192, 1, 1}, {20, 20, 384, 0, 5, 1},
		{20, 20, 384, 384, 1, 1}, {160, 160, 48, 12, 1, 1}, {160, 160, 12, 96, 1, 1}, {160, 160, 96, 24, 3, 1}, {40, 40, 96, 24, 3, 1},
		{160, 160, 24, 24, 2, -2}, {320, 320, 24, 1, 2, -2},
	}},
	{"rec", []layer{{24, 160, 64, 0, 3, 1}, {12, 80, 240, 0, 5, 1}, {12, 80, 240, 240, 1, 1}, {6, 80, 480, 480, 1, 1}, {1, 40, 120, 18385, 1, 1}}},
	{"resnet", []layer{
		{224, 224, 3, 64, 7, 2}, {56, 56, 64, 64, 3, 1}, {56, 56, 64, 256, 1, 1}, {56, 56, 256, 64, 1, 1}, {56, 56, 128, 128, 3, 2},
		{28, 28, 128, 128, 3, 1}, {28, 28, 512, 128, 1, 1}, {14, 14, 256, 256, 3, 1}, {14, 14, 256, 1024, 1, 1}, {14, 14, 1024, 256, 1, 1},
		{14, 14, 1024, 2048, 1, 2}, {14, 14, 512, 512, 3, 2}, {7, 7, 512, 512, 3, 1}, {7, 7, 2048, 512, 1, 1}, {1, 1, 2048, 1000, 1, 1},
	}},
	{"mobilenet", []layer{{112, 112, 16, 64, 1, 1}, {56, 56, 72, 0, 5, 2}, {28, 28, 120, 40, 1, 1}, {14, 14, 672, 0, 3, 1}, {28, 28, 72, 0, 5, -2}, {7, 7, 960, 0, 5, 1}}},
	{"ssd", []layer{{38, 38, 256, 0, 3, 1}, {19, 19, 512, 0, 3, 1}, {19, 19, 512, 0, 3, 2}, {10, 10, 1024, 0, 3, 1}}},
	{"wide", []layer{
		{178, 122, 32, 32, 5, 1}, {45, 31, 128, 128, 5, 1}, {120, 120, 32, 32, 7, 1}, {240, 240, 64, 32, 2, 1}, {240, 240, 128, 64, 3, 2},
		{200, 200, 48, 48, 3, 1}, {120, 120, 256, 0, 9, 1}, {160, 160, 96, 0, 7, 1}, {50, 38, 256, 0, 5, 1}, {14, 14, 256, 0, 5, 1},
		{100, 76, 128, 0, 5, 1}, {28, 28, 192, 0, 13, 1}, {6, 80, 512, 0, 3, 1},
	}},
	{"transformer", []layer{{1, 128, 384, 1536, 1, 1}, {1, 128, 1536, 384, 1, 1}}},
}

func (r *rig) attentionOf(heads, tokens, depth int) *driver.Attention {
	view := func() driver.View {
		return driver.View{Buffer: r.noise(heads * tokens * depth), Strides: []int{0, depth, heads * depth, 1}}
	}
	return &driver.Attention{
		Batch: 1, Heads: heads, Queries: tokens, Keys: tokens, Depth: depth, ValueDepth: depth, Scale: 0.01,
		Q: view(), K: view(), V: view(), Out: view(),
	}
}

func TestWarmLayersAllocateNothing(t *testing.T) {
	r := newRig(tensor.Float32, 0)
	device, err := New(2)
	require.NoError(t, err)
	check := func(step driver.Step, constants driver.Constants) {
		task, frame := r.prepareOn(t, device, step, constants)
		require.Zero(t, testing.AllocsPerRun(10, func() { _ = task.Run(frame) }), step.Describe())
	}
	for _, l := range []layer{{8, 8, 16, 16, 1, 1}, {8, 8, 3, 16, 3, 2}, {8, 8, 16, 0, 3, 1}, {8, 8, 8, 8, 2, -2}, {24, 24, 32, 32, 3, 1}} {
		s := r.convOf(l)
		check(s, r.constants(s.Filter))
		check(s, r.constants())
	}
	check(r.attentionOf(2, 20, 8), r.constants())
}

// benchmarkRate reports the rate of the fastest run, which other work on the machine disturbs least.
func (r *rig) benchmarkRate(b *testing.B, step driver.Step, constants driver.Constants) {
	b.Helper()
	device, err := New(0)
	require.NoError(b, err)
	task, frame := r.prepareOn(b, device, step, constants)
	fastest := time.Duration(math.MaxInt64)
	for b.Loop() {
		start := time.Now()
		require.NoError(b, task.Run(frame))
		fastest = min(fastest, time.Since(start))
	}
	b.ReportMetric(float64(fastest), "ns/op")
	b.ReportMetric(float64(step.FLOPs())/float64(fastest), "GFLOP/s")
}

// BenchmarkLayer runs on as many threads as -cpu says.
func BenchmarkLayer(b *testing.B) {
	for _, model := range layersOf {
		for _, l := range model.layers {
			b.Run(fmt.Sprintf("%s/%dx%dx%d-to%d-k%ds%d", model.model, l.height, l.width, l.ins, l.outs, l.size, l.stride), func(b *testing.B) {
				r := newRig(tensor.Float32, 0)
				s := r.convOf(l)
				r.benchmarkRate(b, s, r.constants(s.Filter, s.Bias))
			})
		}
	}
	b.Run("transformer/attention", func(b *testing.B) {
		r := newRig(tensor.Float32, 0)
		r.benchmarkRate(b, r.attentionOf(12, 128, 32), r.constants())
	})
	b.Run("vit/attention", func(b *testing.B) {
		r := newRig(tensor.Float32, 0)
		r.benchmarkRate(b, r.attentionOf(6, 197, 64), r.constants())
	})
}

// BenchmarkPrepare times the first preparation, which packs the weights, and a later one.
func BenchmarkPrepare(b *testing.B) {
	for _, l := range []layer{{14, 14, 256, 256, 3, 1}, {14, 14, 512, 512, 3, 2}, {7, 7, 2048, 512, 1, 1}} {
		r := newRig(tensor.Float32, 0)
		s := r.convOf(l)
		for _, again := range []bool{false, true} {
			b.Run(fmt.Sprintf("%v/again=%t", l, again), func(b *testing.B) {
				device, err := New(0)
				require.NoError(b, err)
				constants := r.constants(s.Filter)
				for b.Loop() {
					if !again {
						constants = r.constants(s.Filter)
					}
					_, err = device.Prepare(s, constants)
				}
				require.NoError(b, err)
			})
		}
	}
}
