package fused

import (
	"cmp"
	"fmt"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// WideFloats are the dtypes of rms_norm and rotary. 16-bit floats are left out, since each plain op rounds them.
var WideFloats = tensor.Only(tensor.Float32, tensor.Float64)

// rmsNorm is x / sqrt(mean(x²) + epsilon) · scale, along the last axis.
var rmsNorm = declare.Op{
	Signature: RMSNormOp + "(Tensor x, Tensor? scale, double epsilon = 0) -> out",
	InferMeta: func(m *op.Meta) error {
		x := m.Type("x")
		if x.Rank() == 0 || m.Has("scale") && !m.Shape("scale").Admits(x.Shape[x.Rank()-1:]) {
			return fmt.Errorf("x is %v and scale has the shape %v, want a last axis with a scale for each position", x, m.Shape("scale"))
		}
		m.SetLike("out", "x")
		return cmp.Or(infermeta.WantDType(m, "x", WideFloats), infermeta.WantDType(m, "scale", tensor.Only(x.DType)))
	},
	Symbolic: symbolic.Unchanged,
	Decompose: prim.One(func(in prim.Args) prim.Term {
		x := in.In("x")
		out := x.Mul(x.Square().Apply("mean", []int{-1}, true).Plus(in.Float("epsilon")).Map("rsqrt"))
		if in.Has("scale") {
			return out.Mul(in.In("scale"))
		}
		return out
	}),
	Kernels: []op.Kernel{lowering.Kernel(WideFloats, func(l *lowering.Call) error {
		x := l.In("x")
		last := len(x.Shape) - 1
		l.Emit(&driver.Norm{
			DType: x.DType, Rows: x.Shape[:last].Len(), Width: x.Shape[last], Epsilon: l.Float("epsilon"), RMS: true,
			X: x.Buffer, ChannelScale: l.In("scale").Buffer, Out: l.Out("out").Buffer,
		})
		return nil
	})},
}
