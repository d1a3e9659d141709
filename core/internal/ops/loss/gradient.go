package loss

import (
	"github.com/pir/pir/core/internal/rules/adjoint"
	"github.com/pir/pir/core/internal/rules/prim"
)

var gradCrossEntropy = adjoint.Of(func(r adjoint.Rule) {
	p, labels, d := r.Out("softmax"), r.In("label"), r.D("loss")
	axis := []int{p.Axis(r.Int("axis"))}
	if r.Bool("soft_label") {
		r.Give("label", p.Nonzero().Map("log").Mul(d).Neg())
	} else {
		counted := labels.Holds("not_equal", labels.Number(float64(r.Int("ignore_index"))))
		labels = adjoint.Scatter(p, labels.Mul(counted), counted.As(p.DType()), axis[0])
	}
	weights := labels.Mul(d)
	var dx prim.Term
	if r.Bool("use_softmax") {
		dx = p.Mul(weights.Sum(axis, true)).Sub(weights)
	} else {
		dx = weights.Div(p.Add(labels.IsZero())).Neg()
	}
	r.Give("input", dx)
	if !r.Reached("softmax") {
		return
	}
	dp := r.D("softmax")
	if r.Bool("use_softmax") {
		dp = dp.Sub(dp.Mul(p).Sum(axis, true)).Mul(p)
	}
	r.Give("input", dp)
})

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

var gradLabelSmooth = adjoint.Of(func(r adjoint.Rule) { r.Give("label", r.D("out").Times(1-r.Float("epsilon"))) })

var gradHinge = adjoint.Of(func(r adjoint.Rule) {
	r.Give("logits", r.D("out").Mul(r.Out("out").Above(0)).Mul(r.In("labels").Times(2).From(1)))
})
