package math

import (
	"cmp"
	"math"
	"math/cmplx"
	"slices"
	"strings"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/declare/legacy"
	"github.com/pir/pir/core/internal/declare/spmd"
	"github.com/pir/pir/core/internal/rules/adjoint"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/internal/symbolic/dim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

var arithmetic = []binary{
	{
		name: "add", commutative: true, primitive: true, inPlace: true, legacy: aligned("elementwise_add"), formula: of2(term.add),
		complex: func(x, y complex128) complex128 { return x + y },
		step:    driver.IntAdd, gradient: gradAdd, sizes: symbolic.Number.Add, shard: spmd.Additive,
	},
	{
		name: "subtract", primitive: true, inPlace: true, legacy: append(aligned("elementwise_sub"), was("minus")...), formula: of2(term.sub),
		complex: func(x, y complex128) complex128 { return x - y },
		step:    driver.IntSub, gradient: gradSubtract, sizes: symbolic.Linear(dim.Expr.Sub), shard: spmd.Additive,
	},
	{
		name: "multiply", commutative: true, primitive: true, inPlace: true, legacy: aligned("elementwise_mul"), formula: of2(term.mul),
		complex: func(x, y complex128) complex128 { return x * y },
		step:    driver.IntMul, gradient: gradMultiply, sizes: symbolic.Number.Mul,
	},
	{
		name: "divide", primitive: true, inPlace: true, legacy: []declare.Legacy{{Type: "elementwise_div", Defaults: lastAxes, Import: importDivide, Export: exportRow}},
		infer: inferDivide, formula: of2(term.div), step: driver.IntDiv,
		complex:  func(x, y complex128) complex128 { return x / y },
		gradient: gradDivide, sizes: symbolic.Number.Div,
	},
	{
		name: "trunc_divide", inPlace: true, legacy: truncDivideLegacy, traits: op.Unsaved, step: driver.IntDiv,
		real: func(x, y float64) float64 { return math.Trunc(x / y) }, decompose: decomposeTruncDivide,
		gradient: adjoint.Zero, sizes: truncatedSize,
	},
	{
		name: "floor_divide", primitive: true, inPlace: true, legacy: aligned("elementwise_floordiv"), real: floorDivide, kernels: inSingles(floorDivide),
		step:     driver.IntFloorDiv,
		gradient: adjoint.Zero, sizes: symbolic.Relative(dim.Expr.Div),
	},
	{name: "remainder", primitive: true, gradient: gradRemainder, sizes: symbolic.Linear(dim.Expr.Mod), inPlace: true, legacy: aligned("elementwise_mod"), real: floatModulo, kernels: inSingles(floatModulo), step: driver.IntMod},
	{
		name: "elementwise_pow", primitive: true, legacy: aligned("elementwise_pow"), integer: integerPower, complex: cmplx.Pow,
		formula: func(in *op.Args, e *driver.Expr, x []driver.Term) bool {
			if y := in.Type("y").Const; y == nil || y.Len() != 1 || !raise(term{e, x[0]}, in.Float("y")) {
				e.Apply(driver.Pow, x...)
			}
			return true
		},
		gradient: gradElementwisePow,
	},
	{name: "maximum", commutative: true, primitive: true, legacy: extremeLegacy("elementwise_max"), formula: of2(term.max), step: driver.IntMax, gradient: gradMaximum, sizes: largerSize},
	{name: "minimum", commutative: true, primitive: true, legacy: extremeLegacy("elementwise_min"), formula: of2(term.min), step: driver.IntMin, gradient: gradMinimum, sizes: smallerSize},
	{name: "fmax", primitive: true, legacy: aligned("elementwise_fmax"), formula: skippingNaN(term.max), step: driver.IntMax, gradient: gradFmax},
	{name: "fmin", primitive: true, legacy: aligned("elementwise_fmin"), formula: skippingNaN(term.min), step: driver.IntMin, gradient: gradFmin},
	{
		name: "heaviside", legacy: aligned("elementwise_heaviside"),
		formula:  heaviside,
		integer:  func(x, y int64) int64 { return cmp.Or(min(x, 1), y) * truth(x >= 0) },
		gradient: gradHeaviside,
	},
	{
		name: "copysign", inPlace: true, legacy: noLegacy, real: math.Copysign, kernels: []op.Kernel{lowering.Kernel(tensor.Floats&^doubles, lowerCopysign)},
		integer:  func(x, y int64) int64 { return max(x, -x) * (1 - 2*truth(y < 0)) },
		gradient: gradCopysign,
	},
	{
		name: "atan2", legacy: []declare.Legacy{{Type: "atan2", Names: op.Names{"x": "X1", "y": "X2"}}}, real: math.Atan2,
		kernels: []op.Kernel{converting(tensor.Floats&^doubles, of2(atan2))},
		infer: broadcasting(func(dtype tensor.DType) tensor.DType {
			if integers.Has(dtype) {
				return tensor.Float64
			}
			return dtype
		}),
		gradient: gradAtan2,
	},
	{name: "nextafter", legacy: lowerCase("nextafter", "y"), kernels: []op.Kernel{
		pairs(tensor.Only(tensor.Float32), math.Nextafter32), pairs(tensor.Only(tensor.Float64), math.Nextafter),
	}},
	{name: "gammaincc", inPlace: true, legacy: noLegacy, real: upperGamma},
}

func truth(holds bool) int64 {
	if holds {
		return 1
	}
	return 0
}

// heaviside is one comparison with a y of 0, as in the masks of gradients.
func heaviside(in *op.Args, e *driver.Expr, operands []driver.Term) bool {
	x, y := term{e, operands[0]}, in.Type("y").Const
	positive := x.above(0)
	if y == nil || y.Len() != 1 || in.Float("y") != 0 {
		x.not().choose(term{e, operands[1]}, positive)
	}
	return true
}

func skippingNaN(pick func(x, y term) term) formula {
	return of2(func(x, y term) term { return x.isNumber().choose(y.isNumber().choose(pick(x, y), x), y) })
}

// lowerCopysign works on the bits of float32.
func lowerCopysign(l *lowering.Call) error {
	bits := func(t driver.Tensor) driver.Tensor {
		return driver.Tensor{Buffer: t.Buffer, DType: tensor.Int32, Shape: t.Shape}
	}
	masked := func(operand string, mask int32) driver.Tensor {
		x := bits(l.InAs(operand, tensor.Float32))
		return l.Integer(l.Temp(x.DType, x.Shape), driver.IntAnd, x, l.Constant(tensor.Scalar(mask)))
	}
	l.Integer(bits(l.OutAs("out", tensor.Float32)), driver.IntOr, masked("x", math.MaxInt32), masked("y", math.MinInt32))
	return nil
}

// inSingles returns the kernel for float32, which widens a pair at a time rather than whole operands.
func inSingles(f func(x, y float64) float64) []op.Kernel {
	return []op.Kernel{pairs(tensor.Only(tensor.Float32), func(x, y float32) float32 { return float32(f(float64(x), float64(y))) })}
}

// fmod is math.Mod, which is slow. If the operands fit in float32 and their quotient is small, its product with y is exact.
func fmod(x, y float64) float64 {
	if quotient := x / y; math.Abs(quotient) < 1<<28 && float64(float32(x)) == x && float64(float32(y)) == y && !math.IsInf(y, 0) {
		return math.Copysign(x-float64(int32(quotient))*y, x)
	}
	return math.Mod(x, y)
}

// floatModulo has the sign of y.
func floatModulo(x, y float64) float64 {
	remainder := fmod(x, y)
	if remainder != 0 && (remainder < 0) != (y < 0) {
		return remainder + y
	}
	return remainder
}

// floorDivide agrees with floatModulo, as in Python: 1 // 0.1 is 9, though 1 / 0.1 rounds to 10.
func floorDivide(x, y float64) float64 {
	if y == 0 {
		return x / y
	}
	remainder := fmod(x, y)
	whole := math.Round((x - remainder) / y)
	if remainder != 0 && (remainder < 0) != (y < 0) {
		whole--
	}
	return whole
}

// integerPower wraps on overflow. A negative power is a fraction, and so 0, unless the base is 1 or -1.
func integerPower(base, exponent int64) int64 {
	if exponent < 0 {
		return truth(base == 1 || base == -1) * integerPower(base, exponent&1)
	}
	power := int64(1)
	for ; exponent > 0; exponent >>= 1 {
		if exponent&1 != 0 {
			power *= base
		}
		base *= base
	}
	return power
}

// inferDivide gives integers a float32 quotient. Older Paddles truncated it, and only the integer result that their
// programs declare says so. Such an op becomes trunc_divide in its first inference, which is as the program is loaded
// and the last time that it has that type.
func inferDivide(m *op.Meta) error {
	return broadcasting(func(dtype tensor.DType) tensor.DType {
		switch {
		case dtype == tensor.Bool:
			return dtype
		case tensor.Ints.Has(dtype) && dtype == m.Declared("out").DType:
			m.Op.Name = strings.Replace(m.Op.Name, ".divide", ".trunc_divide", 1) // in place or not
			return dtype
		}
		return toFloat(dtype)
	})(m)
}

func decomposeTruncDivide(b *ir.Builder, in *op.Args) []*ir.Value {
	x, y := in.Value("x"), in.Value("y")
	if !tensor.Ints.Has(promote(in.DType("x"), in.DType("y"))) {
		return []*ir.Value{b.Value("trunc", b.Value("divide", x, y))}
	}
	size := b.Value("floor_divide", b.Value("abs", x), b.Value("abs", y))
	return []*ir.Value{b.Value("multiply", size, b.Value("multiply", b.Value("sign", x), b.Value("sign", y)))}
}

// importDivide keeps Paddle 2's truncated quotient of integers.
func importDivide(m *legacy.Import) {
	alignOperands(m)
	if x, y := m.Input("X"), m.Input("Y"); x != nil && y != nil && tensor.Ints.Has(promote(x.Type.DType, y.Type.DType)) {
		m.SetOutput("Out", m.B.Value("trunc_divide", m.Args))
	}
}

var lastAxes = ir.Attrs{"axis": ir.Int32(-1)}

// aligned returns the legacy form of an op with the attribute axis.
func aligned(legacyType string) []declare.Legacy {
	return []declare.Legacy{{Type: legacyType, Defaults: lastAxes, Import: alignOperands, Export: exportRow}}
}

// alignOperands reshapes the operand of lower rank, whose dimensions a legacy op matches with the other's from axis on.
func alignOperands(m *legacy.Import) {
	long, short, name := m.Input("X"), m.Input("Y"), "y"
	if long == nil || short == nil {
		return
	}
	if long.Type.Rank() < short.Type.Rank() {
		long, short, name = short, long, "x"
	}
	axis, rank := m.Int("axis"), short.Type.Rank()
	trailing := long.Type.Rank() - axis - rank
	if axis < 0 || rank == 0 || trailing <= 0 {
		return
	}
	// The new shape names no size, since a feed need not have the declared ones: 0 copies a dimension, and -1 infers it.
	shape := make([]int, rank)
	if rank == 1 {
		shape = append(slices.Repeat([]int{1}, axis), -1)
	}
	m.Args[name] = m.B.Value("reshape", short, append(shape, slices.Repeat([]int{1}, trailing)...))
}

// truncDivideLegacy leaves floats to the decomposition: the legacy op truncates only integers.
var truncDivideLegacy = []declare.Legacy{{Type: "elementwise_div", WriteOnly: true, Export: func(in *op.Args, m *legacy.Export) {
	if !tensor.Ints.Has(in.Op.Result(0).Type.DType) {
		m.Refuse("it truncates only integers")
	}
	exportRow(in, m)
}}}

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

var (
	gradAdd      = partials(func(o operation) (dx, dy prim.Term) { return o.d, o.d })
	gradSubtract = partials(func(o operation) (dx, dy prim.Term) { return o.d, o.d.Neg() })
	gradMultiply = partials(func(o operation) (dx, dy prim.Term) { return o.d.Mul(o.y), o.d.Mul(o.x) })
	gradDivide   = partials(func(o operation) (dx, dy prim.Term) { return o.d.Div(o.y), o.d.Mul(o.out).Div(o.y).Neg() })

	gradRemainder = partials(func(o operation) (dx, dy prim.Term) { return o.d, o.d.Mul(o.x.Zip("floor_divide", o.y)).Neg() })
	gradHeaviside = partials(func(o operation) (dx, dy prim.Term) { return o.d.Zeros(), o.d.Mul(o.x.IsZero()) })
	gradCopysign  = partials(func(o operation) (dx, dy prim.Term) { return o.d.Mul(o.out.Mul(o.x).Map("sign")), o.d.Zeros() })

	gradMaximum, gradMinimum = gradExtreme("greater_than"), gradExtreme("less_than")
	gradFmax, gradFmin       = gradSkippingNaN("greater_equal"), gradSkippingNaN("less_equal")
)

var gradElementwisePow = partials(func(o operation) (dx, dy prim.Term) {
	// Where x is 0 neither 0·x⁻¹ nor xʸ·log x may give NaN.
	lowered := o.x.Zip("elementwise_pow", o.y.Nonzero().Plus(-1).Unless(o.y.Is("equal", 0), 1))
	return o.d.Mul(o.y).Mul(lowered), o.d.Mul(o.out).Mul(o.x.Nonzero().Map("log"))
})

var gradAtan2 = partials(func(o operation) (dx, dy prim.Term) {
	scaled := o.d.Div(o.x.Square().Add(o.y.Square()))
	return scaled.Mul(o.y), scaled.Mul(o.x).Neg()
})

// gradExtreme gives each side half at a tie, as Paddle does.
func gradExtreme(wins string) func(*op.Backward) {
	return partials(func(o operation) (dx, dy prim.Term) {
		tie := o.x.Holds("equal", o.y).Times(0.5)
		return o.d.Mul(o.x.Holds(wins, o.y).Add(tie)), o.d.Mul(o.y.Holds(wins, o.x).Add(tie))
	})
}

// gradSkippingNaN gives x all at a tie, as Paddle does.
func gradSkippingNaN(wins string) func(*op.Backward) {
	return partials(func(o operation) (dx, dy prim.Term) {
		first := o.x.Zip(wins, o.y).Zip("logical_or", o.y.Map("isnan")).As(o.d.DType())
		return o.d.Mul(first), o.d.Mul(first.From(1))
	})
}

// partials makes a rule of a function that gives the gradients of x and y, before their broadcast is undone.
func partials(of func(o operation) (dx, dy prim.Term)) func(*op.Backward) {
	return adjoint.Of(func(r adjoint.Rule) {
		out := r.Out("out")
		dx, dy := of(operation{r.In("x").As(out.DType()), r.In("y").As(out.DType()), out, r.D("out")})
		r.GiveBroadcast("x", dx)
		r.GiveBroadcast("y", dy)
	})
}

// operation is a function of two tensors, in the dtype of its result, and the gradient of that.
type operation struct{ x, y, out, d prim.Term }

var (
	largerSize    = symbolic.Linear(func(x, y dim.Expr) dim.Expr { return dim.Max(x, y) })
	smallerSize   = symbolic.Linear(func(x, y dim.Expr) dim.Expr { return dim.Min(x, y) })
	truncatedSize = symbolic.Relative(func(x, y dim.Expr) dim.Expr {
		return dim.Max(x.Div(y), dim.Of(0)).Sub(dim.Max(x.Times(-1).Div(y), dim.Of(0)))
	})
)
