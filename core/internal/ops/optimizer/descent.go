package optimizer

import (
	"math"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

const (
	multiPrecision = "bool multi_precision = false"
	momentumAttrs  = `bool use_nesterov = false, str regularization_method = "", float regularization_coeff = 0, ` +
		multiPrecision + ", float rescale_grad = 1"
	momentumTensors = "param grad velocity learning_rate master_param?"
	momentumUpdates = "param velocity master_param"
)

// descents are plain gradient descent and its forms with momentum.
var descents = []optimizer{
	{
		name: "sgd_", tensors: "param learning_rate grad master_param?", attrs: multiPrecision, updates: "param master_param",
		legacy: op.Names{}, rule: func(s step) { s.descend(s.get("grad")) },
	},
	{
		name: "momentum_", tensors: momentumTensors, attrs: "float mu, " + momentumAttrs, updates: momentumUpdates,
		legacy: op.Names{}, rule: func(s step) { momentum(s, s.get("grad"), l2Decay(s)) },
	},
	{
		name: "merged_momentum_", tensors: momentumTensors, updates: momentumUpdates, merged: true,
		attrs: "float mu, bool use_nesterov = false, str[] regularization_method = {}, float[] regularization_coeff = {}, " +
			multiPrecision + ", float rescale_grad = 1",
		legacy: op.Names{}, rule: mergedMomentum,
	},
	{
		name: "sparse_momentum", tensors: "param grad velocity index learning_rate master_param?", updates: momentumUpdates,
		attrs: "float mu, Scalar(int) axis = 0, " + momentumAttrs, rule: sparseMomentum,
	},
	{
		name: "lars_momentum_", tensors: momentumTensors, updates: momentumUpdates, merged: true,
		attrs: "float mu, float lars_coeff = 0.001, float[] lars_weight_decay = {0.0005}, float epsilon = 0, " +
			multiPrecision + ", float rescale_grad = 1",
		legacy: op.Names{}, rule: lars,
	},
	{
		name: "dgc_momentum", tensors: "param grad velocity learning_rate master_param? current_step nranks",
		attrs: "float mu, " + momentumAttrs + ", float rampup_begin_step = -1", updates: momentumUpdates + " grad", rule: dgcMomentum,
	},
	{
		name: "asgd_", tensors: "param grad learning_rate d y n master_param?", attrs: multiPrecision, updates: "param d y master_param",
		rule: func(s step) {
			sum := s.set("d", s.get("d").Sub(s.get("y")).Add(s.set("y", s.get("grad"))))
			s.descend(sum.Div(s.get("n")))
		},
	},
	{
		name: "dpsgd", tensors: "param grad learning_rate", updates: "param", traits: op.Random,
		attrs: "float clip = 10, float batch_size = 16, float sigma = 1, int seed = 0",
		rule: func(s step) { // as in Paddle, all the elements get the same noise
			noise := s.Build("gaussian", []int{}, 0, s.Float("sigma"), s.Int("seed"), s.dtype())
			s.descend(clipped(s.get("grad"), s.Float("clip")).Add(noise.Div(s.number("batch_size"))))
		},
	},
	{
		name: "average_accumulates_", tensors: "param sum_1 sum_2 sum_3 num_accumulates old_num_accumulates num_updates",
		attrs:   "float average_window = 0, int64 max_average_window = 9223372036854775807, int64 min_average_window = 10000",
		updates: "sum_1 sum_2 sum_3 num_accumulates old_num_accumulates num_updates", rule: accumulateAverage,
	},
}

func l2Decay(s step) float64 {
	if s.Str("regularization_method") != "l2_decay" {
		return 0
	}
	return s.Float("regularization_coeff")
}

// momentum ignores rescale_grad, as Paddle's CPU kernel does.
func momentum(s step, gradient term, decay float64) {
	if decay != 0 {
		gradient = gradient.Add(s.get("param").Times(decay))
	}
	direction := s.set("velocity", s.get("velocity").Times(s.Float("mu")).Add(gradient))
	if s.Bool("use_nesterov") {
		direction = gradient.Add(direction.Times(s.Float("mu")))
	}
	s.descend(direction)
}

func mergedMomentum(s step) {
	methods, coefficients, decay := s.Strs("regularization_method"), s.Floats("regularization_coeff"), 0.0
	if s.item < min(len(methods), len(coefficients)) && methods[s.item] == "l2_decay" {
		decay = coefficients[s.item]
	}
	momentum(s, s.get("grad"), decay)
}

// sparseMomentum takes the gradient of the rows or columns that index lists. That of the others is zero.
func sparseMomentum(s step) {
	gradient := s.get("param").Zeros().Apply("index_add", s.In("index").ReshapeTo(-1), s.get("grad"), s.Int("axis"))
	momentum(s, gradient.Times(s.Float("rescale_grad")), l2Decay(s))
}

func lars(s step) {
	param, gradient, rate, decay := s.get("param"), s.get("grad"), s.get("learning_rate"), 0.0
	if decays := s.Floats("lars_weight_decay"); len(decays) > 0 {
		decay = decays[min(s.item, len(decays)-1)]
	}
	if size, slope := norm(param), norm(gradient); decay > 0 {
		trust := size.Times(s.Float("lars_coeff")).Div(slope.Add(size.Times(decay)).Plus(s.Float("epsilon")))
		rate = rate.Mul(positive(size, slope).Choose(trust, trust.Number(1)))
	}
	s.set("param", param.Sub(s.set("velocity", s.get("velocity").Times(s.Float("mu")).Add(gradient.Add(param.Times(decay)).Mul(rate)))))
}

// dgcMomentum has momentum until gradient compression begins, which brings its own.
func dgcMomentum(s step) {
	begin := math.Trunc(s.Float("rampup_begin_step"))
	if begin < 0 {
		return
	}
	gradient := s.set("grad", s.get("grad").Div(s.get("nranks")))
	momentum(s, gradient, l2Decay(s))
	early, withMomentum := s.get("current_step").Is("less_than", begin), s.updated["param"]
	s.descend(gradient)
	s.set("param", early.Choose(withMomentum, s.updated["param"]))
	s.set("velocity", early.Choose(s.updated["velocity"], s.get("velocity")))
}

// clipped scales x down to a length of at most limit.
func clipped(x term, limit float64) term {
	return x.Times(limit).Div(norm(x).Zip("maximum", x.Number(limit)))
}

var dgcClipByNorm = declare.Op{
	Signature: "dgc_clip_by_norm(Tensor x, Tensor current_step, float max_norm, float rampup_begin_step = -1) -> out",
	InferMeta: infermeta.Unchanged,
	Decompose: prim.One(func(in prim.Args) term {
		x, begin := in.Wide("x"), math.Trunc(in.Float("rampup_begin_step"))
		if begin < 0 {
			return x
		}
		return in.In("current_step").ReshapeTo().Is("less_than", begin).Choose(x, clipped(x, in.Float("max_norm")))
	}),
}

// accumulateAverage adds up the parameter over a window of steps. sum_2 relieves sum_1 now and then, which keeps
// rounding errors small, and sum_3 holds the window before this one.
func accumulateAverage(s step) {
	const reliefInterval = 16384
	counter := func(name string) term { return s.In(name).ReshapeTo().As(tensor.Float64) }
	updates, count := s.set("num_updates", counter("num_updates").Plus(1)), counter("num_accumulates").Plus(1)
	recent, earlier := s.get("sum_1").Add(s.get("param")), s.get("sum_2")
	total, relieved := recent.Add(earlier), updates.Zip("remainder", updates.Number(reliefInterval)).Is("equal", 0)
	window := updates.Times(s.Float("average_window")).Map("floor").Zip("minimum", updates.Number(s.Float("max_average_window")))
	full := count.Zip("greater_equal", window.Zip("maximum", window.Number(s.Float("min_average_window"))))
	s.set("sum_1", recent.Cleared(relieved.Zip("logical_or", full)))
	s.set("sum_2", relieved.Choose(total, earlier).Cleared(full))
	s.set("sum_3", full.Choose(total, s.get("sum_3")))
	s.set("old_num_accumulates", full.Choose(count, counter("old_num_accumulates")))
	s.set("num_accumulates", count.Unless(full, 0))
}
