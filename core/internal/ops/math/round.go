package math

import (
	"math"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/adjoint"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

var wholeAlready = lowering.Kernel(integers, func(l *lowering.Call) error {
	l.Forward("out", l.In("x"))
	return nil
})

var roundings = []unary{
	{name: "floor", sizes: symbolic.Number.Floor, primitive: true, inPlace: true, formula: of1(term.floor), kernels: []op.Kernel{wholeAlready}, gradient: adjoint.Zero},
	{
		name: "ceil", sizes: symbolic.Number.Ceil, primitive: true, inPlace: true, formula: of1(func(x term) term { return x.neg().floor().neg() }),
		kernels:  []op.Kernel{wholeAlready},
		gradient: adjoint.Zero,
	},
	{name: "trunc", primitive: true, inPlace: true, formula: of1(func(x term) term { return x.below(0).choose(x.neg().floor().neg(), x.floor()) }), kernels: []op.Kernel{wholeAlready}, gradient: adjoint.Zero},
	{name: "rint", gradient: adjoint.Zero, inPlace: true, legacy: declare.WrittenAs(exportRound), kernels: []op.Kernel{wholeAlready, converting(tensor.Floats, of1(term.round))}},
	{
		name: "round", primitive: true, attrs: "int decimals = 0", inPlace: true, legacy: declare.WrittenAs(exportRound),
		kernels:  []op.Kernel{wholeAlready, converting(tensor.Floats, withAttrs(roundToDecimals)), op.OnHost(tensor.Complexes, roundParts)},
		gradient: adjoint.Zero,
	},
	// Paddle 2 takes halves away from zero, and Paddle 3 to the even number.
	{name: "legacy.round", gradient: adjoint.Zero, legacy: was("round"), real: math.Round, kernels: []op.Kernel{wholeAlready}, decompose: roundAway},
}

// roundToDecimals scales in the tensor's precision, which decides what counts as a half.
func roundToDecimals(in *op.Args, x term) term {
	switch decimals := in.Int("decimals"); {
	case decimals < 0:
		factor := x.number(math.Pow10(-decimals))
		return x.div(factor).round().mul(factor)
	case decimals > 0:
		factor := x.number(math.Pow10(decimals))
		return x.mul(factor).round().div(factor)
	}
	return x.round()
}

func roundParts(c *op.Call) error {
	c.Set("out", c.Eval("as_complex", c.Eval("round", c.Eval("as_real", c.Tensor("x")), c.Int("decimals"))))
	return nil
}

// roundAway adds the number just below a half, since a half itself would carry that number up to 1.
func roundAway(b *ir.Builder, in *op.Args) []*ir.Value {
	x, dtype := in.Value("x"), in.DType("x")
	var nearHalf float64
	switch dtype {
	case tensor.Float32:
		nearHalf = float64(math.Nextafter32(0.5, 0))
	case tensor.Float64:
		nearHalf = math.Nextafter(0.5, 0)
	default:
		return nil
	}
	nudge := b.Value("multiply", b.Value("sign", x), b.Value("full", []int{}, nearHalf, dtype))
	return []*ir.Value{b.Value("trunc", b.Value("add", x, nudge))}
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
