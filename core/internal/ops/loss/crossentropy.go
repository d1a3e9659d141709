package loss

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/adjoint"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

var crossEntropyWithSoftmax = declare.Op{
	Signature: `cross_entropy_with_softmax(Tensor input, Tensor label, bool soft_label = false, bool use_softmax = true,
		bool numeric_stable_mode = true, int ignore_index = -100, int axis = -1) -> softmax, loss`,
	InPlace:   op.Names{"softmax": "input"},
	Legacy:    []declare.Legacy{{Type: "softmax_with_cross_entropy", Names: op.Names{"input": "Logits"}}},
	InferMeta: inferCrossEntropy,
	Kernels:   onFloats(runCrossEntropy),
	Gradient:  gradCrossEntropy,
}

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

// crossEntropy takes probabilities along the last axis, which a hard label may lack.
var crossEntropy = declare.Op{
	Signature: "legacy.cross_entropy(Tensor x, Tensor label, bool soft_label = false, int ignore_index = -100) -> y",
	Legacy:    []declare.Legacy{{Type: "cross_entropy"}, {Type: "cross_entropy2"}},
	InferMeta: inferLegacyCrossEntropy,
	Decompose: decomposeCrossEntropy,
}

func inferCrossEntropy(m *op.Meta) error {
	input := m.Shape("input")
	if len(input) == 0 {
		return errors.New("input has the shape [], want an axis of classes")
	}
	axis, err := infermeta.Axis(m.Int("axis"), len(input))
	if err != nil {
		return err
	}
	m.SetLike("softmax", "input")
	m.Set("loss", m.DType("input"), infermeta.With(input, axis, 1))
	return wantLabels(m, input, infermeta.With(input, axis, 1))
}

func wantLabels(m *op.Meta, soft, hard tensor.Shape) error {
	if m.Bool("soft_label") {
		return infermeta.WantShape(m, "label", soft...)
	}
	return cmp.Or(infermeta.WantShape(m, "label", hard...), infermeta.WantDType(m, "label", tensor.Ints))
}

func runCrossEntropy(c *op.Call) error {
	probabilities, shape := c.Tensor("input"), c.Shape("input")
	axis := (c.Int("axis") + len(shape)) % len(shape)
	if c.Bool("use_softmax") {
		probabilities = c.Eval("softmax", probabilities, axis)
	}
	if err := c.Result("softmax").CopyFrom(probabilities); err != nil {
		return err
	}
	p, losses := elementsOf(probabilities), op.Out[float64](c, "loss")
	classes, inner := shape[axis], shape[axis+1:].Len()
	if c.Bool("soft_label") {
		for i, label := range op.In[float64](c, "label") {
			losses[i/inner/classes*inner+i%inner] -= label * finiteLog(p(i))
		}
		return nil
	}
	return eachLabel(c, classes, inner, func(sample, _, element int) { losses[sample] = -finiteLog(p(element)) })
}

// elementsOf returns what reads one element, since a label picks few of them and widening all would cost more.
func elementsOf(t *tensor.Tensor) func(i int) float64 {
	if t.DType() == tensor.Float32 {
		singles := tensor.Values[float32](t)
		return func(i int) float64 { return float64(singles[i]) }
	}
	doubles := tensor.Values[float64](t)
	return func(i int) float64 { return doubles[i] }
}

// finiteLog is Paddle's logarithm of a probability: that of 0 is a large number, which a soft label of 0 cancels.
func finiteLog(p float64) float64 { return min(max(math.Log(p), -1e20), 1e20) }

// eachLabel calls visit for each hard label but ignore_index, with its class and the position of that class's
// score, in scores that have inner elements for each class.
func eachLabel(c *op.Call, classes, inner int, visit func(sample, class, element int)) error {
	ignored := c.Int("ignore_index")
	for sample, class := range c.Tensor("label").Ints() {
		switch {
		case class == ignored:
		case class < 0 || class >= classes:
			return fmt.Errorf("label %d is %d, want 0 to %d or the ignore_index %d", sample, class, classes-1, ignored)
		default:
			visit(sample, class, (sample/inner*classes+class)*inner+sample%inner)
		}
	}
	return nil
}

func inferLegacyCrossEntropy(m *op.Meta) error {
	x := m.Shape("x")
	if len(x) == 0 {
		return errors.New("x has the shape [], want an axis of classes")
	}
	losses := infermeta.With(x, len(x)-1, 1)
	if m.Type("label").Rank() < len(x) {
		losses = losses[:len(x)-1]
	}
	m.Set("y", m.DType("x"), losses)
	return wantLabels(m, x, losses)
}

func decomposeCrossEntropy(b *ir.Builder, in *op.Args) []*ir.Value {
	label, lacksAxis := in.Value("label"), in.Type("label").Rank() < in.Type("x").Rank()
	if lacksAxis {
		label = b.Value("unsqueeze", label, []int{-1})
	}
	built := b.Op("cross_entropy_with_softmax", in.Value("x"), label,
		ir.Named{"soft_label": in.Bool("soft_label"), "use_softmax": false, "ignore_index": in.Int("ignore_index")})
	switch {
	case built == nil:
		return nil
	case lacksAxis:
		return []*ir.Value{b.Value("squeeze", built.Result(1), []int{-1})}
	}
	return []*ir.Value{built.Result(1)}
}
