package composite

import (
	"math"

	"github.com/pir/pir/core/internal/declare/legacy"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

const (
	flashOperands = "Tensor? fixed_seed_offset, Tensor? attn_mask, "
	flashSlots    = "q k v fixed_seed_offset attn_mask out softmax softmax_lse seed_offset"
	flashAttrs    = `float dropout = 0, bool causal = false, bool return_softmax = false, bool is_test = false, str rng_name = "")
		-> out, intermediate softmax, intermediate softmax_lse, intermediate seed_offset`
)

// attentions take [batch, position, head, depth], as all of Paddle's fused attentions do.
var attentions = []row{
	{
		signature: "flash_attn(Tensor q, Tensor k, Tensor v, " + flashOperands + flashAttrs, ranks: "q:4 k:4 v:4", traits: op.Random,
		legacy: legacy.Verbatim(flashSlots),
		rule:   one(func(in prim.Args) term { return flash(in, in.In("q"), in.In("k"), in.In("v")).attend(in) }),
	},
	{
		signature: "flash_attn_qkvpacked(Tensor qkv, " + flashOperands + flashAttrs, ranks: "qkv:5", traits: op.Random,
		rule: one(func(in prim.Args) term { // the third axis has a group of queries, and then a key and a value
			qkv := in.In("qkv")
			return flash(in, part(qkv, 2, 0, -2).Apply("flatten", 2, 3), pick(qkv, 2, -2), pick(qkv, 2, -1)).interleaved().attend(in)
		}),
	},
	{
		signature: "flash_attn_unpadded(Tensor q, Tensor k, Tensor v, Tensor cu_seqlens_q, Tensor cu_seqlens_k, " + flashOperands +
			"Scalar(int64) max_seqlen_q, Scalar(int64) max_seqlen_k, float scale, " + flashAttrs,
		ranks: "q:3 k:3 v:3 cu_seqlens_q:1 cu_seqlens_k:1", traits: op.Random,
		legacy: legacy.Verbatim(flashSlots + " cu_seqlens_q cu_seqlens_k"),
		rule: one(func(in prim.Args) term {
			a := flash(in, in.In("q").Unsqueeze(0), in.In("k").Unsqueeze(0), in.In("v").Unsqueeze(0))
			a.scale = in.Float("scale")
			return pick(a.attend(in), 0, 0)
		}),
	},
	{
		signature: `memory_efficient_attention(Tensor query, Tensor key, Tensor value, Tensor? bias, Tensor? cu_seqlens_q,
			Tensor? cu_seqlens_k, Tensor? causal_diagonal, Tensor? seqlen_k, Scalar(int64) max_seqlen_q, Scalar(int64) max_seqlen_k,
			bool causal, double dropout_p, float scale, bool is_test) -> output, intermediate logsumexp, intermediate seed_and_offset`,
		ranks: "query:4 key:4 value:4 cu_seqlens_q:1 cu_seqlens_k:1 causal_diagonal:1 seqlen_k:1", traits: op.Random,
		legacy: legacy.Verbatim(`query key value bias cu_seqlens_q cu_seqlens_k causal_diagonal seqlen_k output logsumexp seed_and_offset
			max_seqlen_q=MaxSeqlenQTensor|max_seqlen_q max_seqlen_k=MaxSeqlenKTensor|max_seqlen_k`),
		rule: one(memoryEfficient),
	},
	{
		signature: "self_dp_attention(Tensor x, float alpha = 1, int head_number = 1) -> out", ranks: "x:5", legacy: op.Names{},
		rule: one(func(in prim.Args) term {
			x := in.In("x") // whose reshaping fails unless it holds just the queries, keys and values of that many heads
			return packed(x.Reshape(x.Dims(0, 2), in.Sizes(3, in.Int("head_number")), x.Dim(4)), in.Float("alpha")).attend(in)
		}),
	},
	{
		signature: `multihead_matmul(Tensor input, Tensor w, Tensor bias, Tensor? bias_qk, bool transpose_q = false, bool transpose_k = true,
			bool transpose_v = false, float alpha = 1, int head_number = 1) -> out`,
		ranks: "input:3 w:2-3", legacy: op.Names{"bias_qk": "BiasQK", "transpose_q": "transpose_Q", "transpose_k": "transpose_K", "transpose_v": "transpose_V"},
		rule: one(func(in prim.Args) term {
			x := in.In("input")
			qkv := x.Apply("matmul", in.In("w").Apply("flatten", 1, -1)).Add(in.In("bias").ReshapeTo(-1))
			a := packed(qkv.Reshape(x.Dims(0, 2), in.Sizes(3, in.Int("head_number"), -1)), in.Float("alpha"))
			a.bias = in.In("bias_qk")
			return a.attend(in).Apply("flatten", 2, 3)
		}),
	},
	{
		signature: `fused_rotary_position_embedding(Tensor q, Tensor? k, Tensor? v, Tensor? sin, Tensor? cos, Tensor? position_ids,
			bool use_neox_rotary_style = true, bool time_major = false, float rotary_emb_base = 10000) -> out_q, out_k, out_v`,
		ranks:  "q:4 k:4 v:4 sin:2-4 cos:2-4 position_ids:2",
		legacy: legacy.Verbatim("q k v sin cos position_ids out_q out_k out_v time_major=- rotary_emb_base=-"),
		rule:   rotate,
	},
}

// An attention is softmax(scale·q·kᵀ + bias)·v, over the keys that are visible to each query.
type attention struct {
	q, k, v term
	// bias and visible may be absent. They broadcast to [batch, head, query, key].
	bias, visible term
	// scale is 0 for one over the root of the depth.
	scale, dropout float64
	// cycles says that query head h takes key head h modulo their number. Otherwise neighbours share one.
	cycles bool
}

func packed(qkv term, scale float64) attention {
	return attention{q: pick(qkv, 2, 0), k: pick(qkv, 2, 1), v: pick(qkv, 2, 2), scale: scale}
}

func (a attention) interleaved() attention {
	a.cycles = true
	return a
}

func (a *attention) restrict(visible term) {
	if a.visible.Value != nil {
		visible = visible.Zip("logical_and", a.visible)
	}
	a.visible = visible
}

// places says where the queries or the keys lie, when several sequences are laid end to end.
type places struct{ sequence, position, length term }

// placesOf reads the offsets of the sequences from an operand, if the op has it. Queries lie along axis 0 and keys along 1.
func placesOf(in prim.Args, x term, offsets string, axis int) places {
	positions := upTo(x.Dim(1))
	if in.Schema.Param(offsets) == nil || !in.Has(offsets) {
		return places{in.Sizes(0), positions.Along(axis, 2), x.Dim(1)}
	}
	bounds := in.In(offsets).As(tensor.Int64)
	sequence := part(bounds, 0, 1, -1).Apply("searchsorted", positions, false, true)
	start, end := bounds.Apply("gather", sequence), bounds.Apply("gather", sequence.Plus(1))
	return places{sequence.Along(axis, 2), positions.Sub(start).Along(axis, 2), end.Sub(start).Along(axis, 2)}
}

// divide keeps sequences from attending to each other.
func (a *attention) divide(in prim.Args) (queries, keys places) {
	queries, keys = placesOf(in, a.q, "cu_seqlens_q", 0), placesOf(in, a.k, "cu_seqlens_k", 1)
	if in.Schema.Param("cu_seqlens_q") != nil && in.Has("cu_seqlens_q") {
		a.restrict(queries.sequence.Zip("equal", keys.sequence))
	}
	return queries, keys
}

// flash aligns a causal mask with the last query and the last key, as FlashAttention 2 does.
func flash(in prim.Args, q, k, v term) attention {
	a := attention{q: q, k: k, v: v, bias: in.In("attn_mask"), dropout: in.Float("dropout") * (1 - in.Float("is_test"))}
	if queries, keys := a.divide(in); in.Bool("causal") {
		a.restrict(keys.position.Sub(keys.length).Zip("less_equal", queries.position.Sub(queries.length)))
	}
	return a
}

// memoryEfficient aligns a causal mask with the first query and the first key.
func memoryEfficient(in prim.Args) term {
	a := attention{
		q: in.In("query"), k: in.In("key"), v: in.In("value"), bias: in.In("bias"),
		scale: max(in.Float("scale"), 0), dropout: in.Float("dropout_p") * (1 - in.Float("is_test")),
	}
	queries, keys := a.divide(in)
	ofSequence := func(operand string, p places) term {
		if !in.Has("cu_seqlens_q") { // each sequence is an item of the batch
			return in.In(operand).As(tensor.Int64).Along(0, 4)
		}
		return in.In(operand).As(tensor.Int64).Apply("gather_nd", p.sequence.Unsqueeze(p.sequence.Rank()))
	}
	if in.Has("seqlen_k") {
		a.restrict(keys.position.Zip("less_than", ofSequence("seqlen_k", keys)))
	}
	if last := queries.position; in.Bool("causal") {
		if in.Has("causal_diagonal") {
			last = last.Add(ofSequence("causal_diagonal", queries))
		}
		a.restrict(keys.position.Zip("less_equal", last))
	}
	return a.attend(in)
}

// attend gives zeros to a query that sees no key.
func (a attention) attend(in prim.Args) term {
	if in.B.Err() != nil {
		return a.q
	}
	q, k, v, group := a.q.As(tensor.Float32), a.k.As(tensor.Float32), a.v.As(tensor.Float32), 1
	if a.scale == 0 {
		q, a.scale = q.Mul(q.Count([]int{3}).Map("rsqrt")), 1
	}
	if heads, shared := q.Value.Type.Shape[2], k.Value.Type.Shape[2]; shared > 0 && heads > 0 && !a.cycles && a.dropout == 0 {
		group = max(heads/shared, 1)
	} else {
		k, v = a.repeatHeads(k), a.repeatHeads(v)
	}
	bias, blind := a.bias, term{}
	if bias.Value != nil {
		bias = bias.As(tensor.Float32)
	} else if a.visible.Value != nil {
		bias = q.Number(0)
	}
	if a.visible.Value != nil {
		blind = a.visible.Apply("any", []int{-1}, true).Map("logical_not")
		bias = bias.Add(a.visible.Zip("logical_or", blind).Choose(q.Number(0), q.Number(math.Inf(-1))))
	}
	heads := []int{0, 2, 1, 3}
	var out term
	if a.dropout == 0 {
		out = q.Apply("fused.attention", k, v, bias, ir.Named{"scale": a.scale, "q_perm": heads, "k_perm": heads, "v_perm": heads, "out_perm": heads, "group": group})
	} else {
		scores := q.Transpose(heads).Apply("matmul", k.Transpose(heads), false, true).Times(a.scale)
		if bias.Value != nil {
			scores = scores.Add(bias)
		}
		out = scores.Map("softmax").Apply("dropout", nil, a.dropout, false, "upscale_in_train").Apply("matmul", v.Transpose(heads)).Transpose(heads)
	}
	if blind.Value != nil {
		out = out.Mul(blind.As(tensor.Float32).From(1).Add(q.Number(0).ReshapeTo(1, 1, 1, 1)).Transpose(heads))
	}
	return out.As(a.q.DType())
}

// repeatHeads gives keys or values a head for each of the queries'.
func (a attention) repeatHeads(x term) term {
	copies := a.q.Dim(2).Zip("floor_divide", x.Dim(2).Nonzero())
	axis, heads := 3, prim.Concat(0, x.Dim(2), copies)
	if a.cycles {
		axis, heads = 2, prim.Concat(0, copies, x.Dim(2))
	}
	return x.Unsqueeze(axis).Apply("expand", prim.Concat(0, x.Dims(0, 2), heads, x.Dim(3))).Apply("flatten", 2, 3)
}

// rotate turns pairs of features. As Paddle names them, the NeoX style pairs neighbours, and the other pairs the two halves.
func rotate(in prim.Args) []term {
	sin, cos := rotaryTables(in)
	results := make([]term, 3)
	for i, name := range []string{"q", "k", "v"} {
		if !in.Has(name) {
			continue
		}
		x, axis, pairs := in.Wide(name), 3, in.Sizes(2, -1)
		if in.Bool("use_neox_rotary_style") {
			axis, pairs = 4, in.Sizes(-1, 2)
		}
		paired := x.Reshape(x.Dims(0, 3), pairs)
		turned := prim.Concat(axis, part(paired, axis, 1, 2).Neg(), part(paired, axis, 0, 1)).Reshape(x.Shape())
		results[i] = x.Mul(cos.As(x.DType())).Add(turned.Mul(sin.As(x.DType()))).As(in.DType(name))
	}
	return results
}

// rotaryTables returns the sines and cosines, laid out to broadcast with q.
func rotaryTables(in prim.Args) (sin, cos term) {
	q, timeAxis := in.Wide("q"), 1-min(in.Int("time_major"), 1)
	positions := upTo(q.Dim(timeAxis)).Unsqueeze(0)
	lay := func(table term) term { return table.Unsqueeze(2).Transpose([]int{1 - timeAxis, timeAxis, 2, 3}) }
	if !in.Has("sin") || !in.Has("cos") {
		pairs := upTo(q.Dim(3)).Zip("floor_divide", in.Sizes(2)).As(q.DType())
		angles := positions.As(q.DType()).Unsqueeze(2).Mul(pairs.Times(-2 * math.Log(in.Float("rotary_emb_base"))).Div(q.Count([]int{3})).Map("exp"))
		return lay(angles.Map("sin")), lay(angles.Map("cos"))
	}
	if in.Has("position_ids") {
		positions = in.In("position_ids")
	}
	rows := func(name string) term {
		return lay(in.In(name).Reshape(in.Sizes(-1), q.Dim(3)).Apply("gather_nd", positions.Unsqueeze(2)))
	}
	return rows("sin"), rows("cos")
}
