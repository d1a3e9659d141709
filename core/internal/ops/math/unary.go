package math

import (
	"cmp"
	"math"
	"math/cmplx"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/declare/legacy"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

var elementary = []unary{
	{
		name: "abs", sizes: func(x symbolic.Number) symbolic.Number { return largerSize(x, x.Neg()) },
		primitive: true, inPlace: true, dtype: infermeta.RealOf, formula: of1(term.abs),
		kernels:  []op.Kernel{each(integers, func(x int64) int64 { return max(x, -x) }), each(tensor.Complexes, cmplx.Abs)},
		gradient: gradAbs,
	},
	{
		name: "sign", primitive: true, formula: of1(func(x term) term { return x.isNumber().choose(x.above(0).sub(x.below(0)), x) }),
		complex: direction, kernels: []op.Kernel{each(tensor.Ints, func(x int64) int64 { return min(max(x, -1), 1) })},
		gradient: gradSign,
	},
	{
		name: "square", inPlace: true, formula: of1(func(x term) term { return x.mul(x) }),
		complex:  func(z complex128) complex128 { return z * z },
		kernels:  []op.Kernel{each(integers, func(x int64) int64 { return x * x })},
		gradient: gradSquare,
	},
	{
		name: "pow", primitive: true, attrs: "const Scalar y = 1.0", inPlace: true,
		legacy: []declare.Legacy{{Type: "pow", Names: op.Names{"y": "factor"}, Import: importPow}},
		formula: func(in *op.Args, e *driver.Expr, x []driver.Term) bool {
			_, isComplex := in.Attr("y").(ir.Complex)
			if !isComplex && !raise(term{e, x[0]}, in.Float("y")) {
				e.Apply(driver.Pow, x[0], e.Constant(in.Float("y")))
			}
			return !isComplex
		},
		kernels: []op.Kernel{op.OnHost(tensor.Numbers, func(c *op.Call) error {
			c.Set("out", c.Eval("elementwise_pow", c.Tensor("x"), c.Scalar("y").As(c.DType("x"))))
			return nil
		})},
		gradient: gradPow,
	},
	{name: "sqrt", primitive: true, inPlace: true, dtype: toFloat, formula: of1(term.sqrt), complex: cmplx.Sqrt, gradient: gradSqrt},
	{name: "rsqrt", primitive: true, gradient: gradRsqrt, inPlace: true, dtype: toFloat, formula: of1(func(x term) term { return x.sqrt().reciprocal() })},
	{
		name: "reciprocal", inPlace: true, dtype: toFloat, formula: of1(term.reciprocal),
		complex:  func(z complex128) complex128 { return 1 / z },
		gradient: gradReciprocal,
	},
	{name: "exp", primitive: true, inPlace: true, dtype: toFloat, formula: of1(term.exp), complex: cmplx.Exp, gradient: gradExp},
	{
		name: "expm1", primitive: true, inPlace: true, dtype: toFloat, real: math.Expm1, single: term.expm1,
		complex:  func(z complex128) complex128 { return cmplx.Exp(z) - 1 },
		gradient: gradExpm1,
	},
	{name: "log", primitive: true, inPlace: true, dtype: toFloat, formula: of1(term.log), complex: cmplx.Log, gradient: gradLog},
	{
		name: "log2", inPlace: true, dtype: toFloat, real: math.Log2, single: term.log2,
		complex:  func(z complex128) complex128 { return cmplx.Log(z) / math.Ln2 },
		gradient: gradLog2,
	},
	{name: "log10", inPlace: true, dtype: toFloat, real: math.Log10, single: term.log10, complex: cmplx.Log10, gradient: gradLog10},
	{
		name: "log1p", primitive: true, inPlace: true, dtype: toFloat, real: math.Log1p, single: term.log1p,
		complex:  func(z complex128) complex128 { return cmplx.Log(1 + z) },
		gradient: gradLog1p,
	},
	{name: "sin", primitive: true, inPlace: true, dtype: toFloat, formula: of1(term.sin), complex: cmplx.Sin, gradient: gradSin},
	{name: "cos", primitive: true, inPlace: true, dtype: toFloat, formula: of1(term.cos), complex: cmplx.Cos, gradient: gradCos},
	{name: "tan", primitive: true, inPlace: true, dtype: toFloat, real: math.Tan, single: term.tan, complex: cmplx.Tan, gradient: gradTan},
	{name: "asin", primitive: true, inPlace: true, dtype: toFloat, real: math.Asin, single: term.asin, complex: cmplx.Asin, gradient: gradAsin},
	{name: "acos", primitive: true, inPlace: true, dtype: toFloat, real: math.Acos, single: term.acos, complex: cmplx.Acos, gradient: gradAcos},
	{name: "atan", primitive: true, inPlace: true, dtype: toFloat, formula: of1(term.atan), complex: cmplx.Atan, gradient: gradAtan},
	{name: "sinh", primitive: true, inPlace: true, dtype: toFloat, real: math.Sinh, single: term.sinh, complex: cmplx.Sinh, gradient: gradSinh},
	{name: "cosh", primitive: true, inPlace: true, dtype: toFloat, real: math.Cosh, single: term.cosh, complex: cmplx.Cosh, gradient: gradCosh},
	{name: "tanh", primitive: true, inPlace: true, dtype: toFloat, formula: of1(term.tanh), complex: cmplx.Tanh, gradient: gradTanh},
	{name: "asinh", primitive: true, inPlace: true, dtype: toFloat, real: math.Asinh, single: term.asinh, complex: cmplx.Asinh, gradient: gradAsinh},
	{name: "acosh", primitive: true, inPlace: true, dtype: toFloat, real: math.Acosh, single: term.acosh, complex: cmplx.Acosh, gradient: gradAcosh},
	{name: "atanh", primitive: true, inPlace: true, dtype: toFloat, real: math.Atanh, single: term.atanh, complex: cmplx.Atanh, gradient: gradAtanh},
}

func direction(z complex128) complex128 {
	if z == 0 {
		return 0
	}
	return z / complex(cmplx.Abs(z), 0)
}

// raise writes a power of x if the exponent is one of the common ones, which need no logarithm.
func raise(x term, exponent float64) bool {
	var power term
	switch math.Abs(exponent) {
	case 0.5:
		// C's pow, unlike sqrt, takes -inf to +inf.
		power = x.equal(x.number(math.Inf(-1))).choose(x.abs(), x.sqrt())
	case 1:
		power = x.times(1)
	case 2:
		power = x.mul(x)
	case 3:
		power = x.mul(x).mul(x)
	default:
		return false
	}
	if exponent < 0 {
		power.reciprocal()
	}
	return true
}

// importPow handles an exponent that is a tensor, which Paddle 3's pow cannot take.
func importPow(m *legacy.Import) {
	x, factor := m.Input("X"), cmp.Or(m.Input("FactorTensor"), m.Input("factor"))
	if x == nil || factor == nil {
		return
	}
	exponent := m.B.Value("cast", m.B.Value("reshape", factor, []int{}), x.Type.DType)
	m.SetOutput("Out", m.B.Value("elementwise_pow", x, exponent))
}

var gradPow = slope(func(at point) prim.Term {
	exponent := at.Float("y")
	if exponent == 0 {
		return at.x.Number(0)
	}
	return at.x.Map("pow", exponent-1).Times(exponent)
})

// gradSign keeps the part of the gradient that turns a complex number.
func gradSign(g *op.Backward) {
	if x, y := prim.Of(g.B, g.Value("x")), prim.Of(g.B, g.Result("out")); tensor.Complexes.Has(x.DType()) {
		turn := prim.Of(g.B, g.Grad("out")).Mul(y.Conj()).Map("imag").Div(x.Map("abs").Nonzero())
		g.Set("x", turn.Zeros().Zip("complex", turn).Mul(y).Value)
	}
}
