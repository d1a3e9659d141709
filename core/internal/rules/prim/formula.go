package prim

import (
	"math"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/internal/driver"
)

// ByFormula is the rule of an op that has a Formula. It cannot differ from the kernel, which comes from the same.
var ByFormula = One(func(in Args) Term {
	var inputs []Term
	for _, name := range lowering.TensorOperands(in.Args) {
		inputs = append(inputs, in.In(name).As(in.Out().DType).Wide())
	}
	formula, reads := lowering.NewFormula(len(inputs))
	if !declare.Of(in.Schema).Formula(in.Args, formula, reads) {
		return Term{}
	}
	return Evaluate(*formula, inputs, Activate)
})

var opOfOpcode = map[driver.Opcode]string{
	driver.Abs: "abs", driver.Sqrt: "sqrt", driver.Exp: "exp", driver.Log: "log", driver.Erf: "erf", driver.Floor: "floor",
	driver.Add: "add", driver.Sub: "subtract", driver.Mul: "multiply", driver.Div: "divide",
	driver.Max: "maximum", driver.Min: "minimum", driver.Less: "less_than", driver.Equal: "equal",
	driver.Pow: "elementwise_pow", driver.Sin: "sin", driver.Cos: "cos", driver.Atan: "atan", driver.Round: "round",
}

// Evaluate builds a formula of inputs that have one dtype.
func Evaluate(formula driver.Expr, inputs []Term, activate func(Term, driver.Activation) Term) Term {
	terms := make([]Term, len(formula))
	// Comparisons stay truth values until arithmetic reads them.
	number := func(t driver.Term) Term { return terms[t].As(inputs[0].DType()) }
	for i, in := range formula {
		switch name := opOfOpcode[in.Opcode]; {
		case in.Opcode == driver.Input:
			terms[i] = inputs[in.Index]
		case in.Opcode == driver.Constant:
			terms[i] = inputs[0].Number(in.Value)
		case in.Opcode == driver.Activate:
			terms[i] = activate(number(in.A), in.Activation)
		case in.Opcode == driver.Neg:
			terms[i] = number(in.A).Times(-1)
		case in.Opcode == driver.Select:
			terms[i] = terms[in.A].Choose(number(in.B), number(in.C))
		case len(in.Operands()) == 1:
			terms[i] = number(in.A).Map(name)
		default:
			terms[i] = number(in.A).Zip(name, number(in.B))
		}
	}
	return number(driver.Term(len(terms) - 1))
}

// Activate builds an activation. At each corner it takes the side whose slope Paddle's gradient has there.
func Activate(x Term, f driver.Activation) Term {
	switch f.Kind {
	case driver.Relu:
		return x.Is("greater_than", 0).Choose(x, x.Number(0))
	case driver.Clip:
		return saturate(x, f.Alpha, f.Beta)
	case driver.LeakyRelu:
		return x.Is("less_than", 0).Choose(x.Times(f.Alpha), x)
	case driver.HardSigmoid:
		return saturate(x.Times(f.Alpha).Plus(f.Beta), 0, 1)
	case driver.HardSwish:
		return x.Mul(saturate(x.Times(f.Alpha).Plus(f.Beta), 0, 1))
	case driver.Sigmoid:
		return x.Map("sigmoid")
	case driver.Swish:
		return x.Mul(x.Map("sigmoid"))
	case driver.Tanh:
		return x.Map("tanh")
	case driver.Gelu:
		return x.Times(0.5).Mul(x.Times(1 / math.Sqrt2).Map("erf").Plus(1))
	case driver.GeluTanh:
		cubic := x.Add(x.Square().Mul(x).Times(0.044715))
		return x.Times(0.5).Mul(cubic.Times(math.Sqrt2 / math.SqrtPi).Map("tanh").Plus(1))
	default:
		return x
	}
}

// saturate clamps x, with no slope on the bounds.
func saturate(x Term, low, high float64) Term {
	raised := x.Unless(x.Is("less_equal", low), low)
	return raised.Unless(raised.Is("greater_equal", high), high)
}
