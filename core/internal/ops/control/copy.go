package control

import "github.com/pir/pir/core/ir"

// Copy builds a copy of a tensor, a tensor array or a vector, which an in-place op may overwrite unseen.
func Copy(b *ir.Builder, v *ir.Value) *ir.Value {
	switch v.Type.Kind {
	case ir.TensorArray:
		return b.Value("assign_array", v)
	case ir.Vector:
		items := b.Split(v)
		for i, item := range items {
			items[i] = Copy(b, item)
		}
		return b.Combine(items...)
	}
	return b.Value("assign", v)
}
