package reduce

import (
	"github.com/pir/pir/core/internal/declare/legacy"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// exportReduction says with reduce_all that no axes means all, which readers other than Paddle need.
func exportReduction(in *op.Args, m *legacy.Export) {
	legacy.RefuseEmpty(in, m)
	if m.Constant(in.Value("axis")) && len(in.Ints("axis")) == 0 {
		m.Attrs["reduce_all"] = ir.Bool(true)
	}
}

// exportExtreme adds the NaNs that Paddle 2.6.2's max and min may pass over.
func exportExtreme(in *op.Args, m *legacy.Export) {
	x, b := in.Value("x"), m.B
	if m.Nested || !tensor.Floats.Has(x.Type.DType) {
		exportReduction(in, m)
		return
	}
	var axis any = in.Value("axis")
	if m.Constant(in.Value("axis")) {
		axis = in.Ints("axis")
	}
	extreme := b.Value(in.Schema.Name, x, axis, in.Bool("keepdim"))
	m.Replace(b.Value("add", extreme, b.Value("sum", legacy.NaNs(b, x), axis, tensor.Undefined, in.Bool("keepdim"))))
}

// exportReduceAs adds along each axis in turn all that target lacks of it, which may be nothing.
func exportReduceAs(b *ir.Builder, in *op.Args) *ir.Value {
	return prim.Of(b, in.Value("x")).Untile(prim.Of(b, in.Value("target"))).Value
}
