package doctor

import (
	"fmt"
	"math"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

// steps has every kind of step, at sizes that fill no vector or tile evenly and that reach each algorithm.
// Where an op jumps, as a comparison does, it reads feeds, so that rounding before it cannot matter.
var steps = []program{
	{"gemm", func(g *graph) {
		x := g.Feed(2, 131, 70)
		g.Fetch(
			g.Value("relu", g.linear(x, 133)), g.linear(g.Feed(270, 32), 256), g.linear(g.Feed(1, 301), 67), g.linear(g.Feed(150, 40), 3),
			g.Value("matmul", x, g.Feed(2, 19, 70), false, true), g.Value("matmul", x, g.Feed(2, 131, 9), true),
		)
	}},
	{"large gemm", func(g *graph) {
		g.Fetch(g.Value("gelu", g.linear(g.Feed(139, 250), 203)), g.conv(g.Feed(1, 60, 23, 25), 140, 3, 2, 1))
	}},
	{"gemm with float16 weights", narrowed(tensor.Float16)},
	{"gemm with bfloat16 weights", narrowed(tensor.BFloat16)},
	{"gemm with int8 weights", narrowed(tensor.Int8)},
	{"gemm and convolution in int8", func(g *graph) {
		g.int8 = true
		g.Fetch(g.linear(g.Feed(67, 384), 200), g.conv(g.Feed(1, 256, 9, 11), 136, 1, 1, 1), g.conv(g.Feed(1, 64, 13, 15), 72, 3, 2, 1))
	}},
	{"convolution", func(g *graph) {
		g.Fetch(
			g.Value("hardswish", g.conv(g.Feed(2, 3, 33, 35), 20, 3, 2, 1)), g.conv(g.Feed(1, 24, 15, 17), 70, 1, 1, 1),
			g.conv(g.Feed(1, 16, 12, 13), 24, 5, 2, 2), g.conv(g.Feed(1, 64, 26, 30), 64, 3, 1, 1),
		)
	}},
	{"depthwise convolution", func(g *graph) {
		x := g.Feed(2, 44, 17, 19)
		g.Fetch(g.conv(x, 44, 3, 1, 44), g.conv(x, 44, 5, 2, 44), g.conv(g.Feed(1, 3, 9, 9), 6, 3, 1, 3))
	}},
	{"transposed convolution", func(g *graph) {
		x := g.Feed(1, 24, 9, 11)
		g.Fetch(
			g.Value("conv2d_transpose", x, g.filter(24, 24, 20, 2, 2), []int{2, 2}),
			g.Value("conv2d_transpose", x, g.filter(54, 24, 9, 3, 3), []int{2, 2}, []int{1, 1}),
		)
	}},
	{"chain of convolutions", func(g *graph) {
		x := g.Value("relu", g.conv(g.Feed(1, 8, 96, 67), 32, 1, 1, 1))
		g.Fetch(g.conv(g.Value("relu", g.conv(x, 32, 3, 1, 32)), 8, 1, 1, 1))
	}},
	{"gradient of a depthwise filter", func(g *graph) {
		g.Fetch(g.conv(g.Feed(2, 20, 9, 11), 20, 3, 1, 20))
		g.Inputs["cotangent.0"] = g.Noise(2, 20, 9, 11)
		g.Model, g.failure = g.Model.Gradient(core.GradientOptions{Of: []string{"w0"}})
	}},
	{"attention", func(g *graph) {
		q, k, v := g.Feed(2, 3, 37, 24), g.Feed(2, 3, 150, 24), g.Feed(2, 3, 150, 24)
		g.Fetch(g.attention(q, k, v, nil), g.attention(g.Feed(2, 3, 1, 24), k, v, g.Feed(2, 1, 1, 150)))
	}},
	{"attention to a KV cache", func(g *graph) {
		cache, end := g.Feed(1, 2, 70, 16), g.holding(tensor.Vector[int64](41))
		g.Fetch(g.Value("fused.attention", g.Feed(1, 2, 1, 16), cache, g.Feed(1, 2, 70, 16), nil, end, end, ir.Named{"scale": 0.25}))
	}},
	{"update", func(g *graph) {
		start, end := g.holding(tensor.Vector[int64](3)), g.holding(tensor.Vector[int64](5))
		g.Fetch(g.Value("set_value_with_tensor", g.Feed(3, 9, 21), g.Feed(3, 2, 21), start, end, []int{1}, []int{1}))
	}},
	{"arithmetic", func(g *graph) {
		x, y := g.Feed(33, 47), g.Feed(47)
		positive := g.Value("scale", g.Value("abs", x), 3, 0.1)
		g.Fetch(g.each([]string{"add", "subtract", "multiply", "maximum", "minimum"}, x, y)...)
		g.Fetch(g.each([]string{"sqrt", "log", "exp", "erf", "sin", "cos", "atan"}, positive)...)
		g.Fetch(g.Value("divide", y, positive), g.Value("elementwise_pow", positive, y))
		g.Fetch(g.each([]string{"floor", "round"}, g.Value("scale", x, 8))...)
	}},
	{"activations", func(g *graph) {
		// The second feed has the values at which fast math overflows.
		for _, x := range []*ir.Value{g.Value("scale", g.Feed(1001), 6), g.holding(tensor.Vector[float32](-200, -90, -20, 0, 1e-20, 20, 90, 200))} {
			g.Fetch(g.each([]string{"relu", "relu6", "leaky_relu", "hardsigmoid", "hardswish", "sigmoid", "swish", "tanh", "gelu"}, x)...)
			g.Fetch(g.Value("gelu", x, true))
		}
	}},
	{"reductions", func(g *graph) {
		for _, x := range []*ir.Value{g.Feed(37, 301), g.Feed(3, 70, 21), g.Feed(1, 40003)} {
			g.Fetch(g.each([]string{"sum", "mean", "max", "min"}, x, []int{1})...)
			g.Fetch(g.each([]string{"argmax", "argmin"}, x, 1)...)
		}
		negative := g.Value("scale", g.Feed(5, 130), 1, -2)
		g.Fetch(g.Value("max", negative, []int{1}), g.Value("prod", g.Value("scale", negative, 0.5), []int{0}))
	}},
	{"softmax", func(g *graph) {
		for _, x := range []*ir.Value{g.Feed(37, 11), g.Value("scale", g.Feed(3, 2501), 100), g.Feed(3, 70, 21)} {
			g.Fetch(g.each([]string{"softmax", "log_softmax"}, x, 1)...)
		}
	}},
	{"normalization", func(g *graph) { g.Fetch(g.layerNorm(g.Feed(2, 19, 45)), g.layerNorm(g.Feed(1, 3, 2501))) }},
	{"pooling", func(g *graph) {
		x := g.Feed(2, 21, 13, 15)
		for _, kind := range []string{"max", "avg"} {
			g.Fetch(g.Value("pool2d", x, []int{3, 3}, []int{2, 2}, []int{1, 1}, ir.Named{"pooling_type": kind}))
			g.Fetch(g.Value("pool2d", x, []int{1, 1}, ir.Named{"pooling_type": kind, "adaptive": true}))
		}
	}},
	{"resizing", func(g *graph) {
		x := g.Feed(2, 21, 7, 9)
		for _, method := range []string{"nearest", "bilinear", "bicubic"} {
			g.Fetch(g.Value(method+"_interp", x, ir.Named{"out_h": 14, "out_w": 20, "interp_method": method}))
		}
	}},
	{"grid sampling", func(g *graph) {
		g.Fetch(g.Value("grid_sample", g.Feed(2, 5, 9, 11), g.Value("scale", g.Feed(2, 13, 15, 2), 1.2)))
	}},
	{"copies", func(g *graph) {
		for _, dtype := range []tensor.DType{tensor.Int8, tensor.Float16, tensor.Float32, tensor.Int64} {
			x := g.integers(dtype, 100, 3, 37, 41)
			g.Fetch(g.Value("transpose", x, []int{0, 2, 1}), g.Value("flip", x, []int{2}), g.Value("concat", []*ir.Value{x, x}, 1))
		}
	}},
	{"casts", func(g *graph) {
		x := g.holding(g.noise(100, 333))
		for _, dtype := range []tensor.DType{tensor.Bool, tensor.Int8, tensor.Int32, tensor.Int64, tensor.Float16, tensor.BFloat16} {
			g.Fetch(g.Value("cast", x, dtype), g.Value("cast", g.integers(dtype, 100, 333), tensor.Float32))
		}
	}},
	{"gathering", func(g *graph) {
		x := g.Feed(11, 11, 19)
		g.Fetch(
			g.Value("gather", x, g.indices(11, 30), 1), g.Value("gather_nd", x, g.indices(11, 7, 2)),
			g.Value("take_along_axis", x, g.indices(19, 11, 11, 5), 2),
		)
	}},
	{"top k", func(g *graph) {
		for _, x := range []*ir.Value{g.Feed(3, 1001), g.Feed(2, 45, 3)} {
			g.Fetch(g.Op("topk", x, 20, 1).Results()...)
		}
	}},
	{"comparisons and where", func(g *graph) {
		for _, dtype := range []tensor.DType{tensor.Float32, tensor.Int32, tensor.Int64} {
			x, y := g.integers(dtype, 5, 9, 37), g.integers(dtype, 5, 9, 37)
			g.Fetch(g.Value("equal", x, y), g.Value("where", g.Value("less_than", x, y), x, y))
		}
	}},
	{"integer arithmetic", func(g *graph) {
		for _, dtype := range []tensor.DType{tensor.Int32, tensor.Int64} {
			x, y := g.integers(dtype, 1e6, 41, 4), g.holding(tensor.Vector[int64](-7, 1, 3, 100003).As(dtype))
			g.Fetch(g.each([]string{"add", "subtract", "multiply", "maximum", "bitwise_xor", "floor_divide", "remainder"}, x, y)...)
		}
	}},
}

// narrowed multiplies by weights that are stored in a dtype, as a decoder and as an encoder do.
func narrowed(dtype tensor.DType) func(*graph) {
	return func(g *graph) {
		g.Fetch(g.linear(g.Feed(1, 520), 523), g.linear(g.Feed(35, 520), 524))
		g.failure = g.Model.NarrowWeights(dtype)
	}
}

// Fetch adds to the model's outputs.
func (g *graph) Fetch(values ...*ir.Value) {
	for _, v := range values {
		g.Op("fetch", v, fmt.Sprint("y", g.fetches), g.fetches)
		g.fetches++
	}
}

// each applies several ops to the same arguments.
func (g *graph) each(ops []string, args ...any) (results []*ir.Value) {
	for _, name := range ops {
		results = append(results, g.Value(name, args...))
	}
	return results
}

// holding adds a feed with a given input.
func (g *graph) holding(t *tensor.Tensor) *ir.Value {
	name := fmt.Sprint("x", len(g.Inputs))
	g.Inputs[name] = t
	return g.Value("data", name, []int(t.Shape()), t.DType())
}

// noise returns values between -bound and bound.
func (g *graph) noise(bound float64, shape ...int) *tensor.Tensor {
	t := g.Noise(shape...)
	for i, values := 0, tensor.Values[float32](t); i < len(values); i++ {
		values[i] *= float32(bound)
	}
	return t
}

func (g *graph) integers(dtype tensor.DType, bound float64, shape ...int) *ir.Value {
	return g.holding(g.noise(bound, shape...).As(tensor.Int64).As(dtype))
}

func (g *graph) indices(extent int, shape ...int) *ir.Value {
	t := g.noise(float64(extent), shape...).As(tensor.Int64)
	for i, values := 0, tensor.Values[int64](t); i < len(values); i++ {
		values[i] = (values[i] + int64(extent)) % int64(extent)
	}
	return g.holding(t)
}

// filter is a weight whose sums of so many terms keep the size of the values.
func (g *graph) filter(terms int, shape ...int) *ir.Value {
	return g.Constant(g.noise(math.Sqrt(3/float64(terms)), shape...))
}
