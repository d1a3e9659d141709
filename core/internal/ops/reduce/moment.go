package reduce

import (
	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// Paddle's Python turns unbiased into the correction, and its kernels read only that.
const correctedAxes = "(Tensor x, int64[] axis = {}, bool keepdim = false, bool unbiased = true, double correction = 1) -> out"

var moments = []declare.Op{
	{
		Signature: "variance" + fixedAxes,
		InferMeta: inferReduced, Symbolic: dimsReduced, Kernels: reducing(tensor.Floats, variance), Decompose: decomposeVariance,
		Shard: shardOthers,
	},
	{
		Signature: "var" + correctedAxes, Traits: op.Unsaved,
		InferMeta: inferReduced, Symbolic: dimsReduced, Kernels: reducing(tensor.Floats, variance), Decompose: decomposeVariance,
		Shard: shardOthers,
	},
	{
		Signature: "std" + correctedAxes, Traits: op.Unsaved,
		InferMeta: inferReduced, Symbolic: dimsReduced, Kernels: reducing(tensor.Floats, deviation), Decompose: decomposeStd,
		Shard: shardOthers,
	},
}

// variance takes two passes, since the mean square less the squared mean cancels badly.
func variance(l *lowering.Call, out, x driver.Tensor, axes axisSet) {
	freedom := float64(axes.count(x.Shape))
	if l.Schema.Param("correction") != nil {
		freedom = max(freedom-l.Float("correction"), 0)
	}
	centred := mapped(l, applying(driver.Sub), x, collapsed(l, driver.Mean, x, axes))
	l.Compute(out, func(e *driver.Expr, x []driver.Term) {
		e.Apply(driver.Div, x[0], e.Constant(freedom))
	}, collapsed(l, driver.SumSquares, centred, axes))
}

func deviation(l *lowering.Call, out, x driver.Tensor, axes axisSet) {
	squared := l.Temp(out.DType, out.Shape)
	variance(l, squared, x, axes)
	l.Compute(out, applying(driver.Sqrt), squared)
}

var decomposeVariance = composer(composeVariance).rule()

var decomposeStd = composer(func(in prim.Args, x prim.Term, axes []int, keep bool) prim.Term {
	return composeVariance(in, x, axes, keep).Map("sqrt")
}).rule()

func composeVariance(in prim.Args, x prim.Term, axes []int, keep bool) prim.Term {
	freedom := x.Count(axes)
	if in.Schema.Param("correction") != nil {
		freedom = freedom.Plus(-in.Float("correction")).Zip("maximum", x.Number(0))
	}
	return x.Sub(x.Mean(axes, true)).Square().Sum(axes, keep).Div(freedom)
}
