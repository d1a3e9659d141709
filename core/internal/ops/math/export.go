package math

import (
	"maps"
	"math"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/declare/legacy"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// exportRow brings the operands to the dtype in which Paddle 3 computes: 2.6.2 does not promote.
func exportRow(in *op.Args, m *legacy.Export) {
	var dtype tensor.DType
	for _, name := range lowering.TensorOperands(in) {
		dtype = promote(dtype, in.DType(name))
	}
	if result := in.Op.Result(0).Type.DType; integers.Has(dtype) && tensor.Floats.Has(result) {
		dtype = result
	}
	legacy.CastInputs(m, dtype, slices.Sorted(maps.Keys(m.Inputs))...)
	if len(m.Inputs) > 1 {
		legacy.RefuseEmpty(in, m)
	}
}

// truncDivideLegacy leaves floats to the decomposition: the legacy op truncates only integers.
var truncDivideLegacy = []declare.Legacy{{Type: "elementwise_div", WriteOnly: true, Export: func(in *op.Args, m *legacy.Export) {
	if !tensor.Ints.Has(in.Op.Result(0).Type.DType) {
		m.Refuse("it truncates only integers")
	}
	exportRow(in, m)
}}}

func exportCast(in *op.Args, m *legacy.Export) {
	if from, to := in.DType("x"), in.DataType("dtype"); losesBits(from, to) {
		m.Refuse("it truncates to %v, where Paddle 3 rounds", to)
	}
	exportTruncatingCast(in, m)
}

func exportTruncatingCast(in *op.Args, m *legacy.Export) {
	m.Attrs["in_dtype"] = ir.DataType(in.DType("x"))
}

// exportRound takes halves to the even number by rounding x/2, since the legacy op takes them away from zero.
func exportRound(b *ir.Builder, in *op.Args) *ir.Value {
	x := in.Value("x")
	if integers.Has(x.Type.DType) {
		return b.Value("assign", x)
	}
	number := func(value float64) *ir.Value { return b.Value("full", []int{}, value, x.Type.DType) }
	toEven := func(x *ir.Value) *ir.Value {
		away := b.Value("legacy.round", x)
		isHalf := b.Value("equal", b.Value("abs", b.Value("subtract", away, x)), number(0.5))
		return b.Value("where", isHalf, b.Value("scale", b.Value("legacy.round", b.Value("scale", x, 0.5)), 2), away)
	}
	if in.Schema.Param("decimals") == nil || in.Int("decimals") == 0 {
		return toEven(x)
	}
	apply, undo, decimals := "multiply", "divide", in.Int("decimals")
	if decimals < 0 {
		apply, undo, decimals = undo, apply, -decimals
	}
	factor := number(math.Pow10(decimals))
	return b.Value(undo, toEven(b.Value(apply, x, factor)), factor)
}

// exportCloseness gives the tolerances as tensors, where the legacy attributes are text.
func exportCloseness(_ *op.Args, m *legacy.Export) {
	legacy.CastInputs(m, tensor.Float64, "Rtol", "Atol")
}

func exportSwiglu(b *ir.Builder, in *op.Args) *ir.Value {
	halves := []*ir.Value{in.Value("x"), in.Value("y")}
	if !in.Has("y") {
		halves = b.Split(b.Value("split_with_num", in.Value("x"), 2, -1))
	}
	return b.Value("multiply", b.Value("silu", halves[0]), halves[1])
}

// extremeLegacy is the form of maximum or minimum, for which Paddle 2.6.2 gives y if x is NaN.
func extremeLegacy(legacyType string) []declare.Legacy {
	forms := aligned(legacyType)
	forms[0].Export = func(in *op.Args, m *legacy.Export) {
		x, y := in.Value("x"), in.Value("y")
		isNumber := func(v *ir.Value) bool {
			return integers.Has(v.Type.DType) || m.Constant(v) && !slices.ContainsFunc(tensor.Values[float64](v.Type.Const), math.IsNaN)
		}
		switch {
		case m.Nested || isNumber(x):
		case isNumber(y):
			m.Inputs["X"], m.Inputs["Y"] = y, x
		default:
			m.Replace(m.B.Value("add", m.B.Value(in.Schema.Name, x, y), legacy.NaNs(m.B, x)))
			return
		}
		exportRow(in, m)
	}
	return forms
}

// hardShrinkLegacy moves the threshold to the next float: Paddle 3 keeps an x that equals it, and Paddle 2 does not.
var hardShrinkLegacy = []declare.Legacy{{
	Type: "hard_shrink", Defaults: ir.Attrs{"threshold": ir.Float32(0.5)},
	Import: func(m *legacy.Import) {
		m.Args["threshold"] = ir.Float32(math.Nextafter32(float32(m.Float("threshold")), math.MaxFloat32))
	},
	Export: func(in *op.Args, m *legacy.Export) {
		m.Attrs["threshold"] = ir.Float32(math.Nextafter32(float32(in.Float("threshold")), 0))
	},
}}
