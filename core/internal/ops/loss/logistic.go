package loss

import (
	"cmp"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/declare/legacy"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/op"
)

const (
	logisticType   = "sigmoid_cross_entropy_with_logits"
	logisticParams = "(Tensor x, Tensor label, Tensor? pos_weight, bool normalize = false, int ignore_index = -100) -> out"
)

// leastCount is what normalize divides by if every label is ignored.
const leastCount = 1e-5

var logisticNames = op.Names{"pos_weight": "pos_weight"}

var sigmoidCrossEntropy = declare.Op{
	Signature: logisticType + logisticParams,
	InPlace:   op.Names{"out": "x"},
	Legacy: []declare.Legacy{{Type: logisticType, Names: logisticNames, Import: func(m *legacy.Import) {
		if m.Input("pos_weight") != nil {
			m.SetOutput("Out", m.B.Value("legacy."+logisticType, m.Args))
		}
	}}},
	InferMeta: inferLogistic,
	Decompose: decomposeLogistic(true),
}

// legacySigmoidCrossEntropy follows Paddle 2.6, whose pos_weight misses a term where x is negative.
var legacySigmoidCrossEntropy = declare.Op{
	Signature: "legacy." + logisticType + logisticParams,
	Legacy:    []declare.Legacy{{Type: logisticType, Names: logisticNames, WriteOnly: true}},
	InferMeta: inferLogistic,
	Decompose: decomposeLogistic(false),
}

func inferLogistic(m *op.Meta) error {
	return cmp.Or(inferPointwise(m), infermeta.WantShape(m, "pos_weight", m.Shape("x")...))
}

// decomposeLogistic is the rule of sigmoid_cross_entropy_with_logits. In Paddle 2.6, pos_weight misses the ramp.
func decomposeLogistic(weighsRamp bool) prim.Rule {
	return prim.One(func(in prim.Args) prim.Term {
		x, label := operands(in)
		// Choosing one side for both terms leaves every derivative right at 0, as abs and maximum would not.
		negative, opposite := x.Is("less_than", 0), x.Times(-1)
		ramp, rest := negative.Choose(opposite, x.Number(0)), negative.Choose(x, opposite).Map("exp").Map("log1p")
		if in.Has("pos_weight") {
			weight := in.In("pos_weight").As(x.DType())
			if rest = rest.Mul(weight); weighsRamp {
				ramp = ramp.Mul(weight)
			}
		}
		ignored := in.Float("ignore_index")
		losses := label.From(1).Mul(x).Add(ramp.Add(rest)).Unless(label.Map("trunc").Is("equal", ignored), 0)
		if !in.Bool("normalize") {
			return losses
		}
		count := label.Is("not_equal", ignored).As(x.DType()).Sum(prim.Span(0, x.Rank()), false)
		return losses.Div(count.Zip("maximum", x.Number(leastCount)))
	})
}
