package passes

import (
	"math"
	"slices"

	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// affine is the function scale·x + bias, with a pair of numbers for each index of x's last axis.
type affine struct {
	scale, bias []float64
	// constant says that x plays no part.
	constant bool
}

// affineIn reports whether the formula is an affine function of x, whose last axis has n entries.
func (f formula) affineIn(x *ir.Value, n int) (affine, bool) {
	terms := make([]affine, len(f.expr))
	for i, instruction := range f.expr {
		var ok bool
		switch instruction.Opcode {
		case driver.Input:
			terms[i], ok = affineInput(f.inputs[instruction.Index], x, n)
		case driver.Constant:
			terms[i], ok = affine{make([]float64, n), slices.Repeat([]float64{instruction.Value}, n), true}, true
		default:
			terms[i], ok = combineAffine(instruction.Opcode, terms[instruction.A], terms[instruction.B])
		}
		if !ok {
			return affine{}, false
		}
	}
	result := terms[len(terms)-1]
	return result, result.moderate()
}

// moderate reports whether no scale or bias is near overflowing: an infinite one would give NaN where the ops as written do not.
func (fn affine) moderate() bool {
	const limit = 1e30
	return !slices.ContainsFunc(slices.Concat(fn.scale, fn.bias), func(v float64) bool { return !(math.Abs(v) < limit) })
}

func affineInput(input, x *ir.Value, n int) (affine, bool) {
	zeros := make([]float64, n)
	if input == x {
		return affine{scale: slices.Repeat([]float64{1}, n), bias: zeros}, true
	}
	t := input.Type
	if t.Const == nil || t.Rank() > x.Type.Rank() {
		return affine{}, false
	}
	switch count := t.Const.Len(); {
	case count == 1:
		return affine{zeros, slices.Repeat(tensor.Values[float64](t.Const), n), true}, true
	case count == n && t.Shape[t.Rank()-1] == n:
		return affine{zeros, tensor.Values[float64](t.Const), true}, true
	}
	return affine{}, false
}

func combineAffine(opcode driver.Opcode, a, b affine) (affine, bool) {
	out := affine{make([]float64, len(a.scale)), make([]float64, len(a.scale)), a.constant && b.constant}
	if opcode == driver.Mul && a.constant {
		a, b = b, a
	}
	for i := range out.scale {
		switch {
		case opcode == driver.Add:
			out.scale[i], out.bias[i] = a.scale[i]+b.scale[i], a.bias[i]+b.bias[i]
		case opcode == driver.Sub:
			out.scale[i], out.bias[i] = a.scale[i]-b.scale[i], a.bias[i]-b.bias[i]
		case opcode == driver.Mul && b.constant:
			out.scale[i], out.bias[i] = a.scale[i]*b.bias[i], a.bias[i]*b.bias[i]
		case opcode == driver.Div && b.constant:
			out.scale[i], out.bias[i] = a.scale[i]/b.bias[i], a.bias[i]/b.bias[i]
		default:
			return affine{}, false
		}
	}
	return out, true
}

// uniform reports whether every index has the same scale and bias.
func (fn affine) uniform() bool {
	return allEqual(fn.scale, fn.scale[0]) && allEqual(fn.bias, fn.bias[0])
}

func allEqual[T comparable](values []T, want T) bool {
	return !slices.ContainsFunc(values, func(v T) bool { return v != want })
}
