package passes

import (
	"slices"

	"github.com/pir/pir/core/internal/abort"
	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/ops/fused"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// formula is an element-wise op as the fusions see it, which is never by its name.
type formula struct {
	expr   driver.Expr
	inputs []*ir.Value
}

// formulaOf reports false unless the op is a formula whose inputs and result are all float32, or all float64.
// 16-bit floats are left out since each op rounds them.
func formulaOf(in *op.Args) (f formula, ok bool) {
	if in == nil || declare.Of(in.Schema).Formula == nil && in.Op.Name != fused.MapOp {
		return f, false
	}
	err := abort.Guard(func() error {
		if in.Op.Name == fused.MapOp {
			f.expr, f.inputs = fused.FormulaOf(in), slices.Clone(in.Value("x").Op().Operands())
			ok = in.Value("x").Op().Name == ir.CombineOp
			return nil
		}
		var terms []driver.Term
		for i, name := range lowering.TensorOperands(in) {
			f.inputs, terms = append(f.inputs, in.Value(name)), append(terms, f.expr.Input(i))
		}
		ok = declare.Of(in.Schema).Formula(in, &f.expr, terms)
		return nil
	})
	dtype := in.Op.Result(0).Type.DType
	mixed := slices.ContainsFunc(f.inputs, func(v *ir.Value) bool { return v.Type.DType != dtype })
	return f, ok && err == nil && !mixed && (dtype == tensor.Float32 || dtype == tensor.Float64)
}

// activation reports whether the formula is one activation of its only input.
func (f formula) activation() (driver.Activation, bool) {
	last := f.expr[len(f.expr)-1]
	return last.Activation, len(f.inputs) == 1 && last.Opcode == driver.Activate && f.expr[last.A].Opcode == driver.Input
}

// addend reports whether the formula is the sum of x and another input, and returns that.
func (f formula) addend(x *ir.Value) (*ir.Value, bool) {
	last := f.expr[len(f.expr)-1]
	a, b := f.expr[last.A], f.expr[last.B]
	if len(f.inputs) != 2 || last.Opcode != driver.Add || a.Opcode != driver.Input || b.Opcode != driver.Input || a.Index == b.Index {
		return nil, false
	}
	return f.inputs[1-slices.Index(f.inputs, x)], true
}
