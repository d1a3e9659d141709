package math

import (
	"errors"
	"math"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/declare/legacy"
	"github.com/pir/pir/core/internal/rules/adjoint"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

var castNames = op.Names{"dtype": "out_dtype"}

var cast = declare.Op{
	Signature: "cast(Tensor x, DataType dtype) -> out",
	Traits:    op.Elementwise | op.Primitive,
	InPlace:   overwritesX,
	Legacy:    []declare.Legacy{{Type: "cast", Names: castNames, Import: importCast, Export: exportCast}},
	InferMeta: inferCast,
	Symbolic:  symbolic.Copy,
	Kernels:   []op.Kernel{lowering.View},
	Gradient:  adjoint.Identity,
}

func exportCast(in *op.Args, m *legacy.Export) {
	if from, to := in.DType("x"), in.DataType("dtype"); losesBits(from, to) {
		m.Refuse("it truncates to %v, where Paddle 3 rounds", to)
	}
	exportTruncatingCast(in, m)
}

// truncatingCast is Paddle 2's cast to a 16-bit float, which drops the bits that Paddle 3 rounds.
var truncatingCast = declare.Op{
	Signature: "legacy.cast(Tensor x, DataType dtype) -> out",
	Traits:    op.Elementwise,
	Legacy:    []declare.Legacy{{Type: "cast", Names: castNames, WriteOnly: true, Export: exportTruncatingCast}},
	InferMeta: inferCast,
	Symbolic:  symbolic.Unchanged,
	KernelKey: "out",
	Kernels: []op.Kernel{
		each(tensor.Only(tensor.Float16), truncateToFloat16),
		each(tensor.Only(tensor.BFloat16), func(x float32) float32 { return dropBits(x, 16) }),
	},
	Gradient: adjoint.Identity,
}

func inferCast(m *op.Meta) error {
	dtype := m.DataType("dtype")
	if dtype == tensor.Undefined {
		return errors.New("dtype is undefined")
	}
	m.Set("out", dtype, m.Shape("x"))
	infermeta.PassContents(m, "out", "x")
	return nil
}

func importCast(m *legacy.Import) {
	x, dtype := m.Input("X"), legacy.DType(m.Int("out_dtype"))
	if x != nil && losesBits(x.Type.DType, dtype) {
		m.SetOutput("Out", m.B.Value("legacy.cast", x, dtype))
	}
}

// losesBits reports whether a cast is to a 16-bit float that cannot hold every value.
func losesBits(from, to tensor.DType) bool {
	return tensor.Halves.Has(to) && from != to && from.Size() > 1
}

func truncateToFloat16(x float32) float32 {
	const largest, smallestNormal, smallest = 65504, 0x1p-14, 0x1p-24
	switch size := max(x, -x); {
	case size > largest:
		return x * float32(math.Inf(1))
	case size < smallestNormal:
		return float32(math.Trunc(float64(x)/smallest) * smallest)
	default:
		return dropBits(x, 13)
	}
}

func dropBits(x float32, count int) float32 {
	return math.Float32frombits(math.Float32bits(x) >> count << count)
}

func exportTruncatingCast(in *op.Args, m *legacy.Export) {
	m.Attrs["in_dtype"] = ir.DataType(in.DType("x"))
}
