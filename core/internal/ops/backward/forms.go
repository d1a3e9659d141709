package backward

import (
	"github.com/pir/pir/core/internal/rules/adjoint"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/prim"
)

// form is the shape that the *_grad ops of some forward ops have in Paddle.
type form struct {
	forwards string
	// tensors lists the operands by the forward op's names for its operands and results. An @ marks the gradient of a result.
	// The forward op's Scalar and IntArray operands follow, and it has the same attributes.
	tensors string
	// gives lists the forward operands whose gradients are the results.
	gives string
	// standIn returns a value that can serve as a forward operand that is not passed on. The default is the incoming gradient.
	standIn func(in prim.Args, operand string) prim.Term
}

var forms = []form{
	{tensors: "@out", gives: "x", forwards: `assign ceil floor round rint trunc sign conj scale flip reverse tril triu fill fill_diagonal
		channel_shuffle shuffle_channel temporal_shift`},
	{tensors: "out @out", gives: "x", forwards: `exp expm1 sqrt rsqrt reciprocal tanh erfinv sigmoid relu relu6 hardsigmoid selu
		softmax log_softmax inverse cholesky`},
	{tensors: "x @out", gives: "x", forwards: `abs angle square pow log log2 log10 log1p sin cos tan asin acos atan sinh cosh asinh acosh atanh
		erf lgamma gammaln digamma polygamma i0 logit celu gelu hardshrink hardswish hardtanh leaky_relu logsigmoid mish softplus
		softshrink softsign stanh swish tanh_shrink thresholded_relu cast clip sum mean mean_all cumsum l1_norm squared_l2_norm
		reshape flatten squeeze unsqueeze expand tile concat stack roll pad pad3d strided_slice diag diagonal trace
		repeat_interleave fold unfold frame expand_as multi_dot`},
	{tensors: "x out @out", gives: "x", forwards: `elu silu i0e i1 i1e max min amax amin prod logsumexp p_norm frobenius_norm
		cumprod logcumsumexp maxout pool2d pool3d det slogdet matrix_power`},
	{tensors: "x y @out", gives: "x y", forwards: `add subtract multiply remainder elementwise_pow maximum minimum fmax fmin heaviside
		atan2 copysign complex swiglu matmul matmul_with_flatten bmm dot kron cross`},
	{tensors: "x y out @out", gives: "x y", forwards: "divide dist solve triangular_solve cholesky_solve"},
	{tensors: "x y weight out @out", gives: "x y", forwards: "lerp"},
	{tensors: "condition x y @out", gives: "x y", forwards: "where"},
	{tensors: "x mask value @out", gives: "x value", forwards: "masked_fill"},
	{tensors: "x alpha @out", gives: "x alpha", forwards: "prelu"},
	{tensors: "x vec @out", gives: "x vec", forwards: "mv"},
	{tensors: "input x y @out", gives: "input x y", forwards: "addmm baddbmm"},
	{tensors: "x target @out", gives: "x", forwards: "reduce_as"},
	{tensors: "input @out", gives: "input", forwards: "slice broadcast_tensors"},
	{tensors: "inputs @out", gives: "inputs", forwards: "meshgrid"},

	{tensors: "x index @out", gives: "x", forwards: "gather gather_nd index_select index_sample"},
	{tensors: "x indices @out", gives: "x", forwards: "topk kthvalue mode cummax cummin"},
	{tensors: "indices x @out", gives: "x", forwards: "argsort"},
	{tensors: "x mask @out", gives: "x", forwards: `masked_select max_pool2d_with_index max_pool3d_with_index
		fractional_max_pool2d fractional_max_pool3d`},
	{tensors: "x indices out @out", gives: "x", forwards: "unpool unpool3d"},
	{tensors: "x repeats @out", gives: "x", forwards: "repeat_interleave_with_tensor_index"},
	{tensors: "x @s", gives: "x", forwards: "svdvals"},
	{tensors: "x weight @out", gives: "weight", forwards: "embedding"},
	{tensors: "arr indices @out", gives: "arr", forwards: "take_along_axis"},
	{tensors: "arr indices values out @out", gives: "arr values", forwards: "put_along_axis"},
	{tensors: "index updates @out", gives: "x updates", forwards: "scatter scatter_nd_add"},
	{tensors: "index add_value @out", gives: "x add_value", forwards: "index_add"},
	{tensors: "x indices value @out", gives: "x value", forwards: "index_put"},
	{tensors: "values @out", gives: "x values", forwards: "set_value_with_tensor"},

	{tensors: "x filter @out", gives: "x filter", forwards: `conv2d depthwise_conv2d conv3d
		conv2d_transpose depthwise_conv2d_transpose conv3d_transpose`},
	{tensors: "x out_size size_tensor scale_tensor @out", gives: "x", forwards: `nearest_interp linear_interp bilinear_interp
		trilinear_interp bicubic_interp`},
	{tensors: "x offset filter mask @out", gives: "x offset filter mask", forwards: "deformable_conv"},
	{tensors: "x grid @out", gives: "x grid", forwards: "grid_sample"},
	{tensors: "input @output", gives: "input", forwards: "affine_grid"},
	{tensors: "@out", gives: "label", forwards: "label_smooth"},
	{tensors: "mask @out", gives: "x", forwards: "dropout"},
	{tensors: "x scale bias mean variance @out", gives: "x scale bias", forwards: "layer_norm"},
	{tensors: "x scale bias out mean variance @out", gives: "x scale bias", forwards: "group_norm"},
	{tensors: "x scale bias saved_mean saved_variance @out", gives: "x scale bias", forwards: "instance_norm"},
	{
		tensors: "x scale bias mean variance saved_mean saved_variance reserve_space @out", gives: "x scale bias", forwards: "batch_norm",
		standIn: func(in prim.Args, _ string) prim.Term { return in.In("saved_mean") },
	},

	{tensors: "input label @out", gives: "input", forwards: "bce_loss log_loss"},
	{tensors: "x label @out", gives: "x", forwards: "kldiv_loss"},
	{tensors: "x label pos_weight @out", gives: "x", forwards: "sigmoid_cross_entropy_with_logits"},
	{tensors: "input label weight total_weight @out", gives: "input", forwards: "nll_loss"},
	{
		tensors: "label softmax @loss", gives: "input", forwards: "cross_entropy_with_softmax",
		standIn: func(in prim.Args, _ string) prim.Term { return in.In("softmax") },
	},
	{tensors: "residual @out", gives: "input label", forwards: "huber_loss", standIn: withResidual},

	{tensors: "x @out", gives: "x", forwards: "crop renorm identity_loss"},
	{tensors: "@out", gives: "x", forwards: "set_value"},
	{tensors: "x out @out", gives: "x", forwards: "lp_pool2d"},
	{tensors: "x norm @out", gives: "x", forwards: "norm"},
	{tensors: "x out medians @out", gives: "x", forwards: "median nanmedian"},
	{tensors: "x @out", gives: "x", forwards: "fft_r2c"},
	{tensors: "@out", gives: "x", forwards: "fft_c2c"},
	{tensors: "x scale bias @out", gives: "x scale bias", forwards: "affine_channel"},
	{tensors: "inputs index @out", gives: "inputs", forwards: "multiplex"},
	{tensors: "logits labels @out", gives: "logits", forwards: "hinge_loss"},
	{tensors: "x segment_ids out summed_ids @out", gives: "x", forwards: "segment_pool"},
	{tensors: "x src_index dst_index out dst_count @out", gives: "x", forwards: "send_u_recv"},
	{tensors: "x y src_index dst_index out dst_count @out", gives: "x y", forwards: "send_ue_recv"},
	{tensors: "x y src_index dst_index @out", gives: "x y", forwards: "send_uv"},
	{tensors: "x w label path code bias pre_out @out", gives: "x w bias", forwards: "hsigmoid_loss"},
	{tensors: "x pre_state weight_list sequence_length out dropout_state_out reserve @out @state", gives: "x pre_state weight_list", forwards: "rnn"},
	{
		tensors: "x y weight @out", gives: "x y weight bias", forwards: "bilinear",
		standIn: func(in prim.Args, _ string) prim.Term { return in.In("out_grad").Sum([]int{0}, true) },
	},

	{tensors: "input @out", gives: "input", forwards: "as_strided"},
	{tensors: "x index @out", gives: "x", forwards: "index_elementwise_get"},
	{tensors: "x y @out", gives: "x y", forwards: "legacy_matmul"},
	{tensors: "weight x @out", gives: "weight", forwards: "c_embedding"},
	{tensors: "logits label softmax @loss", gives: "logits", forwards: "margin_cross_entropy"},

	{tensors: "x u vh s @u @vh @s", gives: "x", forwards: "svd"},
	{tensors: "x q r @q @r", gives: "x", forwards: "qr"},
	{tensors: "x out pivots @out", gives: "x", forwards: "lu"},
	{tensors: "x y l u pmat @l @u", gives: "x", forwards: "lu_unpack"},
	{tensors: "eigenvalues eigenvectors @eigenvalues @eigenvectors", gives: "x", forwards: "eigh", standIn: eigenvectors},
	{tensors: "eigenvectors @eigenvalues", gives: "x", forwards: "eigvalsh", standIn: eigenvectors},

	undoing("transpose", "x", transposeBack),
	undoing("unbind", "input", restack),
	undoing("unstack", "x", restack),
	undoing("split_with_num", "x", func(in prim.Args, d prim.Term) prim.Term { return d.Apply("concat", in.Int("axis")) }),
	undoing("pixel_shuffle", "x", func(in prim.Args, d prim.Term) prim.Term {
		return d.Apply("pixel_unshuffle", in.Int("upscale_factor"), in.Str("data_format"))
	}),
	undoing("pixel_unshuffle", "x", func(in prim.Args, d prim.Term) prim.Term {
		return d.Apply("pixel_shuffle", in.Int("downscale_factor"), in.Str("data_format"))
	}),
	undoing("as_complex", "x", func(_ prim.Args, d prim.Term) prim.Term { return d.Apply("as_real") }),
	undoing("as_real", "x", func(_ prim.Args, d prim.Term) prim.Term { return d.Apply("as_complex") }),
	undoing("real imag", "x", func(_ prim.Args, d prim.Term) prim.Term { return d.Zip("complex", d) }),
}

// undoing is the form of an op that is given only the gradient of its result, which has another type than its operand.
func undoing(forwards, operand string, undo func(in prim.Args, d prim.Term) prim.Term) form {
	standIn := func(in prim.Args, _ string) prim.Term { return undo(in, in.In("out_grad")) }
	return form{forwards: forwards, tensors: "@out", gives: operand, standIn: standIn}
}

func transposeBack(in prim.Args, d prim.Term) prim.Term {
	perm, err := infermeta.Axes(in.Ints("perm"), len(in.Ints("perm")))
	if err != nil {
		in.B.Fail(err)
		return d
	}
	return d.Transpose(adjoint.Inverse(perm))
}

// withResidual gives an input and a label whose difference is the saved one.
func withResidual(in prim.Args, operand string) prim.Term {
	if operand == "input" {
		return in.In("residual").Zeros()
	}
	return in.In("residual")
}

func restack(in prim.Args, d prim.Term) prim.Term { return d.Apply("stack", in.Int("axis")) }

// eigenvectors has the type of the matrix, whose elements the gradient does not read.
func eigenvectors(in prim.Args, _ string) prim.Term { return in.In("eigenvectors") }
