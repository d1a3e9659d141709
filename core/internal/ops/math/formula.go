package math

import (
	"slices"

	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// A term is a value in a formula that is being written. Each method appends instructions.
type term struct {
	expr *driver.Expr
	id   driver.Term
}

func (x term) apply(opcode driver.Opcode, others ...term) term {
	operands := []driver.Term{x.id}
	for _, other := range others {
		operands = append(operands, other.id)
	}
	return term{x.expr, x.expr.Apply(opcode, operands...)}
}

func (x term) activate(kind driver.ActivationKind, alpha, beta float64) term {
	return term{x.expr, x.expr.Activate(driver.Activation{Kind: kind, Alpha: alpha, Beta: beta}, x.id)}
}

// number returns a constant in x's formula.
func (x term) number(value float64) term { return term{x.expr, x.expr.Constant(value)} }

func (x term) neg() term   { return x.apply(driver.Neg) }
func (x term) abs() term   { return x.apply(driver.Abs) }
func (x term) sqrt() term  { return x.apply(driver.Sqrt) }
func (x term) exp() term   { return x.apply(driver.Exp) }
func (x term) log() term   { return x.apply(driver.Log) }
func (x term) floor() term { return x.apply(driver.Floor) }
func (x term) round() term { return x.apply(driver.Round) }
func (x term) sin() term   { return x.apply(driver.Sin) }
func (x term) cos() term   { return x.apply(driver.Cos) }
func (x term) atan() term  { return x.apply(driver.Atan) }
func (x term) tanh() term  { return x.activate(driver.Tanh, 0, 0) }
func (x term) swish() term { return x.activate(driver.Swish, 0, 0) }

func (x term) add(y term) term   { return x.apply(driver.Add, y) }
func (x term) sub(y term) term   { return x.apply(driver.Sub, y) }
func (x term) mul(y term) term   { return x.apply(driver.Mul, y) }
func (x term) div(y term) term   { return x.apply(driver.Div, y) }
func (x term) max(y term) term   { return x.apply(driver.Max, y) }
func (x term) min(y term) term   { return x.apply(driver.Min, y) }
func (x term) less(y term) term  { return x.apply(driver.Less, y) }
func (x term) equal(y term) term { return x.apply(driver.Equal, y) }

func (x term) plus(c float64) term  { return x.add(x.number(c)) }
func (x term) times(c float64) term { return x.mul(x.number(c)) }
func (x term) from(c float64) term  { return x.number(c).sub(x) }
func (x term) below(c float64) term { return x.less(x.number(c)) }
func (x term) above(c float64) term { return x.number(c).less(x) }
func (x term) reciprocal() term     { return x.number(1).div(x) }
func (x term) not() term            { return x.equal(x.number(0)) }
func (x term) isNumber() term       { return x.apply(driver.Equal, x) }

// choose is yes where x is not zero, and no elsewhere.
func (x term) choose(yes, no term) term { return x.apply(driver.Select, yes, no) }

// A formula is the type of [declare.Op.Formula].
type formula = func(in *op.Args, e *driver.Expr, x []driver.Term) bool

// of1 makes a formula of a function of one operand.
func of1(f func(x term) term) formula {
	return withAttrs(func(_ *op.Args, x term) term { return f(x) })
}

// withAttrs makes a formula of a function of one operand and the attributes.
func withAttrs(f func(in *op.Args, x term) term) formula {
	return func(in *op.Args, e *driver.Expr, x []driver.Term) bool {
		f(in, term{e, x[0]})
		return true
	}
}

// of2 makes a formula of a function of two operands.
func of2(f func(x, y term) term) formula {
	return func(_ *op.Args, e *driver.Expr, x []driver.Term) bool {
		f(term{e, x[0]}, term{e, x[1]})
		return true
	}
}

// converting returns the kernel that applies a formula to operands which are not all of the result's dtype.
func converting(dtypes tensor.DTypes, f formula) op.Kernel {
	return lowering.Kernel(dtypes, func(l *lowering.Call) error {
		var inputs []driver.Tensor
		dtype := l.ResultType("out").DType
		for _, name := range lowering.TensorOperands(l.Args) {
			inputs = append(inputs, l.In(name))
			dtype = promote(dtype, l.DType(name))
		}
		return l.Evaluate(dtype, f, inputs...)
	})
}

// fixed reports whether these mutable attributes are constants. Unlike Known, it does not ask for their contents.
func fixed(in *op.Args, names ...string) bool {
	return !slices.ContainsFunc(names, func(name string) bool {
		t := in.Type(name)
		return t.Kind != ir.Absent && t.Const == nil
	})
}
