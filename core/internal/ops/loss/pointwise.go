package loss

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/adjoint"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

var bceLoss = declare.Op{
	Signature: "bce_loss(Tensor input, Tensor label) -> out",
	InPlace:   op.Names{"out": "input"},
	Legacy:    []declare.Legacy{{Type: "bce_loss", Names: op.Names{"input": "X"}}},
	InferMeta: inferPointwise,
	Decompose: decomposeBCE,
	Kernels:   onFloats(binaryCrossEntropy),
}

var decomposeBCE = prim.One(func(in prim.Args) prim.Term {
	p, label := operands(in)
	// The logarithm never sees its pole, where even a gradient of 0 would become NaN.
	floored := func(log string, x prim.Term, pole float64) prim.Term {
		atPole := x.Is("equal", pole)
		return x.Unless(atPole, 1).Map(log).Unless(atPole, lowestLog).Zip("maximum", x.Number(lowestLog))
	}
	return label.Plus(-1).Mul(floored("log1p", p.Times(-1), -1)).Sub(label.Mul(floored("log", p, 0)))
})

var hingeLoss = declare.Op{
	Signature: "hinge_loss(Tensor logits, Tensor labels) -> out",
	Legacy:    []declare.Legacy{{Type: "hinge_loss", Names: op.Names{"out": "Loss"}}},
	InferMeta: inferPointwise,
	Kernels: []op.Kernel{lowering.Kernel(tensor.Floats, func(l *lowering.Call) error {
		return l.Evaluate(l.DType("logits"), func(_ *op.Args, e *driver.Expr, x []driver.Term) bool {
			sign := e.Apply(driver.Sub, e.Apply(driver.Add, x[1], x[1]), e.Constant(1))
			e.Apply(driver.Max, e.Apply(driver.Sub, e.Constant(1), e.Apply(driver.Mul, x[0], sign)), e.Constant(0))
			return true
		}, l.In("logits"), l.In("labels"))
	})},
	Gradient: gradHinge,
}

var gradHinge = adjoint.Of(func(r adjoint.Rule) {
	r.Give("logits", r.D("out").Mul(r.Out("out").Above(0)).Mul(r.In("labels").Times(2).From(1)))
})

var huberLoss = declare.Op{
	Signature: "huber_loss(Tensor input, Tensor label, float delta) -> out, intermediate residual",
	Legacy:    []declare.Legacy{{Type: "huber_loss", Names: op.Names{"input": "X", "label": "Y"}}},
	InferMeta: inferPointwise,
	Decompose: decomposeHuber,
}

var decomposeHuber = prim.Many(func(in prim.Args) []prim.Term {
	x, label := operands(in)
	delta, residual := in.Float("delta"), label.Sub(x)
	distance := residual.Map("abs")
	return []prim.Term{distance.Is("less_equal", delta).Choose(residual.Square().Times(0.5), distance.Plus(-delta/2).Times(delta)), residual}
})

var logLoss = declare.Op{
	Signature: "log_loss(Tensor input, Tensor label, float epsilon) -> out",
	Legacy:    []declare.Legacy{{Type: "log_loss", Names: op.Names{"input": "Predicted", "label": "Labels", "out": "Loss"}}},
	InferMeta: inferPointwise,
	Decompose: decomposeLogLoss,
}

var decomposeLogLoss = prim.One(func(in prim.Args) prim.Term {
	p, label := operands(in)
	epsilon := in.Float("epsilon")
	return label.Plus(-1).Mul(p.From(1).Plus(epsilon).Map("log")).Sub(label.Mul(p.Plus(epsilon).Map("log")))
})

var kldivLoss = declare.Op{
	Signature: `kldiv_loss(Tensor x, Tensor label, str reduction = "mean", bool log_target = false) -> out`,
	Legacy:    []declare.Legacy{{Type: "kldiv_loss", Names: op.Names{"label": "Target", "out": "Loss"}}},
	InferMeta: func(m *op.Meta) error {
		return cmp.Or(
			infermeta.WantShape(m, "label", m.Shape("x")...),
			setReduced(m, m.DType("x"), m.Shape("x"), reduceNone, reduceSum, reduceMean, reduceBatchMean))
	},
	Decompose: decomposeKLDiv,
}

// inferPointwise is for an op whose first two operands, a prediction and a label, and whose results have one shape.
func inferPointwise(m *op.Meta) error {
	prediction, label := m.Schema.Params[0].Name, m.Schema.Params[1].Name
	if err := infermeta.WantShape(m, label, m.Shape(prediction)...); err != nil {
		return err
	}
	shape := slices.Clone(m.Shape(prediction))
	for axis, size := range m.Shape(label) {
		shape[axis] = max(shape[axis], size)
	}
	for _, result := range m.Schema.Results {
		m.Set(result.Name, m.DType(prediction), shape)
	}
	return nil
}

// lowestLog is where Paddle clamps the logarithms of bce_loss.
const lowestLog = -100

// binaryCrossEntropy is on the host for the sake of its check.
func binaryCrossEntropy(c *op.Call) error {
	for i, p := range op.In[float64](c, "input") {
		if !(p >= 0 && p <= 1) {
			return fmt.Errorf("element %d of input is %v, want a probability from 0 to 1", i, p)
		}
	}
	dtype := lowering.ComputeType(c.DType("input"))
	p, label := c.Tensor("input").As(dtype), c.Tensor("label").As(dtype)
	floored := func(log string, x *tensor.Tensor) *tensor.Tensor { return c.Eval("clip", c.Eval(log, x), lowestLog, 0) }
	misses := c.Eval("multiply", c.Eval("scale", label, 1, -1), floored("log1p", c.Eval("scale", p, -1)))
	c.Set("out", c.Eval("subtract", misses, c.Eval("multiply", label, floored("log", p))))
	return nil
}

var decomposeKLDiv = prim.One(func(in prim.Args) prim.Term {
	x, target := operands(in)
	losses := target.Map("exp").Mul(target.Sub(x))
	if !in.Bool("log_target") {
		absent := target.Is("less_equal", 0)
		losses = target.Mul(target.Unless(absent, 1).Map("log").Sub(x)).Unless(absent, 0)
	}
	all := prim.Span(0, x.Rank())
	counted := all
	switch in.Str("reduction") {
	case reduceNone:
		return losses
	case reduceSum:
		return losses.Sum(all, false)
	case reduceBatchMean:
		counted = all[:min(len(all), 1)]
	}
	return losses.Sum(all, false).Div(x.Count(counted).Zip("maximum", x.Number(1)))
})
