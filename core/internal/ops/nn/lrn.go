package nn

import (
	"fmt"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/internal/rules/nhwc"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// lrn divides x by (k + alpha·Σx²)^beta, summed over n neighbouring channels. Paddle does not divide alpha by n.
var lrn = declare.Op{
	Signature: `lrn(Tensor x, int n = 5, float k = 2, float alpha = 1e-4, float beta = 0.75, str data_format = "AnyLayout")
		-> out, intermediate mid_out`,
	Legacy: []declare.Legacy{{Type: "lrn"}},
	InferMeta: func(m *op.Meta) error {
		if n := m.Int("n"); n < 1 || n%2 == 0 {
			return fmt.Errorf("n is %d, want an odd number above zero", n)
		}
		m.SetLike("out", "x")
		m.SetLike("mid_out", "x")
		return infermeta.WantRank(m, "x", 4)
	},
	Symbolic: symbolic.Unchanged,
	Kernels:  []op.Kernel{lowering.Kernel(tensor.Floats, lowerLRN)},
	Gradient: gradLRN,
	NHWC:     nhwc.ByFormat,
}

func lowerLRN(l *lowering.Call) error {
	dtype := lowering.ComputeType(l.DType("x"))
	x, axis, reach := l.InAs("x", dtype), channelAxis(l.Args, l.Shape("x")), l.Int("n")/2
	squares := l.Compute(l.Temp(dtype, x.Shape), func(e *driver.Expr, in []driver.Term) { e.Apply(driver.Mul, in[0], in[0]) }, x)
	sums := l.Temp(dtype, x.Shape)
	l.Emit(&driver.Pool{
		DType: dtype, Average: true, Batch: axis.Outer, Channels: axis.Inner, Input: driver.Extent{1, 1, axis.Extent},
		X: squares.Buffer, Out: sums.Buffer,
		Spans: spansOf(tensor.Shape{axis.Extent}, func(_, channel int) driver.Span {
			return driver.Span{Start: max(channel-reach, 0), End: min(channel+reach+1, axis.Extent), Count: 1}
		}),
	})
	base := l.Compute(l.OutAs("mid_out", dtype), func(e *driver.Expr, in []driver.Term) {
		e.Apply(driver.Add, e.Apply(driver.Mul, in[0], e.Constant(l.Float("alpha"))), e.Constant(l.Float("k")))
	}, sums)
	l.Compute(l.OutAs("out", dtype), func(e *driver.Expr, in []driver.Term) {
		e.Apply(driver.Mul, in[0], e.Apply(driver.Exp, e.Apply(driver.Mul, e.Apply(driver.Log, in[1]), e.Constant(-l.Float("beta")))))
	}, x, base)
	return nil
}
