package passes

import (
	"slices"

	"github.com/pir/pir/core/internal/abort"
	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/ops/fused"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// formula is an element-wise op as the fusions see it, which is never by its name.
type formula struct {
	expr   driver.Expr
	inputs []*ir.Value
}

// formulaOf reports false unless the op is a formula whose inputs and result are all float32, or all float64.
// 16-bit floats are left out since each op rounds them.
func formulaOf(in *op.Args) (f formula, ok bool) {
	if in == nil || declare.Of(in.Schema).Formula == nil && in.Op.Name != fused.MapOp {
		return f, false
	}
	err := abort.Guard(func() error {
		if in.Op.Name == fused.MapOp {
			f.expr, f.inputs = fused.FormulaOf(in), slices.Clone(in.Value("x").Op().Operands())
			ok = in.Value("x").Op().Name == ir.CombineOp
			return nil
		}
		var terms []driver.Term
		for i, name := range tensorOperands(in) {
			f.inputs, terms = append(f.inputs, in.Value(name)), append(terms, f.expr.Input(i))
		}
		ok = declare.Of(in.Schema).Formula(in, &f.expr, terms)
		return nil
	})
	dtype := in.Op.Result(0).Type.DType
	mixed := slices.ContainsFunc(f.inputs, func(v *ir.Value) bool { return v.Type.DType != dtype })
	return f, ok && err == nil && !mixed && (dtype == tensor.Float32 || dtype == tensor.Float64)
}

// activation reports whether the formula is one activation of its only input.
func (f formula) activation() (driver.Activation, bool) {
	last := f.expr[len(f.expr)-1]
	return last.Activation, len(f.inputs) == 1 && last.Opcode == driver.Activate && f.expr[last.A].Opcode == driver.Input
}

// addend reports whether the formula is the sum of x and another input, and returns that.
func (f formula) addend(x *ir.Value) (*ir.Value, bool) {
	last := f.expr[len(f.expr)-1]
	a, b := f.expr[last.A], f.expr[last.B]
	if len(f.inputs) != 2 || last.Opcode != driver.Add || a.Opcode != driver.Input || b.Opcode != driver.Input || a.Index == b.Index {
		return nil, false
	}
	return f.inputs[1-slices.Index(f.inputs, x)], true
}

// line is the function gain·x + bias, with a pair of numbers for each index of x's last axis.
type line struct {
	gain, bias []float64
	// constant says that x plays no part.
	constant bool
}

// lineIn reports whether the formula is a line in x, whose last axis has n entries.
func (f formula) lineIn(x *ir.Value, n int) (line, bool) {
	lines := make([]line, len(f.expr))
	for i, instruction := range f.expr {
		var ok bool
		switch instruction.Opcode {
		case driver.Input:
			lines[i], ok = inputLine(f.inputs[instruction.Index], x, n)
		case driver.Constant:
			lines[i], ok = line{make([]float64, n), slices.Repeat([]float64{instruction.Value}, n), true}, true
		default:
			lines[i], ok = combineLines(instruction.Opcode, lines[instruction.A], lines[instruction.B])
		}
		if !ok {
			return line{}, false
		}
	}
	result := lines[len(lines)-1]
	// An infinite gain or bias times a zero would give NaN where the ops as written do not.
	return result, !slices.ContainsFunc(slices.Concat(result.gain, result.bias), func(v float64) bool { return !(v > -1e30 && v < 1e30) })
}

func inputLine(input, x *ir.Value, n int) (line, bool) {
	zeros := make([]float64, n)
	if input == x {
		return line{gain: slices.Repeat([]float64{1}, n), bias: zeros}, true
	}
	t := input.Type
	if t.Const == nil || t.Rank() > x.Type.Rank() {
		return line{}, false
	}
	switch count := t.Const.Len(); {
	case count == 1:
		return line{zeros, slices.Repeat(tensor.Values[float64](t.Const), n), true}, true
	case count == n && t.Shape[t.Rank()-1] == n:
		return line{zeros, tensor.Values[float64](t.Const), true}, true
	}
	return line{}, false
}

func combineLines(opcode driver.Opcode, a, b line) (line, bool) {
	out := line{make([]float64, len(a.gain)), make([]float64, len(a.gain)), a.constant && b.constant}
	if opcode == driver.Mul && a.constant {
		a, b = b, a
	}
	for i := range out.gain {
		switch {
		case opcode == driver.Add:
			out.gain[i], out.bias[i] = a.gain[i]+b.gain[i], a.bias[i]+b.bias[i]
		case opcode == driver.Sub:
			out.gain[i], out.bias[i] = a.gain[i]-b.gain[i], a.bias[i]-b.bias[i]
		case opcode == driver.Mul && b.constant:
			out.gain[i], out.bias[i] = a.gain[i]*b.bias[i], a.bias[i]*b.bias[i]
		case opcode == driver.Div && b.constant:
			out.gain[i], out.bias[i] = a.gain[i]/b.bias[i], a.bias[i]/b.bias[i]
		default:
			return line{}, false
		}
	}
	return out, true
}

// uniform reports whether every index has the same gain and bias.
func (l line) uniform() bool { return allEqual(l.gain, l.gain[0]) && allEqual(l.bias, l.bias[0]) }

func allEqual[T comparable](values []T, want T) bool {
	return !slices.ContainsFunc(values, func(v T) bool { return v != want })
}
