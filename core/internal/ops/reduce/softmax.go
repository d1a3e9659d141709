package reduce

import (
	"cmp"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/kernel"
	"github.com/pir/pir/core/internal/rules/adjoint"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

var softmaxes = []declare.Op{softmax("softmax", false, op.Names{"out": "x"}), softmax("log_softmax", true, nil)}

func softmax(name string, log bool, inPlace op.Names) declare.Op {
	return declare.Op{
		Signature: name + "(Tensor x, int axis = -1) -> out",
		InPlace:   inPlace,
		Legacy:    []declare.Legacy{{Type: name}},
		InferMeta: inferAlongAxis,
		Symbolic:  symbolic.Unchanged,
		Decompose: decomposeSoftmax(log),
		Kernels: []op.Kernel{lowering.Kernel(tensor.Floats, func(l *lowering.Call) error {
			axis, err := lineOf(l.Args, "axis")
			x := widened(l, l.In("x"))
			l.Emit(&driver.Softmax{DType: x.DType, Log: log, Axis: axis, X: x.Buffer, Out: l.OutAs("out", x.DType).Buffer})
			return err
		})},
		Gradient: gradSoftmax(log),
		Shard:    shardLines("axis"),
	}
}

// inferAlongAxis is the rule of an op that works along an axis and keeps the shape.
func inferAlongAxis(m *op.Meta) error {
	_, err := axesOf(m.Args)
	return cmp.Or(err, infermeta.Unchanged(m))
}

// lineOf returns the one axis of x along which an op works: that in the named attribute, or the whole of x if it flattens.
func lineOf(in *op.Args, name string) (driver.Axis, error) {
	x := in.Shape("x")
	if flag(in, "flatten") {
		return driver.Along(x, 0, len(x)), nil
	}
	axis, err := infermeta.Axis(in.Int(name), len(x))
	return driver.Along(x, axis, min(axis+1, len(x))), err
}

func decomposeSoftmax(log bool) prim.Rule {
	return composer(func(_ prim.Args, x prim.Term, axes []int, _ bool) prim.Term {
		if x.Value.Type.Shape.Len() == 0 {
			return x // which has no maximum
		}
		shifted := x.Sub(x.Apply("max", axes, true)).Zip("maximum", x.Number(kernel.SoftmaxFloor))
		powers := shifted.Map("exp")
		if log {
			return shifted.Sub(powers.Sum(axes, true).Map("log"))
		}
		return powers.Div(powers.Sum(axes, true))
	}).rule()
}

// gradSoftmax ignores the clamp at -64, as Paddle does.
func gradSoftmax(log bool) func(*op.Backward) {
	return adjoint.Of(func(r adjoint.Rule) {
		y, d, axis := r.Out("out"), r.D("out"), []int{r.Int("axis")}
		if log {
			r.Give("x", d.Sub(y.Map("exp").Mul(d.Sum(axis, true))))
		} else {
			r.Give("x", d.Sub(d.Mul(y).Sum(axis, true)).Mul(y))
		}
	})
}
