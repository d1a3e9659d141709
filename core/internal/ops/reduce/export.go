package reduce

import (
	"github.com/pir/pir/core/internal/export"
	"github.com/pir/pir/core/internal/legacy"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// exportReduction says with reduce_all that no axes means all, which readers other than Paddle need.
func exportReduction(in *op.Args, m *legacy.Export) {
	export.RefuseEmpty(in, m)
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
	m.Replace(b.Value("add", extreme, b.Value("sum", export.NaNs(b, x), axis, tensor.Undefined, in.Bool("keepdim"))))
}

func exportNanSum(b *ir.Builder, in *op.Args) *ir.Value {
	x := in.Value("x")
	if tensor.Floats.Has(x.Type.DType) {
		x = b.Value("where", b.Value("isnan", x), b.Value("full_like", x, 0), x)
	}
	return b.Value("sum", x, in.Ints("axis"), in.DataType("dtype"), in.Bool("keepdim"))
}

func exportVariance(b *ir.Builder, in *op.Args) *ir.Value {
	x, axes, keep := in.Value("x"), in.Ints("axis"), in.Bool("keepdim")
	squares := b.Value("square", b.Value("subtract", x, b.Value("mean", x, axes, true)))
	if in.Schema.Param("correction") == nil || in.Float("correction") == 0 {
		return b.Value("mean", squares, axes, keep)
	}
	total := b.Value("sum", squares, axes, tensor.Undefined, keep)
	count := export.Cast(b, b.Value("floor_divide", b.Value("numel", x), b.Value("numel", total)), x.Type.DType)
	return b.Value("divide", total, b.Value("relu", b.Value("scale", count, 1, -in.Float("correction"))))
}

func exportDeviation(b *ir.Builder, in *op.Args) *ir.Value {
	return b.Value("sqrt", exportVariance(b, in))
}
