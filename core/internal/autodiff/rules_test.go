package autodiff_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/testenv"
)

type (
	named = ir.Named
	is    = []int
)

// each calls several ops with the same arguments.
func each(names string, args ...any) list {
	var calls list
	for name := range strings.FieldsSeq(names) {
		calls = append(calls, call(name, args...))
	}
	return calls
}

var (
	mask        = constant(tensor.Bool, is{2, 3}, 1, 0, 1, 0, 0, 1)
	complexPair = call("as_complex", x(3, 2))
	// lateAxis is 1, which only the run can tell.
	lateAxis = call("cast", call("floor", within(1.2, 1.8, 1)), tensor.Int32)
	// someZeros has rows with no, one and two zeros.
	someZeros = call("multiply", x(3, 3), constant(tensor.Float64, is{3, 3}, 1, 1, 1, 1, 0, 1, 0, 1, 0))
)

func mathCalls() list {
	return slices.Concat(
		each(`abs square exp expm1 sin cos tan atan sinh cosh tanh asinh erf i0 i0e i1 i1e sign floor ceil trunc rint round legacy.round
			relu relu6 hardtanh sigmoid logsigmoid softsign tanh_shrink thresholded_relu hardsigmoid leaky_relu elu celu hardswish silu
			swish gelu selu softplus mish stanh hardshrink softshrink assign share_data memcpy memcpy_d2h memcpy_h2d swiglu`, within(-7, 7, 4, 6)),
		each("sqrt rsqrt reciprocal log log2 log10 log1p acosh lgamma gammaln digamma", within(1.5, 3, 5)),
		each("asin acos atanh erfinv logit", within(0.1, 0.9, 5)),
		each("add subtract multiply divide remainder floor_divide trunc_divide heaviside copysign maximum minimum fmax fmin atan2",
			x(2, 1, 4), within(0.3, 0.8, 3, 1)),
		each("real imag angle abs", complexPair),
		list{
			call("as_real", call("conj", call("multiply", call("exp", complexPair), call("complex", x(3), x())))),
			call("elementwise_pow", within(0.5, 2, 2, 3), x(3)), call("pow", within(0.5, 2, 3), 2.5), call("pow", x(3), 0),
			call("polygamma", within(1, 2, 3), 2), call("gelu", x(5), true), call("softplus", within(-3, 3, 8), 2, 1.5),
			call("elu", x(6), -0.5), call("celu", x(6), 0.5), call("scale", x(3), 2, 1, false), call("clip", x(8), -0.5, 0.25),
			call("cast", x(3), tensor.Float64), call("add_n", list{x(2), x(2)}), call("where", mask, x(3), x(2, 1)),
			call("lerp", x(2, 3), x(3), x()), call("prelu", x(2, 3, 2), x(1)), call("prelu", x(2, 3, 2), x(3), "NCHW", "channel"),
			call("prelu", x(2, 2, 3), x(3), "NHWC", "channel"), call("prelu", x(2, 3, 2), x(1, 3, 2), "NCHW", "element"),
			call("rrelu", x(6), named{"is_test": true}), call("maxout", x(1, 4, 2, 2), 2), call("maxout", x(1, 2, 2, 4), 2, -1),
			call("full_like", x(2), 3), call("fill", x(2), 3), call("full_", x(2), is{2}, 1, tensor.Float64),
			call("full_batch_size_like", x(2), is{1, 3}, tensor.Float64), call("assign_out_", x(2), x(2)),
			call("assign_value_", x(1), is{1}, tensor.Float64, []float64{2}), call("full_with_tensor", x(1), is{2, 2}, tensor.Float64),
			call("increment", x(1)), call("depend", x(2), list{x(1)}),
		})
}

func reduceCalls() list {
	return slices.Concat(
		each("sum mean prod max min amax amin logsumexp frobenius_norm variance", x(2, 3, 4), is{0, -1}),
		each("sum mean max", x(2, 3, 2), lateAxis),
		each("mean prod max amin", x(2, 3), is{1}, true),
		each("sum mean prod max mean_all softmax log_softmax cumsum cummax", x()),
		each("sum mean_all softmax log_softmax cumsum logcumsumexp cummax cummin squared_l2_norm", x(2, 3)),
		each("cumsum logcumsumexp", x(2, 3), 0, true, false, true),
		list{
			call("prod", someZeros, is{1}), call("cumprod", someZeros, 1), call("cumprod", someZeros, 1, true, true),
			call("cumsum", x(2, 3), 1, false, true), call("reduce_as", x(2, 3, 4), x(3, 1)),
			call("p_norm", x(2, 3)), call("p_norm", x(2, 3), 1), call("p_norm", x(2, 3), 3, 0), call("p_norm", x(2, 3), math.Inf(-1)),
			call("p_norm", x(2, 3), 0), call("p_norm", x(2, 3), named{"porder": -1.5, "asvector": true}), call("renorm", x(3, 4), 3, 0, 0.9),
		})
}

func shapeCalls() list {
	return slices.Concat(
		each("flatten squeeze tril triu diag diagonal trace diag_embed unstack unbind fill_diagonal", x(3, 3)),
		each("flip reverse unsqueeze", x(2, 3), is{-1}),
		each("pixel_shuffle pixel_unshuffle channel_shuffle shuffle_channel temporal_shift", x(2, 4, 2, 2), 2),
		each("concat stack", list{x(2, 3), x(2, 3)}, -1),
		each("concat", list{x(2, 3), x(2, 1)}, lateAxis),
		list{
			call("reshape", x(2, 3), is{3, -1}), call("transpose", x(2, 3, 4), is{-1, 0, 1}), call("roll", x(2, 3), is{1, -2}, is{0, 1}),
			call("roll", x(2, 3), is{2}), call("expand", x(3, 1), is{2, 3, 2}), call("expand_as", x(1, 2), x(3, 2)),
			call("tile", x(2, 3), is{2, 1, 2}), call("broadcast_tensors", list{x(2, 1), x(3)}), call("meshgrid", list{x(2), x(3)}),
			call("split", x(2, 5), is{1, -1, 2}, 1), call("split_with_num", x(4, 2), 2), call("diag", x(3), 1, 5),
			call("slice", x(3, 4), is{-1, 0}, is{-3, 1}, is{99, 2}), call("slice", x(3, 4), is{0}, is{-1}, is{0}, is{1}, is{0}),
			call("slice", x(3), is{0}, is{1}, is{2}, is{1}, is{0}), call("slice", x(3, 2), is{0}, is{2}, is{1}),
			call("strided_slice", x(3, 5), is{1}, is{4}, is{0}, is{-2}), call("crop", x(3, 4), is{2, 2}, is{1, 1}),
			call("set_value", x(3, 4), is{1}, is{4}, is{2}, is{1}, named{"shape": is{1}, "values": []float64{3}}),
			call("set_value_with_tensor", x(3, 4), x(2), is{1}, is{4}, is{2}, is{1}), call("fill_diagonal_tensor", x(3, 4), x(3), 1),
			call("trace", x(2, 3, 4), 1, -1, 0), call("pad", x(2, 3), is{1, 0, 2, 1}, 3),
			call("pad3d", x(1, 1, 2, 3, 3), is{2, 1, 0, 1, 1, 0}, "reflect"), call("pad3d", x(1, 2, 2, 2, 1), is{1, 1, 0, 1, 1, 0}, "constant", 2, "NDHWC"),
		})
}

func indexCalls() list {
	along, pairs := constant(tensor.Int64, is{2, 3}, 0, 2, 0, 3, 3, -1), constant(tensor.Int64, is{3, 2}, 0, 1, 1, 2, 0, 1)
	calls := slices.Concat(
		each("gather index_select", x(2, 3, 2), ints(2, 0, 2), 1),
		each("gather", x(2, 3), ints(2, 0, 2), lateAxis),
		each("topk argsort kthvalue", x(2, 4)),
		list{
			call("gather", x(3, 2), constant(tensor.Int32, is{}, 1)), call("gather_nd", x(2, 3, 2), pairs), call("mode", x(2, 1)),
			call("embedding", pairs, x(3, 2), 1), call("take_along_axis", x(2, 4), along, 1), call("index_sample", x(3, 3), pairs),
			call("scatter", x(4, 2), ints(3, 1), x(3, 2)), call("scatter", x(4, 2), ints(1, 1), x(2, 2), false),
			call("scatter_nd_add", x(2, 3), pairs, x(3)), call("index_add", x(2, 3), ints(2, 2), x(2, 2), -1),
			call("index_put", x(3, 2), list{ints(2, 0)}, x(2)), call("index_put", x(3, 2), list{ints(2, 2)}, x(2), true),
			call("masked_select", x(2, 3), mask), call("masked_fill", x(2, 3), mask, x()),
			call("repeat_interleave", x(2, 3), 2, 1), call("repeat_interleave_with_tensor_index", x(2, 3), ints(2, 1)),
			call("median", x(2, 4), is{1}), call("nanmedian", x(2, 2, 3), is{0, 2}, false, "min"),
			call("multiplex", list{x(2, 3), x(2, 3)}, constant(tensor.Int32, is{2, 1}, 1, 0)),
			call("segment_pool", x(3, 2), ints(0, 0, 2), "MEAN"), call("send_u_recv", x(3, 2), ints(0, 1, 1), ints(2, 2, 0), "MAX"),
		})
	for _, reduce := range []string{"assign", "add", "mul", "mean", "amax"} {
		calls = append(calls, call("put_along_axis", x(2, 4), along, x(2, 3), 1, reduce), call("put_along_axis", x(2, 4), along, x(2, 3), 1, reduce, false))
	}
	return calls
}

func linalgCalls() list {
	return slices.Concat(each("inverse det", x(2, 3, 3)), list{
		call("matmul", x(2, 1, 3, 4), x(2, 5, 4), false, true), call("matmul", x(2, 4, 3), x(4, 2), true), call("matmul", x(3), x(3)),
		call("matmul", x(2, 3, 4), x(5, 4), false, true), call("matmul", x(3), x(2, 3, 4)), call("matmul", x(2, 3, 4), x(3), true),
		call("bmm", x(2, 2, 3), x(2, 3, 2)), call("addmm", x(2), x(2, 3), x(3, 2), 2, 3), call("dot", x(2, 3), x(2, 3)), call("mv", x(2, 3), x(3)),
		call("einsum", list{x(2, 1, 3), x(4, 3, 2)}, "a...b,...bc->...a"), call("einsum", list{x(3, 3, 2)}, "iij->j"),
		call("einsum", list{x(2, 1), x(3), x(2)}, "ij,j,i"), call("kron", x(2, 3), x(2)), call("cross", x(2, 3), x(2, 3)),
		call("cross_entropy_with_softmax", x(2, 4), constant(tensor.Int64, is{2, 1}, 3, -100)),
		call("cross_entropy_with_softmax", x(3, 2), within(0, 1, 3, 2), named{"soft_label": true, "axis": 0}),
		call("cross_entropy_with_softmax", within(0.1, 0.9, 2, 4), constant(tensor.Int64, is{2, 1}, 3, 0), named{"use_softmax": false}),
		call("nll_loss", x(3, 4), ints(1, -100, 3), constant(tensor.Float64, is{4}, 1, 2, 3, 4)), call("nll_loss", x(2, 3), ints(1, 2), nil, 0, "none"),
	})
}

func convolutionCalls() list {
	var calls list
	for _, attrs := range []named{
		{"paddings": is{1, 0, 2, 3}},
		{"strides": is{2, 3}, "paddings": is{1, 0}, "groups": 2},
		{"dilations": is{2, 1}, "strides": is{1, 2}, "data_format": "NHWC"},
		{"strides": is{2, 3}, "padding_algorithm": "SAME", "data_format": "NHWC"},
		{"dilations": is{2, 2}, "padding_algorithm": "SAME", "groups": 2},
	} {
		image, perGroup := x(2, 4, 6, 5), 4
		if attrs["data_format"] != nil {
			image = x(2, 6, 5, 4)
		}
		if attrs["groups"] != nil {
			perGroup = 2
		}
		// A constant filter has known sizes, which takes other paths.
		fixed := call("reshape", call("sin", call("arange", 0, 36*perGroup, 1)), is{6, perGroup, 3, 2})
		calls = append(calls, call("conv2d", image, x(6, perGroup, 3, 2), attrs), call("conv2d", image, call("reshape", x(36*perGroup), is{6, perGroup, 3, 2}), attrs),
			call("conv2d", image, fixed, attrs), call("conv2d_transpose", image, x(4, 3, 3, 2), attrs))
	}
	return slices.Concat(calls,
		each("depthwise_conv2d depthwise_conv2d_transpose", x(1, 2, 5, 6), call("reshape", x(18), is{2, 1, 3, 3}), is{2, 2}, is{1, 1}, named{"groups": 2}),
		each("conv3d conv3d_transpose", x(1, 2, 4, 3, 4), x(2, 2, 2, 2, 3), is{2, 1, 2}, is{1, 0, 1}),
		each("conv2d conv2d_transpose", x(2, 3, 2, 2), call("reshape", x(9), is{3, 3, 1, 1})),
		list{call("conv2d_transpose", x(1, 1, 3, 3), x(1, 2, 2, 2), named{"dilations": is{3, 1}, "output_padding": is{2, 0}})})
}

func imageCalls() list {
	var calls list
	for _, kind := range []string{"max", "avg"} {
		for _, attrs := range []named{
			{"strides": is{2, 1}, "paddings": is{1, 0}},
			{"strides": is{2, 2}, "paddings": is{1, 1}, "ceil_mode": true, "exclusive": false},
			{"paddings": is{0, 1, 1, 0}, "data_format": "NHWC"},
			{"strides": is{2, 2}, "padding_algorithm": "SAME"},
			{"global_pooling": true},
		} {
			attrs["pooling_type"] = kind
			calls = append(calls, call("pool2d", x(2, 3, 6, 5), is{3, 3}, attrs))
		}
		calls = append(calls, call("pool3d", x(1, 2, 3, 4, 3), is{2, 2, 2}, named{"pooling_type": kind, "strides": is{1, 2, 1}}))
	}
	for _, method := range []string{"nearest", "bilinear", "bicubic"} {
		calls = append(calls,
			call(method+"_interp", x(1, 2, 4, 5), named{"interp_method": method, "out_h": 7, "out_w": 3}),
			call(method+"_interp", x(1, 4, 5, 2), named{
				"interp_method": method, "scale": []float64{1.2, 1.7}, "align_corners": false, "align_mode": 0, "data_format": "NHWC",
			}),
			call(method+"_interp", x(1, 1, 3, 3), nil, list{ints(1), ints(5)}, named{"interp_method": method, "align_corners": false}))
	}
	means, variances := constant(tensor.Float64, is{3}, 1, 0, -1), constant(tensor.Float64, is{3}, 1, 2, 3)
	normed := func(name string, args ...any) expression { return call("assign", call(name, args...)) } // not the statistics
	return slices.Concat(calls, list{
		call("linear_interp", x(1, 2, 3), named{"interp_method": "linear", "out_w": 5}),
		call("trilinear_interp", x(1, 1, 2, 3, 2), named{"interp_method": "trilinear", "scale": []float64{2, 0.7, 1.5}}),
		call("pool2d", x(1, 2, 5, 7), is{3, 2}, named{"pooling_type": "avg", "adaptive": true}),
		call("pool2d", x(1, 2, 5, 7), is{1, 1}, named{"pooling_type": "avg", "adaptive": true}),
		call("pool2d", x(1, 2, 5, 7), is{2, 3}, named{"pooling_type": "max", "adaptive": true}),
		call("max_pool2d_with_index", x(1, 2, 5, 4), is{2, 3}, named{"adaptive": true}), call("max_pool3d_with_index", x(1, 1, 3, 3, 3), is{2, 2, 2}),
		call("fractional_max_pool2d", x(1, 1, 5, 5), is{2, 3}, is{0, 0}, 0.3), call("fractional_max_pool3d", x(1, 1, 3, 3, 3), is{2, 2, 2}, is{0, 0, 0}, 0.3),
		normed("batch_norm", x(2, 3, 2), means, variances, x(3), x(3)), normed("sync_batch_norm_", x(4, 3), means, variances),
		normed("batch_norm", x(2, 2, 2, 3), means, variances, x(3), x(3), named{"is_test": true, "data_format": "NHWC"}),
		call("layer_norm", x(2, 3, 2), x(6), x(6)), call("group_norm", x(2, 4, 2, 2), x(4), x(4), 1e-5, 2), call("instance_norm", x(2, 3, 2, 2), x(3), x(3)),
		call("dropout", x(8), nil, 0.25, true), call("dropout", x(8), nil, 0.25, false, "upscale_in_train", 7, true),
		call("unfold", x(1, 2, 4, 3), is{2, 2}, is{2, 1}, is{1, 0, 0, 1}), call("fold", x(1, 4, 4), is{3, 3}, is{2, 2}),
	})
}

func otherCalls() list {
	var calls list
	for mode, gates := range map[string]int{"LSTM": 4, "GRU": 3, "RNN_TANH": 1, "RNN_RELU": 1} {
		weights := slices.Concat(slices.Repeat(list{x(2*gates, 3), x(2*gates, 2)}, 2), slices.Repeat(list{x(2 * gates)}, 4))
		states := slices.Repeat(list{x(2, 2, 2)}, 1+gates/4)
		calls = append(calls, call("rnn", x(3, 2, 3), states, weights, ints(3, 2), named{"is_bidirec": true, "hidden_size": 2, "mode": mode}))
	}
	stacked := list{x(2, 3), x(2, 2), x(2, 2), x(2, 2), x(2), x(2), x(2), x(2)}
	positive := call("add", within(-0.4, 0.4, 2, 2), constant(tensor.Float64, is{2, 2}, 2, 0, 0, 2))
	return slices.Concat(calls, each("grid_sample legacy.grid_sample", x(1, 2, 3, 4), within(-1.5, 1.5, 1, 2, 3, 2), "nearest"), list{
		call("rnn", x(2, 1, 3), list{x(2, 1, 2)}, stacked, named{"hidden_size": 2, "num_layers": 2}),
		call("grid_sample", x(2, 2, 3, 4), within(-1.5, 1.5, 2, 2, 3, 2)),
		call("grid_sample", x(1, 2, 3, 4), within(-3, 3, 1, 2, 3, 2), "bilinear", "reflection", false),
		call("grid_sample", x(1, 1, 2, 3, 2), within(-1.5, 1.5, 1, 2, 1, 2, 3), "bilinear", "border", false),
		call("affine_grid", x(2, 2, 3), is{2, 1, 3, 2}, false), call("lrn", x(1, 4, 2, 2), 3, 1, 0.5, 0.75),
		call("unpool", x(1, 1, 1, 2), constant(tensor.Int32, is{1, 1, 1, 2}, 4, 3), is{2, 2}, is{2, 2}, is{0, 0}, is{2, 4}),
		call("unpool3d", x(1, 1, 1, 1, 1), constant(tensor.Int32, is{1, 1, 1, 1, 1}, 5), is{2, 2, 2}, is{2, 2, 2}, is{0, 0, 0}, is{2, 2, 2}),
		call("matmul_with_flatten", x(2, 3, 2), x(6, 2, 2)), call("multi_dot", list{x(2), x(2, 3), x(3, 2)}),
		call("bilinear", x(2, 3), x(2, 2), x(4, 3, 2), x(1, 4)), call("slogdet", x(2, 3, 3)),
		call("solve", positive, x(2)), call("solve", positive, x(3, 2, 1)),
		call("triangular_solve", positive, x(3, 2, 2)), call("triangular_solve", positive, x(2, 1), false, true, true),
		call("cholesky", call("add", call("diag", within(2, 3, 2)), call("scale", call("expand", x(), is{2, 2}), 0.5))),
		call("label_smooth", x(2, 3), nil, 0.25), call("hinge_loss", within(-2, 2, 4, 1), constant(tensor.Float64, is{4, 1}, 0, 1, 1, 0)),
		call("norm", x(2, 3), 1), call("frame", x(2, 7), 3, 2), call("overlap_add", x(2, 3, 4), 2),
		call("fft_c2r", call("fft_c2c", call("fft_r2c", x(3, 5), is{0, 1}, "ortho", true, true), is{0}, "forward", false), is{1}, "backward", false, 6),
	})
}

// unmeasurable ops are random, uninitialised, printed or rounded. Their rules pass the gradient on as it is, or not at all.
var unmeasurable = strings.Fields(`pd_op.bernoulli pd_op.uniform_random_batch_size_like pd_op.empty_like pd_op.print legacy.cast
	pd_op.fake_quantize_dequantize_abs_max pd_op.fake_channel_wise_quantize_dequantize_abs_max
	pd_op.fake_quantize_dequantize_moving_average_abs_max`)

func TestRulesMatchDifferences(t *testing.T) {
	var models []*core.Model
	for i, e := range slices.Concat(mathCalls(), reduceCalls(), shapeCalls(), indexCalls(), linalgCalls(), convolutionCalls(), imageCalls(), otherCalls(), spectrumCalls(), samplingCalls(), factorCalls()) {
		m := modelOf(t, e)
		models = append(models, m)
		if !testenv.Sampled(i) {
			continue
		}
		t.Run(m.Body.Last().Operand(0).Op().Name, func(t *testing.T) {
			t.Parallel()
			checkDifferences(t, m, 2)
		})
	}
	for _, e := range firstOrderCalls() {
		models = append(models, modelOf(t, e))
		checkDifferences(t, models[len(models)-1], 1)
	}
	for _, text := range flows {
		models = append(models, parse(t, text))
	}
	checked := slices.Clone(unmeasurable)
	for _, m := range models {
		for o := range m.Body.Walk() {
			checked = append(checked, o.Name)
		}
	}
	for _, schema := range core.Registry().All() {
		assert.True(t, schema.Gradient == nil || slices.Contains(checked, schema.Name), "the rule of %s is not checked", schema.Name)
	}
}
