package legacy

import (
	"slices"

	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// Cast returns a tensor, or each tensor of a vector, with the given dtype. An absent value stays absent.
func Cast(b *ir.Builder, v *ir.Value, dtype tensor.DType) *ir.Value {
	switch {
	case v == nil || v.Type.DType == dtype:
		return v
	case v.Type.Kind != ir.Vector:
		return b.Value("cast", v, dtype)
	}
	if !slices.ContainsFunc(v.Type.Items, func(t ir.Type) bool { return t.DType != dtype }) {
		return v
	}
	items := b.Split(v)
	for i, item := range items {
		items[i] = Cast(b, item, dtype)
	}
	return b.Combine(items...)
}

// CastInputs converts the inputs in slots where Paddle 2.6.2 takes only one dtype.
func CastInputs(m *Export, dtype tensor.DType, slots ...string) {
	for _, slot := range slots {
		if v := m.Inputs[slot]; v != nil {
			m.Inputs[slot] = Cast(m.B, v, dtype)
		}
	}
}

// AsNamed is the hook of a form whose names say all there is to writing it, though its Import does more.
func AsNamed(*op.Args, *Export) {}

// Ignoring returns the hook of an op with attributes that Paddle 2.6.2 lacks, and that do not change the answer.
func Ignoring(names ...string) func(*op.Args, *Export) {
	return func(_ *op.Args, m *Export) { m.Handle(names...) }
}

// RefuseEmpty is the hook of an op that Paddle 2.6.2 gets wrong if its first operand or result has no elements.
func RefuseEmpty(in *op.Args, m *Export) {
	for _, v := range []*ir.Value{in.Op.Operand(0), in.Op.Result(0)} {
		if v.Type.Shape.Len() == 0 {
			m.Refuse("its %s cannot work on the empty %v", m.Type, v.Type)
		}
	}
}

// Sizes returns the dimensions of x from first up to end, as they are when the program runs.
func Sizes(b *ir.Builder, x *ir.Value, first, end int, dtype tensor.DType) *ir.Value {
	return Cast(b, b.Value("slice", b.Value("shape", x), []int{0}, []int{first}, []int{end}), dtype)
}

// NaNs returns x with zeros in place of its numbers. Adding it to a result restores NaNs that Paddle 2.6.2 passes over.
func NaNs(b *ir.Builder, x *ir.Value) *ir.Value {
	return b.Value("where", b.Value("isnan", x), x, b.Value("full_like", x, 0))
}
