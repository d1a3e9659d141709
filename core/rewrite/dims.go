package rewrite

import (
	"slices"

	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/internal/symbolic/dim"
	"github.com/pir/pir/core/ir"
)

// dims returns a tensor's symbolic dimensions. They are worked out on demand, and kept until the pass ends.
func (c *Context) dims(v *ir.Value) []dim.Expr {
	if c.analysis == nil {
		c.analysis = symbolic.New(c.Registry)
	}
	if v.Type.Shape.Known() {
		return dim.List(v.Type.Shape...)
	}
	if dims := c.analysis.Demand(v); len(dims) == v.Type.Rank() {
		return dims
	}
	return make([]dim.Expr, v.Type.Rank())
}

// SameDim reports whether an axis of a and one of b, counted from the front, are proved to have one size whenever no input is empty.
// A pass that asks must not change what a value means while it runs; [Greedy] never does.
func (c *Context) SameDim(a *ir.Value, aAxis int, b *ir.Value, bAxis int) bool {
	return dim.Eq(c.dims(a)[aAxis], c.dims(b)[bAxis]).Is(1)
}

// SameShape is [Context.SameDim] for every axis of two tensors.
func (c *Context) SameShape(a, b *ir.Value) bool {
	return a.Type.Shape.Admits(b.Type.Shape) && slices.EqualFunc(c.dims(a), c.dims(b), func(x, y dim.Expr) bool { return dim.Eq(x, y).Is(1) })
}

// LikelySameShape is for a rewrite that is right for any shapes, and pays only if two are equal. It also accepts
// unknown dimensions that are neither proved to differ nor come from separate inputs, such as those of a feature
// map and of a smaller one that was upsampled to its size.
func (c *Context) LikelySameShape(a, b *ir.Value) bool {
	if !slices.Equal(a.Type.Shape, b.Type.Shape) {
		return c.SameShape(a, b)
	}
	return slices.EqualFunc(c.dims(a), c.dims(b), func(x, y dim.Expr) bool {
		return x.Same(y) || !dim.Eq(x, y).Is(0) && !c.analysis.Independent(x, y)
	})
}
