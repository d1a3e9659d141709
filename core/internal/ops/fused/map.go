package fused

import (
	"fmt"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// wideFloats are the dtypes that steps compute in, and so the only ones that fusion leaves exact.
var wideFloats = tensor.Only(tensor.Float32, tensor.Float64)

// elementwise evaluates a formula, written as by [Encode], over its broadcast operands.
var elementwise = declare.Op{
	Signature: MapOp + "(Tensor[] x, str[] formula) -> out",
	InferMeta: inferMap,
	Symbolic:  func(o *symbolic.Op) { o.Set("out", o.BroadcastItems(o.Operands("x"))...) },
	Decompose: decomposeMap,
	Kernels: []op.Kernel{lowering.Kernel(wideFloats, func(l *lowering.Call) error {
		l.Map(l.Out("out"), FormulaOf(l.Args), l.Ins("x")...)
		return nil
	})},
}

// FormulaOf returns the formula of a fused.map that has been inferred.
func FormulaOf(in *op.Args) driver.Expr {
	formula, _ := decode(in.Strs("formula"), len(in.Types("x"))) // infer-meta has refused a bad one
	return formula
}

func inferMap(m *op.Meta) error {
	inputs := m.Types("x")
	if _, err := decode(m.Strs("formula"), len(inputs)); err != nil {
		return err
	}
	shapes := make([]tensor.Shape, len(inputs))
	for i, input := range inputs {
		if shapes[i] = input.Shape; input.DType != inputs[0].DType {
			return fmt.Errorf("x holds both %v and %v, want one dtype", inputs[0].DType, input.DType)
		}
	}
	shape, err := infermeta.Broadcast(shapes...)
	m.Set("out", inputs[0].DType, shape)
	return err
}
