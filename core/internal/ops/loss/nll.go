package loss

import (
	"cmp"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/adjoint"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/op"
)

var nllLoss = declare.Op{
	Signature: `nll_loss(Tensor input, Tensor label, Tensor? weight, int64 ignore_index = -100, str reduction = "mean") -> out, total_weight`,
	Legacy:    []declare.Legacy{{Type: "nll_loss", Names: op.Names{"input": "X", "total_weight": "Total_weight"}}},
	Takes:     declare.Takes{"label": declare.Int64},
	InferMeta: inferNLL,
	Kernels:   onFloats(negativeLogLikelihood),
	Gradient:  gradNLL,
}

func inferNLL(m *op.Meta) error {
	if err := infermeta.WantRank(m, "input", 2, 4); err != nil {
		return err
	}
	input := m.Shape("input")
	samples := slices.Concat(input[:1], input[2:])
	m.Set("total_weight", m.DType("input"), nil)
	return cmp.Or(
		infermeta.WantShape(m, "label", samples...), infermeta.WantDType(m, "label", infermeta.Indices),
		infermeta.WantShape(m, "weight", input[1]),
		setReduced(m, m.DType("input"), samples, reduceNone, reduceSum, reduceMean))
}

func negativeLogLikelihood(c *op.Call) error {
	x, weights, shape := elementsOf(c.Tensor("input")), op.In[float64](c, "weight"), c.Shape("input")
	losses, total := make([]float64, c.Shape("label").Len()), 0.0
	err := eachLabel(c, shape[1], shape[2:].Len(), func(sample, class, element int) {
		weight := 1.0
		if weights != nil {
			weight = weights[class]
		}
		losses[sample] = -x(element) * weight
		total += weight
	})
	reduce(c, losses, total)
	if c.Str("reduction") != reduceNone {
		op.Out[float64](c, "total_weight")[0] = total
	}
	return err
}

var gradNLL = adjoint.Of(func(r adjoint.Rule) {
	input, labels, d := r.In("input"), r.In("label"), r.D("out")
	counted := labels.Holds("not_equal", labels.Number(float64(r.Int("ignore_index"))))
	labels, weights := labels.Mul(counted), counted.As(d.DType())
	if r.Has("weight") {
		weights = weights.Mul(r.In("weight").Apply("gather", labels.ReshapeTo(-1), 0).Reshape(labels.Shape()))
	}
	if r.Str("reduction") == "mean" {
		d = d.Div(r.Out("total_weight").Nonzero())
	}
	r.Give("input", adjoint.Scatter(input, labels.Unsqueeze(1), weights.Mul(d).Neg().Unsqueeze(1), 1))
})
