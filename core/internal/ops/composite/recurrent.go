package composite

import (
	"math"

	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/op"
)

const (
	lstmAttrs = `bool use_peepholes = true, bool is_reverse = false, bool use_seq = true, str gate_activation = "sigmoid",
		str cell_activation = "tanh", str candidate_activation = "tanh"`
	lstmResults = `) -> hidden, cell, intermediate xx, intermediate batched_input, intermediate batched_hidden, intermediate batched_cell,
		intermediate reordered_h0, intermediate reordered_c0`
)

// recurrents are the fused ops on rows that a LoD divides into sequences.
var recurrents = []row{
	{
		signature: `fusion_gru(Tensor x, Tensor? h0, Tensor weight_x, Tensor weight_h, Tensor? bias, str activation = "tanh",
			str gate_activation = "sigmoid", bool is_reverse = false, bool use_seq = true, bool origin_mode = false,
			bool force_fp32_output = false)
			-> intermediate reordered_h0, intermediate xx, intermediate batched_input, intermediate batched_out, hidden`,
		ranks: "x:2", legacy: op.Names{"xx": "XX"},
		rule: func(in prim.Args) []term {
			gates := in.In("x").Apply("matmul", in.In("weight_x"))
			gru := gates.Apply("gru", in.In("h0"), in.In("weight_h"), in.In("bias"),
				in.Str("activation"), in.Str("gate_activation"), in.Bool("is_reverse"), in.Bool("origin_mode"))
			return []term{4: gru.Sibling(3)}
		},
	},
	{
		signature: "fusion_lstm(Tensor x, Tensor weight_x, Tensor weight_h, Tensor bias, Tensor? h0, Tensor? c0, " + lstmAttrs +
			", float scale_data = 1, float shift_data = 0, float[] scale_weights = {1}, bool force_fp32_output = false" +
			lstmResults + ", intermediate checked_cell",
		ranks: "x:2", legacy: op.Names{"xx": "XX"},
		rule: func(in prim.Args) []term {
			return lstm(in, in.In("x").Apply("matmul", in.In("weight_x")), in.In("bias"))
		},
	},
	{
		signature: "fused_embedding_fc_lstm(Tensor ids, Tensor embeddings, Tensor weight_h, Tensor bias, Tensor? h0, Tensor? c0, " + lstmAttrs + lstmResults,
		ranks:     "ids:2 embeddings:2 bias:2", legacy: op.Names{"xx": "XX"},
		rule: func(in prim.Args) []term { // the embeddings hold the bias of the gates already
			table, bias := in.In("embeddings"), in.In("bias")
			peepholes := upTo(bias.Dim(1)).Zip("greater_equal", table.Dim(1)).As(bias.DType())
			return lstm(in, table.Apply("gather", in.In("ids").ReshapeTo(-1)).Apply("lod_reset", in.In("ids")), bias.Mul(peepholes))
		},
	},
	{
		signature: `fusion_seqconv_eltadd_relu(Tensor x, Tensor filter, Tensor bias, int context_length, int context_start = 0,
			int context_stride = 1) -> out, intermediate col_mat`,
		legacy: op.Names{"context_length": "contextLength", "context_start": "contextStart", "context_stride": "contextStride"},
		rule: one(func(in prim.Args) term {
			sums := in.In("x").Apply("sequence_conv", nil, in.In("filter"), in.Int("context_length"), false, in.Int("context_start"), in.Int("context_stride"))
			return plus(in, sums, "bias").Map("relu")
		}),
	},
	{
		signature: `fusion_seqpool_concat(Tensor[] x, str pooltype = "SUM", int axis = 1) -> out`, ranks: "x:2", legacy: op.Names{},
		rule: one(func(in prim.Args) term {
			return in.Build("concat", pooled(in, func(x term) term { return x }), in.Int("axis"))
		}),
	},
	{
		signature: `fusion_seqpool_cvm_concat(Tensor[] x, Tensor cvm, str pooltype = "SUM", bool use_cvm = true, int axis = 1) -> out`,
		ranks:     "x:2", legacy: op.Names{"cvm": "CVM"},
		rule: one(func(in prim.Args) term { return in.Build("concat", pooled(in, logClicks), in.Int("axis")) }),
	},
	{
		signature: `fused_seqpool_cvm(Tensor[] x, Tensor cvm, str pooltype = "SUM", float pad_value = 0, bool use_cvm = true, int cvm_offset = 2)
			-> Tensor[] out`,
		ranks: "x:2", legacy: op.Names{"cvm": "CVM"},
		rule: one(func(in prim.Args) term {
			return in.Vector(pooled(in, func(x term) term { return cvm(in, x.Plus(in.Float("pad_value")), in.Int("cvm_offset")) }))
		}),
	},
	{
		signature: "cvm(Tensor x, Tensor cvm, bool use_cvm = true) -> out", ranks: "x:2", legacy: op.Names{"cvm": "CVM", "out": "Y"},
		rule: one(func(in prim.Args) term { return cvm(in, in.In("x"), 2) }),
	},
}

func lstm(in prim.Args, gates, bias term) []term {
	hidden := gates.Apply("lstm", in.In("h0"), in.In("c0"), in.In("weight_h"), bias, in.Bool("use_peepholes"), in.Bool("is_reverse"), true,
		in.Str("gate_activation"), in.Str("cell_activation"), in.Str("candidate_activation"))
	return []term{hidden, hidden.Sibling(1)}
}

func pooled(in prim.Args, then func(term) term) []term {
	items := in.List("x")
	for i, item := range items {
		items[i] = then(item.Apply("sequence_pool", true, in.Str("pooltype")))
	}
	return items
}

// cvm serves models of click-through rates, whose rows start with a count of shows and one of clicks.
func cvm(in prim.Args, x term, counts int) term {
	if in.Bool("use_cvm") {
		return logClicks(x)
	}
	return part(x, 1, counts, math.MaxInt32)
}

func logClicks(x term) term {
	shows := part(x, 1, 0, 1).Map("log1p")
	return prim.Concat(1, shows, part(x, 1, 1, 2).Map("log1p").Sub(shows), part(x, 1, 2, math.MaxInt32))
}
