package passes

import (
	"math"
	"slices"

	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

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
	return result, result.moderate()
}

// moderate reports whether no gain or bias is near overflowing: an infinite one would give NaN where the ops as written do not.
func (l line) moderate() bool {
	const limit = 1e30
	return !slices.ContainsFunc(slices.Concat(l.gain, l.bias), func(v float64) bool { return !(math.Abs(v) < limit) })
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
