// Package export holds what the Export hooks of several families of ops share.
package export

import (
	"github.com/pir/pir/core/internal/legacy"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// As returns the legacy form of an op that is written as other ops, which rule builds.
func As(rule func(b *ir.Builder, in *op.Args) *ir.Value) []op.Legacy {
	return []op.Legacy{{WriteOnly: true, Export: func(in *op.Args, m *legacy.Export) { m.Replace(rule(m.B, in)) }}}
}

// Cast returns a tensor, or each tensor of a vector, with the given dtype. An absent value stays absent.
func Cast(b *ir.Builder, v *ir.Value, dtype tensor.DType) *ir.Value {
	switch {
	case v == nil || v.Type.DType == dtype:
		return v
	case v.Type.Kind != ir.Vector:
		return b.Value("cast", v, dtype)
	}
	items := b.Split(v)
	for i, item := range items {
		items[i] = Cast(b, item, dtype)
	}
	return b.Combine(items...)
}

// CastInputs converts the inputs in slots where Paddle 2.6.2 takes only one dtype.
func CastInputs(m *legacy.Export, dtype tensor.DType, slots ...string) {
	for _, slot := range slots {
		if v := m.Inputs[slot]; v != nil {
			m.Inputs[slot] = Cast(m.B, v, dtype)
		}
	}
}
