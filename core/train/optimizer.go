package train

import (
	"cmp"
	"fmt"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

// An Optimizer is [SGD] or [Adam]. Each takes its step with Paddle's op, and so with Paddle's arithmetic.
type Optimizer interface{ update(u update) }

// SGD is stochastic gradient descent, as Paddle's Momentum.
type SGD struct {
	Momentum float64
	Nesterov bool
	// WeightDecay adds this multiple of a parameter to its gradient.
	WeightDecay float64
}

func (o SGD) update(u update) {
	u.apply("momentum_", ir.Named{
		"velocity": u.zeros("velocity"), "mu": o.Momentum, "use_nesterov": o.Nesterov,
		"regularization_method": "l2_decay", "regularization_coeff": o.WeightDecay,
	})
}

// Adam is Paddle's Adam or, with a WeightDecay, its AdamW.
type Adam struct {
	// Beta1, Beta2 and Epsilon are 0.9, 0.999 and 1e-8 if they are 0.
	Beta1, Beta2, Epsilon float64
	// WeightDecay shrinks the parameters by this share of the learning rate in each step.
	WeightDecay float64
}

func (o Adam) update(u update) {
	beta1, beta2 := cmp.Or(o.Beta1, 0.9), cmp.Or(o.Beta2, 0.999)
	if !(min(beta1, beta2) > 0 && max(beta1, beta2) < 1) {
		u.param.Builder().Fail(fmt.Errorf("the betas of Adam are %v and %v, want numbers between 0 and 1", beta1, beta2))
	}
	u.apply("adamw_", ir.Named{
		"moment1": u.zeros("moment1"), "moment2": u.zeros("moment2"),
		"beta1_pow": u.state("beta1_pow", tensor.Scalar(beta1)), "beta2_pow": u.state("beta2_pow", tensor.Scalar(beta2)),
		"beta1": beta1, "beta2": beta2, "epsilon": cmp.Or(o.Epsilon, 1e-8), "coeff": o.WeightDecay, "with_decay": o.WeightDecay != 0,
	})
}

// An update is what an optimizer needs in order to add the step of one parameter to a program.
type update struct {
	model             *core.Model
	name              string
	param, grad, rate prim.Term
}

// state adds a parameter that the optimizer keeps for this one.
func (u update) state(role string, initial *tensor.Tensor) *ir.Value {
	return u.model.AddParameter(u.name+"@"+role, initial.As(lowering.ComputeType(u.param.DType())))
}

func (u update) zeros(role string) *ir.Value {
	return u.state(role, tensor.Must(tensor.Zeros(tensor.Float32, u.model.Params[u.name].Shape()...)))
}

// apply gives a 16-bit parameter a master copy in float32, without which small steps would be rounded away.
func (u update) apply(optimizer string, args ir.Named) {
	args["param"], args["grad"], args["learning_rate"] = u.param, u.grad, u.rate
	if tensor.Halves.Has(u.param.DType()) {
		args["master_param"], args["multi_precision"] = u.state("master", u.model.Params[u.name]), true
	}
	prim.Build(u.param.Builder(), optimizer, args)
}
