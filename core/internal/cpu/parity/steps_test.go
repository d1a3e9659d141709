//go:build vulkan

package parity

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

const f32 = tensor.Float32

var (
	nan, inf = float32(math.NaN()), float32(math.Inf(1))
	edges    = []float32{0, 1e-6, -0.01, 0.29, -0.31, 0.49, 0.51, 0.999, 1, -1, 1.7, -2.5, 6, -30, 80, -200, 200, inf, -inf, nan}
)

func TestMapAtTheEdges(t *testing.T) {
	r, n := newRig(t), len(edges)
	x := r.holding(edges...)
	views := []driver.View{across(x), down(x)}
	check := func(last func(e *driver.Expr, a, b driver.Term)) {
		var e driver.Expr
		last(&e, e.Input(0), e.Input(1))
		r.compare(&driver.Map{DType: f32, Shape: tensor.Shape{n, n}, Expr: e, Inputs: views, Out: r.dense(n, n)}, 1e-5)
	}
	for opcode := driver.Neg; opcode <= driver.LastOpcode; opcode++ {
		check(func(e *driver.Expr, a, b driver.Term) { e.Apply(opcode, a, b, e.Constant(3)) })
	}
	for kind := driver.Identity; kind <= driver.GeluTanh; kind++ {
		check(func(e *driver.Expr, a, _ driver.Term) {
			e.Activate(driver.Activation{Kind: kind, Alpha: 0.2, Beta: 0.5}, a)
		})
	}
}

// mapPairs compares an instruction on each of some values with each of some others.
func (r *rig) mapPairs(opcode driver.Opcode, xs, ys []float32, tolerance float64) {
	var e driver.Expr
	e.Apply(opcode, e.Input(0), e.Input(1))
	shape := tensor.Shape{len(xs), len(ys)}
	r.compare(&driver.Map{DType: f32, Shape: shape, Expr: e, Inputs: []driver.View{down(r.holding(xs...)), across(r.holding(ys...))}, Out: r.dense(shape...)}, tolerance)
}

// Vulkan promises nothing of its own sin and cos outside [-π, π].
func TestTrigonometryOfAnySize(t *testing.T) {
	r := newRig(t)
	var angles []float32
	for i := range 5000 {
		angles = append(angles, math.Float32frombits(r.random.Uint32()), float32(i-2500)/100, float32(float64(i*i)*math.Pi/2))
	}
	for _, opcode := range []driver.Opcode{driver.Sin, driver.Cos, driver.Atan, driver.Round} {
		r.mapPairs(opcode, angles, []float32{0}, 3e-7)
	}
}

func TestPowers(t *testing.T) {
	r := newRig(t)
	r.mapPairs(driver.Pow, []float32{-10, -3, -2, -1, 0, 1, 2, 3, 7, 10}, []float32{0, 1, 2, 3, 4, 7}, 0)
	r.mapPairs(driver.Pow, []float32{-2, 0.5, 2, 4}, []float32{-60, -20, -3, 17, 31, 62}, 0)
	r.mapPairs(driver.Pow, []float32{1e-30, 0.013, 0.7, 1.0001, 1.42, 9, 10000, 3e37, -1, -1.1},
		[]float32{-1e30, -21.5, -3, -0.97, 1e-9, 0.3, 0.5, 1.01, 8.9, 25}, 2e-6)
	r.mapPairs(driver.Pow, []float32{-2, -1, -0.5, 1}, []float32{1<<24 - 1, 1 << 24, 3e38}, 0)
}

func TestSample(t *testing.T) {
	r := newRig(t)
	for _, input := range []driver.Extent{{1, 4, 5}, {3, 4, 5}, {1, 1, 1}} {
		for _, whole := range []bool{false, true} {
			const points = 500
			axes := min(3, 1+input[0])
			at := make([]float32, 2*points*axes)
			for i := range at {
				if at[i] = 8*r.random.Float32() - 2; whole || i%7 == 0 {
					at[i] = float32(math.Round(float64(at[i])))
				}
			}
			at[0], at[10], at[20], at[30] = nan, inf, -inf, 3e30
			r.compare(&driver.Sample{
				DType: f32, Batch: 2, Channels: 3, Points: points, Axes: axes, Input: input, Whole: whole,
				X: r.noise(2, 3, input.Len()), At: r.holding(at...), Out: r.noise(2, 3, points),
			}, 1e-6)
		}
	}
}

// A whole quotient that came out a little short would lose 1 to a floor or a cast.
func TestWholeQuotientsAreExact(t *testing.T) {
	const n = 300
	r := newRig(t)
	var counting []float32
	for i := range n {
		counting = append(counting, float32(1+i))
	}
	x := r.holding(counting...)
	views := []driver.View{across(x), down(x)}
	var e driver.Expr
	a, b := e.Input(0), e.Input(1)
	e.Apply(driver.Div, e.Apply(driver.Mul, a, b), b)
	r.compare(&driver.Map{DType: f32, Shape: tensor.Shape{n, n}, Expr: e, Inputs: views, Out: r.dense(n, n)}, 0)
}

func TestLargestMap(t *testing.T) {
	r := newRig(t)
	step := &driver.Map{DType: f32, Shape: tensor.Shape{300}, Out: r.dense(300)}
	for i := range 8 {
		step.Inputs = append(step.Inputs, r.dense(300))
		step.Expr.Input(i)
	}
	for i := 8; i < 64; i++ {
		step.Expr.Apply(driver.Sub, driver.Term(i-1), driver.Term(i%8))
	}
	r.compare(step, 0)
	step.Expr.Constant(1)
	require.False(t, r.accelerator.Supports(step, 0))
}

func (r *rig) epilogue(channels, size int) driver.Epilogue {
	return driver.Epilogue{
		ChannelScale: r.noise(channels), Bias: r.noise(channels), Residual: r.noise(size),
		Activation: driver.Activation{Kind: driver.LeakyRelu, Alpha: 0.1}, Affine: true, Scale: 0.5, Shift: 2,
	}
}

func TestGEMM(t *testing.T) {
	r := newRig(t)
	for _, size := range [][3]int{{1, 1, 1}, {129, 33, 9}, {5, 70, 64}, {8, 36, 17}, {3, 4, 0}, {9, 4, 0}, {0, 4, 2}, {250, 60, 20}, {127, 63, 35}} {
		m, n, k := size[0], size[1], size[2]
		turned := driver.View{Buffer: r.noise(3*n*k + 1), Offset: 1, Strides: []int{0, n * k, 1, k}}
		r.compare(&driver.GEMM{
			DType: f32, Batch: tensor.Shape{2, 3}, M: m, N: n, K: k, A: r.dense(2, 3, m, k), B: turned, Out: r.dense(2, 3, m, n), Epilogue: r.epilogue(n, 6*m*n),
		}, 1e-5)
		for _, a := range []driver.View{r.dense(2, m, k), {Buffer: r.noise(m, k), Strides: []int{0, 1, m}}} {
			r.compare(&driver.GEMM{DType: f32, Batch: tensor.Shape{2}, M: m, N: n, K: k, A: a, B: r.dense(2, k, n), Out: r.dense(2, m, n)}, 1e-5)
		}
	}
	const deepest = 1 << 17
	for _, m := range []int{1, 9} {
		r.compare(&driver.GEMM{DType: f32, M: m, N: 2, K: deepest, A: r.dense(m, deepest), B: r.dense(deepest, 2), Out: r.dense(m, 2)}, 1e-4)
	}
}

func TestConv(t *testing.T) {
	r, one := newRig(t), driver.Extent{1, 1, 1}
	pointwise := driver.Window{Input: driver.Extent{1, 2, 3}, Output: driver.Extent{1, 2, 3}, Size: one, Stride: one, Dilation: one}
	r.compareConvs(pointwise, [][3]int{{5, 7, 1}, {8, 36, 1}})
	window := driver.Window{
		Input: driver.Extent{3, 9, 11}, Output: driver.Extent{2, 6, 10},
		Size: driver.Extent{2, 3, 2}, Stride: driver.Extent{1, 2, 3}, Dilation: driver.Extent{2, 1, 2}, Pad: driver.Extent{1, 2, 0},
	}
	r.compareConvs(window, [][3]int{{3, 40, 1}, {20, 18, 2}, {6, 6, 6}, {8, 8, 8}, {4, 8, 4}, {9, 2, 1}, {8, 24, 2}, {10, 16, 2}, {12, 61, 1}, {3, 64, 1}})
}

// compareConvs takes the input channels, the output channels and the groups of each.
func (r *rig) compareConvs(window driver.Window, cases [][3]int) {
	for _, transposed := range []bool{false, true} {
		for _, channels := range cases {
			in, out, groups := channels[0], channels[1], channels[2]
			size := 2 * window.Output.Len() * out
			step := &driver.Conv{
				DType: f32, Batch: 2, InChannels: in, OutChannels: out, Groups: groups, Transposed: transposed, Window: window,
				X: r.noise(2, window.Input.Len(), in), Filter: r.noise(in*out/groups, window.Size.Len()), Out: r.noise(size), Epilogue: r.epilogue(out, size),
			}
			r.compare(step, 1e-5)
			r.weights = []driver.Buffer{step.Filter, step.Bias}
			r.compare(step, 1e-5)
		}
	}
}

var axes = []driver.Axis{
	{Outer: 300, Extent: 3, Inner: 1}, {Outer: 3, Extent: 500, Inner: 5}, {Outer: 1, Extent: 2100, Inner: 40}, {Outer: 2, Extent: 140001, Inner: 1},
	{Outer: 5, Extent: 1301, Inner: 1}, {Outer: 3, Extent: 0, Inner: 1}, {Outer: 2, Extent: 0, Inner: 2},
}

// TestTeams covers the shaders whose threads share a line, with and without subgroups.
func TestTeams(t *testing.T) {
	r := newRig(t)
	r.compareReductions(driver.Sum, driver.Mean, driver.Prod, driver.Maximum, driver.Minimum, driver.SumAbs, driver.SumSquares, driver.ArgMax, driver.ArgMin)
	r.compareSoftmaxAndNorm()

	t.Setenv("PIR_GPU", "portable")
	r = newRig(t)
	r.compareReductions(driver.Sum, driver.ArgMax)
	r.compareSoftmaxAndNorm()
}

func (r *rig) compareReductions(reductions ...driver.Reduction) {
	for _, reduction := range reductions {
		words, tolerance := 1, 1e-4
		if reduction >= driver.ArgMax {
			words, tolerance = 2, 0
		}
		check := func(a driver.Axis, x driver.Buffer) {
			r.compare(&driver.Reduce{DType: f32, Reduction: reduction, Axis: a, X: x, Out: r.noise(a.Outer, a.Inner, words)}, tolerance)
		}
		for _, a := range axes {
			check(a, r.noise(a.Outer, a.Extent, a.Inner))
		}
		check(driver.Axis{Outer: 4, Extent: 3, Inner: 1}, r.holding(1, nan, 2, nan, 3, 3, inf, -inf, inf, -inf, -inf, -inf))
		long := slices.Concat(slices.Repeat([]float32{-1}, 3000), []float32{nan}, slices.Repeat([]float32{-inf}, 2999))
		check(driver.Axis{Outer: 3, Extent: 2000, Inner: 1}, r.holding(long...))
	}
}

func (r *rig) compareSoftmaxAndNorm() {
	for _, other := range []bool{false, true} {
		for _, a := range axes[:5] {
			rows, size := a.Outer*a.Inner, a.Outer*a.Extent*a.Inner
			r.compare(&driver.Softmax{DType: f32, Log: other, Axis: a, X: r.noise(size), Out: r.noise(size)}, 1e-6)
			r.compare(&driver.Norm{
				DType: f32, Rows: rows, Width: a.Extent, Epsilon: 1e-3, RMS: other, X: r.noise(size), Out: r.noise(size),
				ChannelScale: r.noise(a.Extent), Bias: r.noise(a.Extent), Mean: r.noise(rows), Variance: r.noise(rows),
			}, 1e-5)
		}
		x := r.holding(0, -inf, -100, 1, nan, 2, -inf, -inf, -inf)
		r.compare(&driver.Softmax{DType: f32, Log: other, Axis: driver.Axis{Outer: 3, Extent: 3, Inner: 1}, X: x, Out: r.noise(9)}, 1e-6)
	}
}

func TestPoolAndResize(t *testing.T) {
	r, input := newRig(t), driver.Extent{2, 4, 5}
	span := func(start, end, count int) driver.Span { return driver.Span{Start: start, End: end, Count: count} }
	x := r.noise(2, input.Len(), 3)
	tensor.Values[float32](r.buffers[x])[4] = nan
	for _, spans := range [][3][]driver.Span{
		{{span(0, 2, 2)}, {span(0, 2, 3), span(1, 4, 3)}, {span(0, 3, 3), span(2, 5, 3), span(5, 5, 1)}},
		{{span(0, 2, 2)}, {span(0, 4, 6)}, {span(0, 5, 5)}},
	} {
		for _, average := range []bool{false, true} {
			pool := &driver.Pool{DType: f32, Average: average, Batch: 2, Channels: 3, Input: input, Spans: spans, X: x}
			pool.Out = r.noise(2, pool.Output().Len(), 3)
			r.compare(pool, 1e-6)
		}
	}
	r.compare(&driver.Resize{DType: f32, Batch: 2, Channels: 3, Input: input, X: x, Out: r.noise(2, 3, 2, 1, 3), Taps: [3]driver.Taps{
		{Width: 1, Index: []int{1, 0, 1}, Weight: []float64{1, 1, 1}},
		{Width: 2, Index: []int{0, 1, 2, 3}, Weight: []float64{0.25, 0.75, 0.5, 0.5}},
		{Width: 4, Index: []int{1, 2, 4, 4}, Weight: []float64{-0.1, 0.6, 0.7, -0.2}},
	}}, 1e-6)
}
