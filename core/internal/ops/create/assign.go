package create

import (
	"fmt"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/declare/legacy"
	"github.com/pir/pir/core/internal/declare/spmd"
	"github.com/pir/pir/core/internal/rules/adjoint"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// Values never change, so every kind of copy is its operand.

var assign = declare.Op{
	Signature: "assign(Tensor x) -> out",
	Traits:    op.Primitive,
	InPlace:   op.Names{"out": "x"},
	Legacy: []declare.Legacy{{Type: "assign", Import: func(m *legacy.Import) {
		if array := m.Array("X"); array != nil {
			m.SetOutput("Out", m.B.Value("assign_array", array))
		}
	}}},
	InferMeta: inferCopy,
	Symbolic:  symbolic.Copy,
	Kernels:   []op.Kernel{lowering.View},
	Gradient:  adjoint.Identity,
	Shard:     spmd.Additive,
}

var assignOut = declare.Op{
	Signature: "assign_out_(Tensor x, Tensor output) -> out",
	InPlace:   op.Names{"out": "output"},
	Legacy: declare.WrittenAs(func(b *ir.Builder, in *op.Args) *ir.Value {
		return b.Value("assign", in.Value("x"))
	}),
	InferMeta: inferCopy,
	Symbolic:  symbolic.Copy,
	Kernels:   []op.Kernel{lowering.View},
	Gradient:  adjoint.Identity,
}

var shareData = declare.Op{
	Signature: "share_data(Tensor x) -> out",
	InPlace:   op.Names{"out": "x"},
	Legacy:    []declare.Legacy{{Type: "share_data"}},
	InferMeta: inferCopy,
	Symbolic:  symbolic.Copy,
	Kernels:   []op.Kernel{lowering.View},
	Gradient:  adjoint.Identity,
}

func memcpy(name string) declare.Op {
	return declare.Op{
		Signature: name + "(Tensor x, int dst_place_type = 0) -> out",
		Legacy:    []declare.Legacy{{Type: name}},
		InferMeta: inferCopy,
		Symbolic:  symbolic.Copy,
		Kernels:   []op.Kernel{lowering.View},
		Gradient:  adjoint.Identity,
	}
}

func inferCopy(m *op.Meta) error {
	m.SetLike("out", "x")
	infermeta.PassContents(m, "out", "x")
	return nil
}

var assignValue = declare.Op{
	Signature: "assign_value(int[] shape, DataType dtype, Scalar[] values, Place place = any) -> out",
	Traits:    op.Primitive,
	Legacy: []declare.Legacy{{Type: "assign_value", Export: exportAssignValue, Import: func(m *legacy.Import) {
		m.Args["values"] = m.Values()
	}}},
	InferMeta: inferAssignValue,
	Kernels:   []op.Kernel{infermeta.Inferred},
}

func exportAssignValue(in *op.Args, m *legacy.Export) {
	dtype, values := in.DataType("dtype"), ir.AsArray(in.Attr("values"))
	switch name, has := valueAttrs[dtype]; {
	case has:
		m.Attrs[name] = values
		if dtype == tensor.Bool { // which are stored as integers, and so would lose a fraction
			m.Attrs[name] = ir.IntArray(in.Op.Result(0).Type.Const.Ints())
		}
		m.Handle("values")
	case !tensor.Complexes.Has(dtype):
		// The values are rounded first, since Paddle 2.6.2 would truncate them.
		rounded := tensor.Values[float64](in.Op.Result(0).Type.Const)
		m.Replace(m.B.Value("cast", m.B.Value("assign_value", in.Ints("shape"), tensor.Float32, rounded), dtype))
	}
}

// valueAttrs holds the attribute of assign_value for each dtype that has one.
var valueAttrs = map[tensor.DType]string{
	tensor.Bool: "bool_values", tensor.Int32: "int32_values", tensor.Int64: "int64_values",
	tensor.Float32: "fp32_values", tensor.Float64: "fp64_values",
}

var assignValueInPlace = declare.Op{
	Signature: "assign_value_(Tensor output, int[] shape, DataType dtype, Scalar[] values, Place place = any) -> out",
	InPlace:   op.Names{"out": "output"},
	Legacy:    asPlain("assign_value", "shape", "dtype", "values"),
	InferMeta: inferAssignValue,
	Symbolic:  symbolic.Inferred,
	Kernels:   []op.Kernel{infermeta.Inferred},
	Gradient:  adjoint.Zero,
}

func inferAssignValue(m *op.Meta) error {
	return setValues(m, ir.AsArray(m.Attr("values")), m.Ints("shape"))
}

// setValues makes the result a constant.
func setValues(m *op.Meta, values ir.Array, shape tensor.Shape) error {
	contents, err := infermeta.Literal(values, m.DataType("dtype"), shape)
	if err != nil {
		return fmt.Errorf("values: %w", err)
	}
	m.SetType("out", ir.ConstOf(contents))
	return nil
}
