package create

import (
	"strconv"
	"strings"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/declare/legacy"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// exportFull writes the value as text too, which keeps all its digits.
func exportFull(in *op.Args, m *legacy.Export) {
	m.Attrs["str_value"] = ir.String(strings.TrimPrefix(strings.ToLower(strconv.FormatFloat(in.Float("value"), 'g', -1, 64)), "+"))
	m.Handle("value")
}

// exportFullLike goes through fill_constant if a float attribute cannot hold the value.
func exportFullLike(in *op.Args, m *legacy.Export) {
	if m.Unwritten["value"] {
		m.Replace(m.B.Value("full_with_tensor", in.Value("value"), m.B.Value("shape", in.Value("x")), in.Op.Result(0).Type.DType))
	}
}

// valueAttrs holds the attribute of assign_value for each dtype that has one.
var valueAttrs = map[tensor.DType]string{
	tensor.Bool: "bool_values", tensor.Int32: "int32_values", tensor.Int64: "int64_values",
	tensor.Float32: "fp32_values", tensor.Float64: "fp64_values",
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

// asPlain is the legacy form of an op that is another one, but for an operand that it overwrites.
func asPlain(name string, attrs ...string) []declare.Legacy {
	return declare.WrittenAs(func(b *ir.Builder, in *op.Args) *ir.Value {
		args := ir.Named{}
		for _, attr := range attrs {
			args[attr] = in.Attr(attr)
		}
		return b.Value(name, args)
	})
}

// exportRange gives the bounds the result's dtype, which the legacy op takes from them.
func exportRange(in *op.Args, m *legacy.Export) {
	legacy.CastInputs(m, in.DataType("dtype"), "Start", "End", "Step")
	m.Handle("dtype")
}

func exportTruncatedGaussian(in *op.Args, m *legacy.Export) {
	mean, reach := in.Float("mean"), 2*in.Float("std")
	if float32(in.Float("a")) != float32(mean-reach) || float32(in.Float("b")) != float32(mean+reach) {
		m.Refuse("it always cuts at two deviations")
	}
	m.Handle("a", "b")
}
