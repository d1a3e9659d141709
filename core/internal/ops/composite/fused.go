package composite

import (
	"cmp"
	"strings"

	"github.com/pir/pir/core/internal/declare/legacy"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

const fcParams = `(Tensor input, Tensor w, Tensor? bias, int in_num_col_dims = 1, str activation_type = "", bool padding_weights = false) -> out`

// linears are the matmuls and convolutions with what follows them.
var linears = []row{
	{signature: "fc" + fcParams, ranks: "w:2", rule: one(fc)},
	{signature: "gemm_epilogue" + fcParams, ranks: "w:2", rule: one(fc)},
	{
		signature: `fused_gemm_epilogue(Tensor x, Tensor y, Tensor bias, bool trans_x = false, bool trans_y = false, str activation = "none")
			-> out, intermediate reserve_space`,
		legacy: op.Names{},
		rule: one(func(in prim.Args) term {
			sums := plus(in, in.In("x").Apply("matmul", in.In("y"), in.Bool("trans_x"), in.Bool("trans_y")), "bias")
			return activate(in, sums, withTanhGelu(in.Str("activation")))
		}),
	},
	{
		signature: "legacy_matmul(Tensor x, Tensor y, bool transpose_x = false, bool transpose_y = false, float alpha = 1) -> out",
		rule: one(func(in prim.Args) term {
			return in.In("x").Apply("matmul", in.In("y"), in.Bool("transpose_x"), in.Bool("transpose_y")).Times(in.Float("alpha"))
		}),
	},
	{
		signature: "batch_fc(Tensor input, Tensor w, Tensor bias) -> out", ranks: "input:3 w:3 bias:2", legacy: op.Names{},
		rule: one(func(in prim.Args) term {
			return in.In("input").Apply("matmul", in.In("w")).Add(in.In("bias").Unsqueeze(1))
		}),
	},
	{
		signature: "fusion_repeated_fc_relu(Tensor x, Tensor[] w, Tensor[] bias) -> intermediate Tensor[] relu_out, out",
		ranks:     "x:2 w:2", legacy: op.Names{}, rule: repeatedFC,
	},
	{
		signature: `fusion_squared_mat_sub(Tensor x, Tensor y, float scalar = 1)
			-> intermediate squared_x, intermediate squared_y, intermediate squared_xy, out`,
		legacy: op.Names{"squared_xy": "SquaredXY"},
		rule: func(in prim.Args) []term {
			x, y, product := in.In("x").Square(), in.In("y").Square(), in.In("x").Apply("matmul", in.In("y")).Square()
			return []term{x, y, product, product.Sub(x.Apply("matmul", y)).Times(in.Float("scalar"))}
		},
	},
	{
		signature: "weight_only_linear(Tensor x, Tensor weight, Tensor? bias, Tensor weight_scale, str weight_dtype, int arch = 80, int group_size = -1) -> out",
		legacy:    legacy.Verbatim("x weight bias weight_scale out group_size=-"),
		rule: one(func(in prim.Args) term {
			x := in.Wide("x")
			weight := in.In("weight").Apply("weight_dequantize", in.In("weight_scale").As(x.DType()),
				"weight_only_"+in.Str("weight_dtype"), in.Int("group_size"), in.Int("arch"))
			return plus(in, x.Apply("matmul", weight), "bias").As(in.DType("x"))
		}),
	},
	{
		signature: `fused_conv2d_add_act(Tensor input, Tensor filter, Tensor? bias, Tensor? residual_data, int[] strides = {1, 1},
			int[] paddings = {0, 0}, str padding_algorithm = "EXPLICIT", int[] dilations = {1, 1}, int groups = 1, str data_format = "NCHW",
			str activation = "relu", int[] split_channels = {}, bool exhaustive_search = false, int workspace_size_MB = 32,
			float fuse_alpha = 0) -> output, Tensor[] outputs`,
		ranks: "input:4 filter:4", rule: fusedConvolution,
	},
}

// withTanhGelu is for the kernels whose gelu is the approximate one.
func withTanhGelu(activation string) string {
	if activation == "gelu" {
		return "gelu_tanh"
	}
	return activation
}

// dense multiplies x, taken as a matrix whose rows are its first axes.
func dense(in prim.Args, x, w term, rowAxes int, bias string) term {
	if rowAxes < 1 || rowAxes >= x.Rank() {
		return refuse(in, "the rows are %d axes of %v, want at least one, and not all", rowAxes, x.Value.Type.Shape)
	}
	if rowAxes < x.Rank()-1 {
		x = x.Apply("flatten", rowAxes, -1)
	}
	sums := x.Apply("matmul", w)
	if in.Has(bias) {
		sums = sums.Add(in.In(bias).ReshapeTo(-1))
	}
	return activate(in, sums, in.Str("activation_type"))
}

func fc(in prim.Args) term {
	const padding = 4
	w := in.In("w")
	if in.Bool("padding_weights") {
		w = part(part(w, 0, 0, -padding), 1, 0, -padding)
	}
	return dense(in, in.In("input"), w, in.Int("in_num_col_dims"), "bias")
}

func repeatedFC(in prim.Args) []term {
	x, layers, biases := in.In("x"), in.List("w"), in.List("bias")
	if len(layers) != len(biases) || len(layers) == 0 {
		return []term{refuse(in, "it has %d weights and %d biases, want as many of each", len(layers), len(biases))}
	}
	for i, w := range layers {
		x = x.Apply("matmul", w).Add(biases[i].ReshapeTo(-1)).Map("relu")
		layers[i] = x
	}
	return []term{in.Vector(layers[:len(layers)-1]), x}
}

// fusedConvolution takes a filter in the layout of its images, as cuDNN does.
func fusedConvolution(in prim.Args) []term {
	filter, channels := in.In("filter"), 1
	if in.Layout() == op.ChannelsLast {
		filter, channels = filter.Transpose([]int{0, 3, 1, 2}), 3
	}
	sums := in.In("input").Apply("conv2d", filter, in.Ints("strides"), in.Ints("paddings"), in.Str("padding_algorithm"),
		in.Ints("dilations"), in.Int("groups"), in.Str("data_format"))
	if in.Has("bias") {
		sums = sums.Add(in.In("bias").ReshapeTo(-1).Along(channels, 4))
	}
	var out term
	if sums = plus(in, sums, "residual_data"); in.Str("activation") == "leaky_relu" {
		out = sums.Map("leaky_relu", in.Float("fuse_alpha"))
	} else {
		out = activate(in, sums, in.Str("activation"))
	}
	if sections := in.Ints("split_channels"); len(sections) > 0 {
		return []term{out, out.Apply("split", sections, channels)}
	}
	return []term{out, in.Vector(nil)}
}

// norms are layer norms with what comes before them.
var norms = []row{
	{
		signature: `fused_bias_residual_layernorm(Tensor x, Tensor? bias, Tensor? residual, Tensor? norm_weight, Tensor? norm_bias,
			float epsilon, float residual_alpha, int begin_norm_axis, float quant_scale, int quant_round_type, float quant_max_bound,
			float quant_min_bound) -> out, residual_out, intermediate mean, intermediate variance`,
		legacy: legacy.Verbatim("x bias residual norm_weight norm_bias out residual_out mean variance"),
		rule: func(in prim.Args) []term {
			sum := plus(in, in.In("x"), "bias")
			if in.Has("residual") {
				sum = sum.Add(in.In("residual").Times(in.Float("residual_alpha")))
			}
			out := sum
			if in.Has("norm_weight") || in.Has("norm_bias") {
				out = layerNorm(in, sum, "norm_weight", "norm_bias", in.Int("begin_norm_axis"))
			}
			return []term{quantized(in, out), sum}
		},
	},
	{
		signature: "skip_layernorm(Tensor x, Tensor y, Tensor scale, Tensor bias, float epsilon, int begin_norm_axis) -> out",
		ranks:     "x:2-9", legacy: op.Names{},
		rule: one(func(in prim.Args) term {
			return layerNorm(in, plus(in, in.In("x"), "y"), "scale", "bias", in.In("x").Rank()-1)
		}),
	},
	{
		signature: `fused_fc_elementwise_layernorm(Tensor x, Tensor w, Tensor y, Tensor? bias0, Tensor? scale, Tensor? bias1,
			int x_num_col_dims = 1, str activation_type = "", float epsilon = 1e-5, int begin_norm_axis = 1)
			-> out, intermediate mean, intermediate variance`,
		ranks: "w:2", legacy: op.Names{},
		rule: one(func(in prim.Args) term {
			sum := plus(in, dense(in, in.In("x"), in.In("w"), in.Int("x_num_col_dims"), "bias0"), "y")
			return layerNorm(in, sum, "scale", "bias1", in.Int("begin_norm_axis"))
		}),
	},
	{
		signature: "fused_embedding_eltwise_layernorm(Tensor[] ids, Tensor[] embs, Tensor bias, Tensor scale, float epsilon = 1e-5) -> out",
		ranks:     "ids:2-3 embs:2", legacy: op.Names{},
		rule: one(func(in prim.Args) term {
			ids, tables := in.List("ids"), in.List("embs")
			if len(ids) != len(tables) {
				return refuse(in, "it has %d ids and %d tables, want as many of each", len(ids), len(tables))
			}
			for i, table := range tables {
				tables[i] = ids[i].View(0, 1).Apply("embedding", table)
			}
			return layerNorm(in, in.Build("add_n", tables), "scale", "bias", 2)
		}),
	},
}

func layerNorm(in prim.Args, x term, scale, bias string, firstAxis int) term {
	return x.Apply("layer_norm", in.In(scale), in.In(bias), in.Float("epsilon"), firstAxis)
}

// quantized gives int8 if the op has a quant_scale. Its quant_round_type 0 takes halves to even, and 1 away from zero.
func quantized(in prim.Args, x term) term {
	if in.Float("quant_scale") <= 0 {
		return x
	}
	rounding := "legacy.round"
	if in.Int("quant_round_type") == 0 {
		rounding = "rint"
	}
	steps := x.Wide().Times(in.Float("quant_scale") * in.Float("quant_max_bound")).Map(rounding)
	return steps.Map("clip", in.Float("quant_min_bound"), in.Float("quant_max_bound")).As(tensor.Int8)
}

const functorParams = `(Tensor x, Tensor y, str[] functor_list, int axis = -1, float scale = 0, bool save_intermediate_out = false)
	-> out, intermediate intermediate_out`

var elementwises = []row{
	fusedBinary("add", "add"), fusedBinary("sub", "subtract"), fusedBinary("mul", "multiply"), fusedBinary("div", "divide"),
	{signature: "fused_elemwise_activation" + functorParams, legacy: op.Names{}, rule: composeFunctors},
	{signature: "fused_elemwise_add_activation" + functorParams, legacy: op.Names{}, rule: composeFunctors},
	{
		signature: `fused_bias_act(Tensor x, Tensor? bias, Tensor? dequant_scales, Tensor? shift, Tensor? smooth, str act_method = "gelu",
			str compute_dtype = "default", float quant_scale = -1, int quant_round_type = 1, float quant_max_bound = 127,
			float quant_min_bound = -127) -> out`,
		ranks:  "x:1-9",
		legacy: legacy.Verbatim("x bias dequant_scales shift smooth out"),
		rule:   one(biasAndActivate),
	},
	{
		signature: `fused_dropout_add(Tensor x, Tensor y, Tensor? seed_tensor, const Scalar p, bool is_test, str mode, int seed = 0,
			bool fix_seed = false) -> out, intermediate seed_offset`,
		traits: op.Random,
		legacy: legacy.Verbatim("x y seed_tensor out seed_offset"),
		rule: one(func(in prim.Args) term {
			return plus(in, in.In("x").Apply("dropout", in.In("seed_tensor"), in.Float("p"), in.Bool("is_test"), in.Str("mode"), in.Int("seed"), in.Bool("fix_seed")), "y")
		}),
	},
	{
		signature: "fusion_transpose_flatten_concat(Tensor[] x, int[] trans_axis, int flatten_axis, int concat_axis) -> out",
		ranks:     "x:1-9", legacy: op.Names{},
		rule: one(func(in prim.Args) term {
			items, axis := in.List("x"), in.Int("flatten_axis")
			for i, item := range items {
				if item = item.Apply("transpose", in.Ints("trans_axis")); axis < 0 || axis > item.Rank() {
					return refuse(in, "flatten_axis is %d, want 0 to %d", axis, item.Rank())
				}
				items[i] = item.Reshape(item.Volume(item.Axes()[:axis]), item.Volume(item.Axes()[axis:]))
			}
			return in.Build("concat", items, in.Int("concat_axis"))
		}),
	},
}

// aligned returns x and y, with the one of lower rank laid along the axis at which it starts in the other.
func aligned(in prim.Args) (x, y term) {
	x, y = in.In("x"), in.In("y")
	shorter := &y
	if x.Rank() < y.Rank() {
		shorter = &x
	}
	if axis := in.Int("axis"); axis >= 0 {
		for range max(x.Rank(), y.Rank()) - shorter.Rank() - axis {
			*shorter = shorter.Unsqueeze(shorter.Rank())
		}
	}
	return x, y
}

// fusedBinary ignores the scales of the operands, which serve only oneDNN's int8 kernels.
func fusedBinary(short, name string) row {
	return row{
		signature: "fused_elementwise_" + short + `(Tensor x, Tensor y, int axis = -1, str fuse_activation = "", float fuse_alpha = 0,
			float fuse_beta = 0, float fused_output_scale = 1, int[] fused_unsqueeze2_axes = {}, float scale_x = 1, float scale_y = 1,
			float scale_out = 1) -> out`,
		rule: one(func(in prim.Args) term {
			x, y := aligned(in)
			out, alpha, beta := x.Zip(name, y), in.Float("fuse_alpha"), in.Float("fuse_beta")
			switch activation := in.Str("fuse_activation"); activation {
			case "leaky_relu":
				out = out.Map(activation, alpha)
			case "clip":
				out = out.Map(activation, alpha, beta)
			case "hard_sigmoid":
				out = out.Map("hardsigmoid", alpha, beta)
			default:
				out = activate(in, out, strings.TrimSuffix(activation, "_erf"))
			}
			if axes := in.Ints("fused_unsqueeze2_axes"); len(axes) > 0 {
				out = out.Apply("unsqueeze", axes)
			}
			return out.Times(in.Float("fused_output_scale"))
		}),
	}
}

// composeFunctors applies the second functor and then the first. One is binary; if that is the first, the other takes y.
func composeFunctors(in prim.Args) []term {
	x, y := aligned(in)
	functors, binary := in.Strs("functor_list"), map[string]string{"elementwise_add": "add", "elementwise_mul": "multiply"}
	if len(functors) != 2 || (binary[functors[0]] == "") == (binary[functors[1]] == "") {
		return []term{refuse(in, "functor_list is %q, want elementwise_add or elementwise_mul, and an activation", functors)}
	}
	unary := func(x term, name string) term {
		if name == "scale" {
			return x.Times(in.Float("scale"))
		}
		return activate(in, x, withTanhGelu(name))
	}
	if name := binary[functors[0]]; name != "" {
		return []term{x.Zip(name, unary(y, functors[1])), unary(in.In("y"), functors[1])}
	}
	inner := x.Zip(binary[functors[1]], y)
	return []term{unary(inner, functors[0]), inner}
}

func biasAndActivate(in prim.Args) term {
	x, dtype := in.Wide("x"), in.DType("x")
	if in.Has("dequant_scales") {
		x = x.As(tensor.Float32).Mul(in.In("dequant_scales").As(tensor.Float32))
		dtype = cmp.Or(map[string]tensor.DType{"fp16": tensor.Float16, "bf16": tensor.BFloat16}[in.Str("compute_dtype")], tensor.Float32)
	}
	x = plus(in, x, "bias")
	if gate, gated := map[string]string{"swiglu": "silu", "geglu": "gelu"}[in.Str("act_method")]; gated {
		halves := x.Reshape(x.Dims(0, x.Rank()-1), in.Sizes(2, -1))
		x = activate(in, pick(halves, x.Rank()-1, 0), gate).Mul(pick(halves, x.Rank()-1, 1))
	} else {
		x = activate(in, x, in.Str("act_method"))
	}
	if x = plus(in, x, "shift"); in.Has("smooth") {
		x = x.Mul(in.In("smooth").As(x.DType()))
	}
	return quantized(in, x.As(dtype))
}
