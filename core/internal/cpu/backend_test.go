package cpu

import (
	"context"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// mapOf applies a formula to a dense tensor and to others that are broadcast to its shape.
func (r *rig) mapOf(formula func(e *driver.Expr), shape tensor.Shape, others ...tensor.Shape) driver.Step {
	step := &driver.Map{DType: r.dtype, Shape: shape, Out: driver.Dense(r.noise(shape.Len()), shape)}
	for _, input := range append([]tensor.Shape{shape}, others...) {
		step.Expr.Input(len(step.Inputs))
		step.Inputs = append(step.Inputs, driver.Broadcast(r.noise(input.Len()), input, len(shape)))
	}
	formula(&step.Expr)
	return step
}

func (r *rig) transposeOf(rows, columns int) driver.Step {
	shape := tensor.Shape{columns, rows}
	from := driver.View{Buffer: r.noise(shape.Len()), Strides: []int{1, columns}}
	return &driver.Copy{DType: r.dtype, Shape: shape, From: from, To: driver.Dense(r.noise(shape.Len()), shape)}
}

func (r *rig) reduceOf(reduction driver.Reduction, outer, extent, inner int) driver.Step {
	return r.reduceStep(reduction, driver.Axis{Outer: outer, Extent: extent, Inner: inner}, r.noise(outer*extent*inner))
}

func (r *rig) softmaxOf(outer, extent, inner int) driver.Step {
	size := outer * extent * inner
	return &driver.Softmax{DType: r.dtype, Axis: driver.Axis{Outer: outer, Extent: extent, Inner: inner}, X: r.noise(size), Out: r.noise(size)}
}

// poolOf halves a square image.
func (r *rig) poolOf(side, channels, window int) driver.Step {
	spans := make([]driver.Span, side/2)
	for o := range spans {
		spans[o] = driver.Span{Start: 2 * o, End: min(side, 2*o+window), Count: window}
	}
	return &driver.Pool{
		DType: r.dtype, Batch: 1, Channels: channels, Input: driver.Extent{1, side, side},
		Spans: [3][]driver.Span{{{End: 1, Count: 1}}, spans, spans},
		X:     r.noise(side * side * channels), Out: r.noise(side * side * channels / 4),
	}
}

// resizeOf doubles a square image.
func (r *rig) resizeOf(side, channels, width int) driver.Step {
	taps := driver.Taps{Width: width, Weight: slices.Repeat([]float64{0.5}, 2*side*width)}
	for i := range taps.Weight {
		taps.Index = append(taps.Index, min(side-1, i/width/2+i%width))
	}
	return &driver.Resize{
		DType: r.dtype, Batch: 1, Channels: channels, Input: driver.Extent{1, side, side},
		Taps: [3]driver.Taps{{Width: 1, Index: []int{0}}, taps, taps},
		X:    r.noise(side * side * channels), Out: r.noise(4 * side * side * channels),
	}
}

func product(e *driver.Expr) { e.Apply(driver.Mul, 0, 1) }

func gelu(e *driver.Expr) { e.Activate(driver.Activation{Kind: driver.Gelu}, 0) }

func swish(e *driver.Expr) { e.Activate(driver.Activation{Kind: driver.Swish}, 0) }

func scaledRelu(e *driver.Expr) {
	e.Activate(driver.Activation{Kind: driver.Relu}, e.Apply(driver.Add, e.Apply(driver.Mul, 0, 1), 2))
}

// typicalSteps have the sizes that matter in real models.
var typicalSteps = map[string]func(r *rig) driver.Step{
	"map/dense":       func(r *rig) driver.Step { return r.mapOf(product, tensor.Shape{6400, 24}, tensor.Shape{6400, 24}) },
	"map/per-channel": func(r *rig) driver.Step { return r.mapOf(product, tensor.Shape{6400, 24}, tensor.Shape{24}) },
	"map/per-row":     func(r *rig) driver.Step { return r.mapOf(product, tensor.Shape{6400, 24}, tensor.Shape{6400, 1}) },
	"map/gelu":        func(r *rig) driver.Step { return r.mapOf(gelu, tensor.Shape{6400, 24}) },
	"map/swish":       func(r *rig) driver.Step { return r.mapOf(swish, tensor.Shape{6400, 24}) },
	"map/chain": func(r *rig) driver.Step {
		return r.mapOf(scaledRelu, tensor.Shape{6400, 24}, tensor.Shape{24}, tensor.Shape{24})
	},
	"cast": func(r *rig) driver.Step {
		return &driver.Cast{From: r.dtype, To: tensor.Int32, Len: 153600, X: r.noise(153600), Out: r.noise(153600)}
	},
	"copy/to-channel-last":  func(r *rig) driver.Step { return r.transposeOf(3, 51200) },
	"copy/to-channel-first": func(r *rig) driver.Step { return r.transposeOf(51200, 3) },
	"copy/transpose":        func(r *rig) driver.Step { return r.transposeOf(384, 400) },
	"reduce/global-pool":    func(r *rig) driver.Step { return r.reduceOf(driver.Mean, 1, 6400, 24) },
	"reduce/short-rows":     func(r *rig) driver.Step { return r.reduceOf(driver.Sum, 3840, 40, 1) },
	"reduce/argmax":         func(r *rig) driver.Step { return r.reduceOf(driver.ArgMax, 8, 18385, 1) },
	"softmax/long":          func(r *rig) driver.Step { return r.softmaxOf(8, 18385, 1) },
	"softmax/short":         func(r *rig) driver.Step { return r.softmaxOf(3840, 40, 1) },
	"softmax/channels":      func(r *rig) driver.Step { return r.softmaxOf(1, 24, 6400) },
	"norm": func(r *rig) driver.Step {
		return &driver.Norm{DType: r.dtype, Rows: 1280, Width: 120, X: r.noise(153600), Out: r.noise(153600), ChannelScale: r.noise(120), Bias: r.noise(120)}
	},
	"pool/2x2":        func(r *rig) driver.Step { return r.poolOf(80, 24, 2) },
	"pool/3x3":        func(r *rig) driver.Step { return r.poolOf(48, 64, 3) },
	"resize/nearest":  func(r *rig) driver.Step { return r.resizeOf(40, 24, 1) },
	"resize/bilinear": func(r *rig) driver.Step { return r.resizeOf(40, 24, 2) },
}

func TestWarmTasksAllocateNothingAndCanBeCancelled(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for name, makeStep := range typicalSteps {
		r := newRig(tensor.Float32, 0)
		task, frame := r.prepare(t, makeStep(r), 2)
		require.Zero(t, testing.AllocsPerRun(20, func() { _ = task.Run(frame) }), name)
		frame.Context = cancelled
		require.ErrorIs(t, task.Run(frame), context.Canceled, name)
	}
}

func TestDeviceRefusesWhatItCannotRun(t *testing.T) {
	_, err := New(-1)
	require.ErrorContains(t, err, "the number of threads is -1")
	device, err := New(1)
	require.NoError(t, err)
	_, err = device.Prepare(&driver.Softmax{DType: tensor.Int32}, nil)
	require.ErrorContains(t, err, "cannot run the step softmax 0x0x0 in int32")
	_, err = device.Prepare(&driver.Resize{DType: tensor.Float32, Taps: [3]driver.Taps{{Width: 1, Index: []int{4}}, {Width: 1}, {Width: 1}}}, nil)
	require.ErrorContains(t, err, "a tap lies at 4")
}

func BenchmarkStep(b *testing.B) {
	for _, name := range slices.Sorted(maps.Keys(typicalSteps)) {
		b.Run(name, func(b *testing.B) {
			r := newRig(tensor.Float32, 0)
			r.benchmark(b, typicalSteps[name](r))
		})
	}
}

// BenchmarkReduce is what bench/reductions.py sets beside NumPy.
func BenchmarkReduce(b *testing.B) {
	const side = 4096
	r := newRig(tensor.Float32, 0)
	x := r.noise(side * side)
	for name, reduction := range map[string]driver.Reduction{"sum": driver.Sum, "max": driver.Maximum} {
		for along, axis := range map[string]driver.Axis{
			"all":   {Outer: 1, Extent: side * side, Inner: 1},
			"last":  {Outer: side, Extent: side, Inner: 1},
			"first": {Outer: 1, Extent: side, Inner: side},
		} {
			b.Run(name+"/"+along, func(b *testing.B) { r.benchmark(b, r.reduceStep(reduction, axis, x)) })
		}
	}
}
