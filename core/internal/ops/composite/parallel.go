package composite

import (
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

const ringAttrs = "int ring_id = 0, int rank = 0, int nranks = 1"

// modelParallel are the ops of a layer whose classes, or whose experts, are divided among ranks.
var modelParallel = []row{
	{
		signature: "c_embedding(Tensor weight, Tensor x, int64 start_index = 0, int64 vocab_size = -1) -> out",
		ranks:     "weight:2", legacy: op.Names{"weight": "W", "x": "Ids"},
		rule: one(func(in prim.Args) term { // an id of another rank's part gives zeros
			table := in.In("weight")
			rows, held := within(in.In("x").As(tensor.Int64).Sub(in.Sizes(in.Int("start_index")).ReshapeTo()), table.Dim(0))
			return rows.Apply("embedding", table).Cleared(held.Map("logical_not").Unsqueeze(held.Rank()))
		}),
	},
	{
		signature: "c_softmax_with_cross_entropy(Tensor logits, Tensor label, int64 ignore_index = -100, " + ringAttrs + ") -> softmax, loss",
		ranks:     "logits:1-9", legacy: op.Names{}, traits: op.Communicates,
		rule: func(in prim.Args) []term {
			logits := in.Wide("logits")
			return dividedCrossEntropy(in, logits, in.In("label").Reshape(logits.Dims(0, logits.Rank()-1), in.Sizes(1)), evenStart(in))
		},
	},
	{
		signature: `c_softmax_with_multi_label_cross_entropy(Tensor logits, Tensor label, Tensor smooth_weight, int64 ignore_index = -100,
			bool sum_multi_label_loss = true, ` + ringAttrs + ") -> softmax, loss",
		ranks: "logits:1-9", traits: op.Communicates,
		rule: func(in prim.Args) []term {
			results := dividedCrossEntropy(in, in.Wide("logits"), in.In("label"), evenStart(in))
			if results[1] = results[1].Mul(in.In("smooth_weight").As(in.DType("logits"))); in.Bool("sum_multi_label_loss") {
				results[1] = results[1].Sum([]int{-1}, true)
			}
			return results
		},
	},
	{
		signature: "margin_cross_entropy(Tensor logits, Tensor label, bool return_softmax = false, " + ringAttrs +
			", float margin1 = 1, float margin2 = 0.5, float margin3 = 0, float scale = 64) -> softmax, loss",
		ranks: "logits:2", legacy: op.Names{}, traits: op.Communicates, rule: marginCrossEntropy,
	},
	{
		signature: "number_count(Tensor numbers, int upper_range) -> out", legacy: op.Names{"numbers": "numbers"},
		rule: one(func(in prim.Args) term {
			limit := in.Sizes(in.Int("upper_range"))
			numbers, counted := within(in.In("numbers").ReshapeTo(-1).As(tensor.Int64), limit)
			return numbers.Number(0).Apply("expand", limit).Apply("index_add", numbers, counted.As(tensor.Int64)).As(in.DType("numbers"))
		}),
	},
	{
		signature: "limit_by_capacity(Tensor expert_count, Tensor capacity, int n_worker) -> out",
		legacy:    op.Names{"expert_count": "expert_count", "capacity": "capacity"},
		rule: one(func(in prim.Args) term { // the workers are served in order
			counts := in.In("expert_count").ReshapeTo(in.Int("n_worker"), -1)
			left := in.In("capacity").As(counts.DType()).Sub(counts.Apply("cumsum", 0, false, true).As(counts.DType()))
			return counts.Zip("minimum", left.Zip("maximum", left.Number(0))).Reshape(in.In("expert_count").Shape())
		}),
	},
	{
		signature: "random_routing(Tensor prob, Tensor topk_value, Tensor topk_idx) -> out", ranks: "prob:1 topk_value:2 topk_idx:2",
		legacy: op.Names{"topk_value": "TopK_Value", "topk_idx": "TopK_Idx"}, inPlace: op.Names{"out": "topk_idx"},
		rule: one(func(in prim.Args) term { // a token's second expert is dropped if its gate is weak
			experts := in.In("topk_idx")
			weak := in.Wide("topk_value").Times(2).Zip("less_than", in.Wide("prob").Unsqueeze(1))
			return experts.Unless(weak.Zip("logical_and", upTo(experts.Dim(1)).Is("equal", 1)), -1)
		}),
	},
}

// within returns the indices that are below a size, with 0 in place of the others, and which they are.
func within(indices, size term) (kept, inside term) {
	inside = indices.Is("greater_equal", 0).Zip("logical_and", indices.Zip("less_than", size.ReshapeTo()))
	return indices.Mul(inside.As(indices.DType())), inside
}

// The values of all_reduce's attribute reduce_type.
const reduceSum, reduceMax = 0, 1

func overRanks(in prim.Args, x term, reduceType int) term {
	if in.Int("nranks") <= 1 {
		return x
	}
	return x.Map("all_reduce", in.Int("ring_id"), reduceType)
}

// evenStart returns the first class of this rank, if all have as many.
func evenStart(in prim.Args) term {
	logits := in.In("logits")
	return logits.Dim(logits.Rank() - 1).Times(in.Float("rank"))
}

// dividedCrossEntropy returns this rank's part of the softmax, and the loss of each label.
func dividedCrossEntropy(in prim.Args, logits, labels, start term) []term {
	classes, last := logits.Dim(logits.Rank()-1), []int{-1}
	shifted := logits.Sub(overRanks(in, logits.Apply("max", last, true), reduceMax))
	odds := shifted.Map("exp")
	total := overRanks(in, odds.Sum(last, true), reduceSum)
	columns, held := within(labels.As(tensor.Int64).Sub(start), classes)
	picked := overRanks(in, shifted.Apply("take_along_axis", columns, -1).Unless(held.Map("logical_not"), 0), reduceSum)
	losses := total.Map("log").Sub(picked)
	if in.Schema.Param("ignore_index") != nil {
		losses = losses.Unless(labels.Is("equal", in.Float("ignore_index")), 0)
	}
	return []term{odds.Div(total).As(in.DType("logits")), losses.As(in.DType("logits"))}
}

// marginCrossEntropy takes cosines, and moves that of each label away, as ArcFace and its kin do. Ranks may differ in their number of classes.
func marginCrossEntropy(in prim.Args) []term {
	cosines, labels, start := in.Wide("logits"), in.In("label").As(tensor.Int64).ReshapeTo(-1, 1), in.Sizes(0)
	if ranks := in.Int("nranks"); ranks > 1 {
		start = part(cosines.Dim(1).Apply("all_gather", in.Int("ring_id"), ranks), 0, 0, in.Int("rank")).Sum([]int{0}, true)
	}
	isLabel := upTo(cosines.Dim(1)).Add(start).Zip("equal", labels)
	moved := cosines.Unless(isLabel.Map("logical_not"), 0) // where the slope of acos is finite
	if in.Float("margin1") != 1 || in.Float("margin2") != 0 {
		moved = moved.Map("acos").Times(in.Float("margin1")).Plus(in.Float("margin2")).Map("cos")
	}
	return dividedCrossEntropy(in, isLabel.Choose(moved.Plus(-in.Float("margin3")), cosines).Times(in.Float("scale")), labels, start)
}
