package loss

import (
	"cmp"
	"math"
	"slices"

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
	Kernels: onFloats(func(c *op.Call) error {
		return logisticCrossEntropy(c, func(weight, ramp, rest float64) float64 { return weight * (ramp + rest) })
	}),
}

// legacySigmoidCrossEntropy follows Paddle 2.6, whose pos_weight misses a term where x is negative.
var legacySigmoidCrossEntropy = declare.Op{
	Signature: "legacy." + logisticType + logisticParams,
	Legacy:    []declare.Legacy{{Type: logisticType, Names: logisticNames, WriteOnly: true}},
	InferMeta: inferLogistic,
	Decompose: decomposeLogistic(false),
	Kernels: onFloats(func(c *op.Call) error {
		return logisticCrossEntropy(c, func(weight, ramp, rest float64) float64 { return ramp + weight*rest })
	}),
}

func inferLogistic(m *op.Meta) error {
	return cmp.Or(inferPointwise(m), infermeta.WantShape(m, "pos_weight", m.Shape("x")...))
}

// logisticCrossEntropy takes the function that weighs the two terms of softplus(-x): max(-x, 0), and the rest.
func logisticCrossEntropy(c *op.Call, weigh func(weight, ramp, rest float64) float64) error {
	x, labels, weights := op.In[float64](c, "x"), op.In[float64](c, "label"), op.In[float64](c, "pos_weight")
	out, ignored, count := op.Out[float64](c, "out"), c.Float("ignore_index"), 1.0
	if c.Bool("normalize") {
		counted := slices.DeleteFunc(slices.Clone(labels), func(label float64) bool { return label == ignored })
		count = max(float64(len(counted)), leastCount)
	}
	c.For(len(out), transcendentalCost, func(start, end int) {
		for i := start; i < end; i++ {
			if math.Trunc(labels[i]) == ignored {
				continue
			}
			weight := 1.0
			if weights != nil {
				weight = weights[i]
			}
			out[i] = ((1-labels[i])*x[i] + weigh(weight, max(-x[i], 0), math.Log1p(math.Exp(-math.Abs(x[i]))))) / count
		}
	})
	return nil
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
