package loss

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/bits"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// hsigmoidLoss is the hierarchical softmax: a logistic loss at each node on the way to a label's leaf. The tree is
// a complete binary one, or else path lists each sample's nodes, up to a negative one, and code the turns.
var hsigmoidLoss = declare.Op{
	Signature: `hsigmoid_loss(Tensor x, Tensor label, Tensor w, Tensor? bias, Tensor? path, Tensor? code, int num_classes,
		bool is_sparse = false) -> out, intermediate pre_out, intermediate w_out`,
	Legacy: []declare.Legacy{{Type: "hierarchical_sigmoid", Names: op.Names{"path": "PathTable", "code": "PathCode", "w_out": "W_Out"}}},
	Takes:  declare.Takes{"label": declare.Int64, "path": declare.Int64, "code": declare.Int64},
	InferMeta: func(m *op.Meta) error {
		if err := infermeta.WantRank(m, "x", 2); err != nil {
			return err
		}
		x, depth := m.Shape("x"), treeDepth(m.Args)
		if m.Has("path") != m.Has("code") || !m.Has("path") && m.Int("num_classes") < 2 {
			return errors.New("it has no tree: want both path and code, or else a num_classes of at least 2")
		}
		if path := m.Shape("path"); len(path) == 2 {
			depth = path[1]
		}
		m.Set("out", m.DType("x"), tensor.Shape{x[0], 1})
		m.Set("pre_out", m.DType("x"), tensor.Shape{x[0], depth})
		m.SetLike("w_out", "w")
		return cmp.Or(infermeta.WantShape(m, "w", tensor.Unknown, x[1]),
			infermeta.WantShape(m, "path", x[0], depth), infermeta.WantShape(m, "code", x[0], depth))
	},
	Decompose: prim.Many(func(in prim.Args) []prim.Term {
		const limit = 40
		nodes, turns := treePaths(in)
		onPath := nodes.Holds("greater_equal", nodes.Number(0))
		logits := sampledLogits(in, "x", "w", nodes.Mul(onPath))
		// As in Paddle, each place past the end of a path adds log 2.
		logits = logits.Map("clip", -limit, limit).Mul(onPath.As(logits.DType()))
		softened := logits.Map("exp").Map("log1p")
		return []prim.Term{softened.Sub(logits.Mul(turns.As(logits.DType()))).Sum([]int{1}, true), softened, in.In("w")}
	}),
}

func treeDepth(in *op.Args) int { return bits.Len32(uint32(in.Int("num_classes") - 1)) }

// treePaths numbers the complete tree as a heap, so that the bits of a leaf's number are its turns.
func treePaths(in prim.Args) (nodes, turns prim.Term) {
	if in.Has("path") {
		return in.In("path"), in.In("code")
	}
	places := make([]int, treeDepth(in.Args))
	for level := range places {
		places[level] = 1 << level
	}
	children := in.In("label").As(tensor.Int64).ReshapeTo(-1, 1).Plus(in.Float("num_classes")).Zip("floor_divide", in.Sizes(places...))
	return children.Zip("floor_divide", children.Number(2)).Plus(-1), children.Zip("remainder", children.Number(2))
}

// rowsAt returns the rows of a table that ids[batch, samples] names.
func rowsAt(table, ids prim.Term) prim.Term { return table.Apply("gather_nd", ids.Unsqueeze(2)) }

// sampledLogits applies to each row of an operand only the rows of a weight, and of the bias, that its row of ids names.
func sampledLogits(in prim.Args, operand, weight string, ids prim.Term) prim.Term {
	x := in.Wide(operand)
	logits := rowsAt(in.In(weight).As(x.DType()), ids).Mul(x.Unsqueeze(1)).Sum([]int{2}, false)
	if in.Has("bias") {
		return logits.Add(rowsAt(in.In("bias").As(x.DType()).ReshapeTo(-1), ids))
	}
	return logits
}

const nceParams = `Tensor? sample_weight, Tensor? custom_dist_probs, Tensor? custom_dist_alias, Tensor? custom_dist_alias_probs, `

const nceAttrs = `int num_total_classes, int[] custom_neg_classes = {}, int num_neg_samples = 10, int sampler = 0, int seed = 0,
	bool is_sparse = false, bool remote_prefetch = false, bool is_test = false`

// The values of nce's attribute sampler.
const (
	uniformSampler = iota
	logUniformSampler
	customSampler
)

// nce is noise-contrastive estimation: it tells each sample's labels from classes that are drawn at random.
// The draws have Paddle's distribution, but not its numbers.
var nce = declare.Op{
	Signature: "nce(Tensor input, Tensor label, Tensor weight, Tensor? bias, " + nceParams + nceAttrs + ") -> cost, sample_logits, sample_labels",
	Traits:    op.Random,
	Legacy:    []declare.Legacy{{Type: "nce"}},
	Takes:     declare.Takes{"label": declare.Int64},
	InferMeta: func(m *op.Meta) error {
		if err := cmp.Or(infermeta.WantRank(m, "input", 2), infermeta.WantRank(m, "label", 1, 2), checkSampler(m)); err != nil {
			return err
		}
		input := m.Shape("input")
		samples := tensor.Shape{input[0], infermeta.Sum(m.Shape("label")[1:].Len(), m.Int("num_neg_samples"))}
		m.Set("cost", m.DType("input"), tensor.Shape{input[0], 1})
		m.Set("sample_logits", m.DType("input"), samples)
		m.Set("sample_labels", tensor.Int64, samples)
		return infermeta.WantShape(m, "weight", m.Int("num_total_classes"), input[1])
	},
	Decompose: prim.Many(func(in prim.Args) []prim.Term {
		labels := in.In("label").As(tensor.Int64)
		ids := prim.Concat(1, labels.Reshape(labels.Dim(0), labels.Volume(labels.Axes()[1:])), drawNegatives(in))
		odds := sampledLogits(in, "input", "weight", ids).Map("sigmoid")
		noise := noiseOdds(in, ids, odds.DType())
		costs := isLabel(in, ids).Choose(odds, noise).Div(odds.Add(noise)).Map("log").Neg()
		return []prim.Term{weighSamples(in, costs.Sum([]int{1}, true)), odds, ids}
	}),
}

// nceGrad reads the classes that were drawn, so it cannot be derived from the forward op as other *_grad ops are.
var nceGrad = declare.Op{
	Signature: "nce_grad(Tensor input, Tensor label, Tensor? bias, Tensor weight, Tensor sample_logits, Tensor sample_labels, " +
		nceParams + "Tensor cost_grad, " + nceAttrs + ") -> input_grad, bias_grad, weight_grad",
	Traits: op.Unsaved,
	Legacy: []declare.Legacy{{Type: "nce_grad", Names: op.Names{
		"cost_grad": "Cost@GRAD", "input_grad": "Input@GRAD", "bias_grad": "Bias@GRAD", "weight_grad": "Weight@GRAD",
	}}},
	InferMeta: func(m *op.Meta) error {
		for _, name := range []string{"input", "bias", "weight"} {
			m.SetType(name+"_grad", m.Type(name).Bare())
		}
		return cmp.Or(infermeta.WantRank(m, "input", 2), infermeta.WantRank(m, "label", 1, 2), infermeta.WantRank(m, "sample_labels", 2), checkSampler(m))
	},
	Decompose: prim.Many(func(in prim.Args) []prim.Term {
		odds, ids, weight := in.In("sample_logits"), in.In("sample_labels"), in.In("weight")
		noise := noiseOdds(in, ids, odds.DType())
		d := isLabel(in, ids).Choose(noise.Neg(), odds).Mul(odds.From(1)).Div(odds.Add(noise)).Mul(weighSamples(in, in.In("cost_grad"))).Unsqueeze(2)
		gradients := []prim.Term{
			rowsAt(weight, ids).Mul(d).Sum([]int{1}, false), {},
			weight.Zeros().Apply("scatter_nd_add", ids.Unsqueeze(2), d.Mul(in.In("input").Unsqueeze(1))),
		}
		if in.Has("bias") {
			gradients[1] = in.In("bias").Zeros().ReshapeTo(-1, 1).Apply("scatter_nd_add", ids.Unsqueeze(2), d).Reshape(in.In("bias").Shape())
		}
		return gradients
	}),
}

func checkSampler(m *op.Meta) error {
	count, fixed := m.Int("num_neg_samples"), len(m.Ints("custom_neg_classes"))
	switch sampler := m.Int("sampler"); {
	case sampler < uniformSampler || sampler > customSampler:
		return fmt.Errorf("sampler is %d, want 0 (uniform), 1 (log-uniform) or 2 (custom)", sampler)
	case sampler == customSampler && !m.Has("custom_dist_probs"):
		return errors.New("the custom sampler has no custom_dist_probs")
	case count < 0 || fixed > 0 && fixed != count:
		return fmt.Errorf("num_neg_samples is %d, and custom_neg_classes has %d", count, fixed)
	}
	return nil
}

func drawNegatives(in prim.Args) prim.Term {
	shape, classes := prim.Concat(0, in.In("input").Dim(0), in.Sizes(in.Int("num_neg_samples"))), in.Float("num_total_classes")
	if fixed := in.Ints("custom_neg_classes"); len(fixed) > 0 {
		return in.Sizes(fixed...).Apply("expand", shape)
	}
	draws := shape.Apply("uniform", tensor.Float64, 0, 1, in.Int("seed"))
	switch in.Int("sampler") {
	case uniformSampler:
		draws = draws.Times(classes)
	case logUniformSampler: // which in Paddle never draws the last class
		draws = draws.Times(math.Log(classes)).Map("exp").Plus(-1)
	default:
		draws = in.In("custom_dist_probs").As(tensor.Float64).Apply("cumsum", 0).Apply("searchsorted", draws, false, true).As(tensor.Float64)
	}
	return draws.Zip("minimum", draws.Number(classes-1)).As(tensor.Int64)
}

// noiseOdds returns how often each class is expected among the draws.
func noiseOdds(in prim.Args, ids prim.Term, dtype tensor.DType) prim.Term {
	classes, draws, rank := in.Float("num_total_classes"), in.Float("num_neg_samples"), ids.As(dtype)
	switch in.Int("sampler") {
	case uniformSampler:
		return rank.Number(draws / classes)
	case logUniformSampler:
		return rank.Plus(1).Reciprocal().Map("log1p").Times(draws / math.Log(classes))
	}
	return rowsAt(in.In("custom_dist_probs").As(dtype), ids).Times(draws)
}

// isLabel tells the columns of ids that hold labels from those that were drawn.
func isLabel(in prim.Args, ids prim.Term) prim.Term {
	labels := in.In("label")
	return in.Sizes(0).Apply("arange", ids.Dim(1), in.Sizes(1), tensor.Int64).Zip("less_than", labels.Volume(labels.Axes()[1:]))
}

func weighSamples(in prim.Args, x prim.Term) prim.Term {
	if !in.Has("sample_weight") {
		return x
	}
	return x.Mul(in.In("sample_weight").As(x.DType()).ReshapeTo(-1, 1))
}

// identityLoss marks a value as the loss. Its reductions are numbered: sum, mean and none.
var identityLoss = declare.Op{
	Signature: "identity_loss(Tensor x, int reduction = 1) -> out",
	InPlace:   op.Names{"out": "x"},
	Legacy:    []declare.Legacy{{Type: "identity_loss"}},
	InferMeta: func(m *op.Meta) error {
		switch reduction := m.Int("reduction"); reduction {
		case 0, 1:
			m.Set("out", m.DType("x"), nil)
		case 2:
			m.SetLike("out", "x")
		default:
			return fmt.Errorf("reduction is %d, want 0 (sum), 1 (mean) or 2 (none)", reduction)
		}
		return nil
	},
	Decompose: prim.One(func(in prim.Args) prim.Term {
		return in.In("x").Apply([]string{"sum", "mean", "assign"}[in.Int("reduction")])
	}),
}
