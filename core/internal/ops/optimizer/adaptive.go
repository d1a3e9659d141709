package optimizer

import (
	"errors"

	"github.com/pir/pir/core/op"
)

// adaptives are the optimizers other than Adam's family that give each element a rate of its own.
var adaptives = []optimizer{
	{
		name: "adagrad_", tensors: "param grad moment learning_rate master_param?", attrs: "float epsilon = 1e-6, " + multiPrecision,
		updates: "param moment master_param", legacy: op.Names{},
		rule: func(s step) { adagrad(s, s.set("moment", s.get("moment").Add(s.get("grad").Square()))) },
	},
	{
		name: "decayed_adagrad", tensors: "param grad moment learning_rate", attrs: "float decay = 0.95, float epsilon = 1e-6",
		updates: "param moment",
		rule:    func(s step) { adagrad(s, s.average("moment", s.number("decay"), s.get("grad").Square())) },
	},
	{
		name: "adadelta_", tensors: "param grad avg_squared_grad avg_squared_update learning_rate master_param?",
		attrs:   "float rho = 0.95, float epsilon = 1e-6, " + multiPrecision,
		updates: "param avg_squared_grad avg_squared_update master_param", legacy: op.Names{}, rule: adadelta,
	},
	{
		name: "rmsprop_", tensors: "param mean_square grad moment learning_rate mean_grad? master_param?",
		attrs:   "float epsilon = 1e-10, float decay = 0.9, float momentum = 0, bool centered = false, " + multiPrecision,
		updates: "param moment mean_square mean_grad master_param", legacy: op.Names{}, rule: rmsprop,
	},
	{
		name: "rprop_", tensors: "param grad prev learning_rate master_param? learning_rate_range etas", attrs: multiPrecision,
		updates: "param prev learning_rate master_param", rule: rprop,
	},
	{
		name: "ftrl", tensors: "param squared_accumulator linear_accumulator grad learning_rate",
		attrs: "float l1 = 0, float l2 = 0, float lr_power = -0.5", updates: "param squared_accumulator linear_accumulator", rule: ftrl,
	},
}

func adagrad(s step, squares term) {
	s.descend(s.get("grad").Div(sqrt(squares).Plus(s.Float("epsilon"))))
}

func adadelta(s step) {
	gradient, epsilon := s.get("grad"), s.Float("epsilon")
	squares := s.average("avg_squared_grad", s.number("rho"), gradient.Square())
	direction := sqrt(s.get("avg_squared_update").Plus(epsilon)).Div(sqrt(squares.Plus(epsilon))).Mul(gradient)
	s.average("avg_squared_update", s.number("rho"), direction.Square())
	s.descend(direction)
}

func rmsprop(s step) {
	gradient := s.get("grad")
	variance := s.average("mean_square", s.number("decay"), gradient.Square())
	if s.Bool("centered") && !s.Has("mean_grad") {
		s.B.Fail(errors.New("centered is set, and there is no mean_grad"))
	} else if s.Bool("centered") {
		variance = variance.Sub(s.average("mean_grad", s.number("decay"), gradient).Square())
	}
	change := gradient.Mul(s.get("learning_rate")).Div(sqrt(variance.Plus(s.Float("epsilon"))))
	s.set("param", s.get("param").Sub(s.set("moment", s.get("moment").Times(s.Float("momentum")).Add(change))))
}

// rprop raises an element's rate while its gradient keeps its sign. Where that changes, it lowers the rate and rests.
func rprop(s step) {
	pair := func(name string) (first, second term) {
		both := s.In(name).As(s.dtype()).ReshapeTo(2)
		return both.Slice(0, s.Sizes(0), s.Sizes(1)).ReshapeTo(), both.Slice(0, s.Sizes(1), s.Sizes(2)).ReshapeTo()
	}
	lowest, highest := pair("learning_rate_range")
	shrink, grow := pair("etas")
	agreement := s.get("grad").Mul(s.get("prev"))
	reversed := agreement.Is("less_than", 0)
	factor := reversed.Choose(shrink, agreement.Is("greater_than", 0).Choose(grow, grow.Number(1)))
	rate := s.set("learning_rate", s.get("learning_rate").Mul(factor).Zip("minimum", highest).Zip("maximum", lowest))
	s.set("param", s.get("param").Sub(s.set("prev", s.get("grad").Unless(reversed, 0)).Map("sign").Mul(rate)))
}

func ftrl(s step) {
	const tiny = 1e-10 // which Paddle adds to both penalties
	gradient, l1, l2 := s.get("grad"), s.Float("l1")+tiny, s.Float("l2")+tiny
	stiffness := func(squares term) term { return squares.Map("pow", -s.Float("lr_power")).Div(s.get("learning_rate")) }
	before := stiffness(s.get("squared_accumulator"))
	after := stiffness(s.set("squared_accumulator", s.get("squared_accumulator").Add(gradient.Square())))
	linear := s.set("linear_accumulator", s.get("linear_accumulator").Add(gradient).Sub(after.Sub(before).Mul(s.get("param"))))
	s.set("param", linear.Map("sign").Times(l1).Sub(linear).Div(after.Plus(2*l2)).Unless(linear.Map("abs").Is("less_equal", l1), 0))
}
