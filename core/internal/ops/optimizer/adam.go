package optimizer

import (
	"errors"
	"math"

	"github.com/pir/pir/core/op"
)

const (
	adamTensors = "param grad learning_rate moment1 moment2 moment2_max? beta1_pow beta2_pow master_param?"
	adamUpdates = "param moment1 moment2 moment2_max beta1_pow beta2_pow master_param"
	adamScalars = "Scalar beta1 = 0.9, Scalar beta2 = 0.999, Scalar epsilon = 1e-8, "
	adamSparse  = "bool lazy_mode = false, int64 min_row_size_to_use_multithread = 1000, "
	adamOptions = multiPrecision + ", bool use_global_beta_pow = false, bool amsgrad = false"
	adamFloats  = "float beta1 = 0.9, float beta2 = 0.999, float epsilon = 1e-8, "
)

var adamNames = op.Names{"beta1": "Beta1Tensor|beta1", "beta2": "Beta2Tensor|beta2", "epsilon": "EpsilonTensor|epsilon"}

// adams are Adam and its descendants.
var adams = []optimizer{
	{
		name: "adam_", tensors: adamTensors + " skip_update?", attrs: adamScalars + adamSparse + adamOptions, updates: adamUpdates,
		legacy: adamNames, rule: func(s step) { s.descend(adam(s)) },
	},
	{
		name: "adamw_", tensors: adamTensors + " skip_update?", updates: adamUpdates,
		attrs:  adamScalars + "float lr_ratio = 1, float coeff = 0.01, bool with_decay = false, " + adamSparse + adamOptions,
		legacy: adamNames, rule: func(s step) {
			direction := adam(s)
			if s.Bool("with_decay") { // on Paddle's CPU, lr_ratio scales only the decay
				direction = direction.Add(s.get("param").Times(s.Float("coeff") * s.Float("lr_ratio")))
			}
			s.descend(direction)
		},
	},
	{
		name: "merged_adam_", tensors: adamTensors, attrs: adamScalars + adamOptions, updates: adamUpdates, merged: true,
		legacy: op.Names{}, rule: func(s step) { s.descend(adam(s)) },
	},
	{
		name: "fused_adam_", tensors: adamTensors + " skip_update?", updates: adamUpdates, merged: true,
		attrs: adamScalars + "int chunk_size = 65536, float weight_decay = 0, bool use_adamw = false, " + adamOptions,
		rule: func(s step) {
			direction := adam(s)
			if s.Bool("use_adamw") {
				direction = direction.Add(s.get("param").Times(s.Float("weight_decay")))
			}
			s.descend(direction)
		},
	},
	{
		name: "adamax_", tensors: "param grad learning_rate moment inf_norm beta1_pow master_param?",
		attrs: adamFloats + multiPrecision, updates: "param moment inf_norm master_param", legacy: op.Names{},
		rule: func(s step) {
			gradient, decayed := s.get("grad"), s.get("inf_norm").Times(s.Float("beta2")).Plus(s.Float("epsilon"))
			peak := s.set("inf_norm", gradient.Map("abs").Zip("maximum", decayed))
			s.descend(s.average("moment", s.number("beta1"), gradient).Div(peak).Div(s.get("beta1_pow").From(1)))
		},
	},
	{
		name: "lamb_", tensors: "param grad learning_rate moment1 moment2 beta1_pow beta2_pow master_param? skip_update?",
		attrs:   "float weight_decay, float beta1 = 0.9, float beta2 = 0.999, float epsilon = 1e-6, bool always_adapt = false, " + multiPrecision,
		updates: "param moment1 moment2 beta1_pow beta2_pow master_param", legacy: op.Names{}, rule: lamb,
	},
	{
		name: "nadam_", tensors: "param grad learning_rate momentum_decay_pow beta2_pow mu_product moment1 moment2 master_param?",
		attrs:   adamFloats + "float momentum_decay = 0.004, " + multiPrecision,
		updates: "param momentum_decay_pow beta2_pow mu_product moment1 moment2 master_param", rule: nadam,
	},
	{
		name: "radam_", tensors: "param grad learning_rate beta1_pow beta2_pow rho moment1 moment2 master_param?",
		attrs: adamFloats + multiPrecision, updates: "param beta1_pow beta2_pow rho moment1 moment2 master_param", rule: radam,
	},
}

// moments updates the running averages of the gradient and of its square.
func moments(s step) (first, second term) {
	gradient := s.get("grad")
	return s.average("moment1", s.number("beta1"), gradient), s.average("moment2", s.number("beta2"), gradient.Square())
}

// raise takes a beta's power one step further.
func raise(s step, beta string) term {
	return s.set(beta+"_pow", s.get(beta+"_pow").Mul(s.number(beta)))
}

// corrected divides the moments, less their bias towards zero.
func corrected(s step, first, second term) term {
	correction := sqrt(s.get("beta2_pow").From(1))
	return first.Mul(correction.Div(s.get("beta1_pow").From(1))).Div(sqrt(second).Add(s.number("epsilon").Mul(correction)))
}

// adam updates the state, and returns the direction.
func adam(s step) term {
	first, second := moments(s)
	if s.Bool("amsgrad") && !s.Has("moment2_max") {
		s.B.Fail(errors.New("amsgrad is set, and there is no moment2_max"))
	} else if s.Bool("amsgrad") {
		second = s.set("moment2_max", second.Zip("maximum", s.get("moment2_max")))
	}
	if !s.Bool("use_global_beta_pow") {
		raise(s, "beta1")
		raise(s, "beta2")
	}
	return corrected(s, first, second)
}

func lamb(s step) {
	first, second := moments(s)
	raise(s, "beta1")
	raise(s, "beta2")
	direction := corrected(s, first, second).Add(s.get("param").Times(s.Float("weight_decay")))
	if s.Float("weight_decay") > 0 || s.Bool("always_adapt") {
		size, length := norm(s.get("param")), norm(direction)
		direction = direction.Mul(positive(size, length).Choose(size.Div(length), size.Number(1)))
	}
	s.descend(direction)
}

func nadam(s step) {
	const base = 0.96 // of the momentum's schedule
	first, second := moments(s)
	decay := s.Float("momentum_decay")
	fading := s.set("momentum_decay_pow", s.get("momentum_decay_pow").Times(base)).Map("pow", decay).Times(0.5)
	mu, nextMu := fading.From(1).Times(s.Float("beta1")), fading.Times(math.Pow(base, decay)).From(1).Times(s.Float("beta1"))
	product := s.set("mu_product", s.get("mu_product").Mul(mu))
	ahead := nextMu.Mul(first).Div(product.Mul(nextMu).From(1)).Add(mu.From(1).Mul(s.get("grad")).Div(product.From(1)))
	s.descend(ahead.Div(sqrt(second.Div(raise(s, "beta2").From(1))).Plus(s.Float("epsilon"))))
}

// radam adapts the rate only once the second moment has averaged over enough steps to be trusted.
func radam(s step) {
	const minLength = 5
	first, second := moments(s)
	beta2, power := s.Float("beta2"), raise(s, "beta2")
	rho := s.set("rho", s.get("rho").Mul(power.From(beta2)).Add(power).Div(power.From(1)))
	longest := 2/(1-beta2) - 1
	length := rho.Times(2).From(longest)
	rectifier := sqrt(length.Plus(-4).Mul(length.Plus(-2)).Times(longest / ((longest - 4) * (longest - 2))).Div(length))
	adapted := rectifier.Mul(sqrt(power.From(1))).Div(sqrt(second).Plus(s.Float("epsilon")))
	s.descend(first.Div(raise(s, "beta1").From(1)).Mul(adapted.Unless(length.Is("less_equal", minLength), 1)))
}
