package symbolic

import (
	"slices"

	"github.com/pir/pir/core/internal/symbolic/dim"
)

// Unify requires dimensions to be equal, and returns the simplest of them.
func (o *Op) Unify(first dim.Expr, others ...dim.Expr) dim.Expr {
	for _, other := range others {
		if first.Same(other) {
			continue
		}
		o.Require(dim.Eq(first, other))
		if o.analysis.complexity(other) < o.analysis.complexity(first) {
			first = other
		}
	}
	return first
}

// complexity ranks numbers first, then formulas of the inputs, then those of sizes that depend on data.
func (a *Analysis) complexity(e dim.Expr) int {
	const far = 1 << 20
	switch _, isNumber := e.Int(); {
	case isNumber:
		return 0
	case !e.Known():
		return 2 * far
	case !a.ofInputs(e):
		return far + len(e.String())
	}
	return len(e.String())
}

func (a *Analysis) ofInputs(e dim.Expr) bool {
	return e.Known() && !slices.ContainsFunc(e.Symbols(), func(name string) bool { return !a.reserved[name] })
}

// Match requires an operand, if it is there, to have the given dimensions, of which the unknown ones match anything.
// It returns the simplest of each pair.
func (o *Op) Match(operand string, want ...dim.Expr) []dim.Expr {
	if dims := o.Operand(operand).Dims; len(dims) == len(want) {
		return o.UnifyAll(want, dims)
	}
	return want
}

// UnifyAll is [Op.Unify] for each axis of two shapes of one rank.
func (o *Op) UnifyAll(a, b []dim.Expr) []dim.Expr {
	return zip(a, b, func(x, y dim.Expr) dim.Expr { return o.Unify(x, y) })
}

// UnifyItems requires the tensors of a list to have one shape, and returns it.
func (o *Op) UnifyItems(items []Value) []dim.Expr {
	shared := items[0].Dims
	for _, item := range items {
		shared = o.UnifyAll(shared, item.Dims)
	}
	return shared
}

// Extent requires that a size is not negative, and returns it.
func (o *Op) Extent(size dim.Expr) dim.Expr {
	o.Require(dim.Ge(size, dim.Of(0)))
	return dim.Max(size, dim.Of(0))
}

// Extents is like [Op.Sizes] for a list that may hold no negative size.
func (o *Op) Extents(name string) []dim.Expr {
	sizes := o.Sizes(name)
	for i, size := range sizes {
		sizes[i] = o.Extent(size)
	}
	return sizes
}

// Single requires one element of each of these operands that the op has.
func (o *Op) Single(operands ...string) {
	for _, name := range operands {
		if o.Schema.Param(name) != nil {
			o.Unify(dim.Product(o.Operand(name).Dims...), one)
		}
	}
}

// Divide requires that a dimension is a multiple of a number, and returns the quotient.
func (o *Op) Divide(size dim.Expr, parts int) dim.Expr {
	o.Require(dim.Not(size.Mod(dim.Of(parts))))
	return size.Over(parts)
}

// With returns a copy of a shape with one dimension changed. The axis may count from the end.
func With(dims []dim.Expr, axis int, size dim.Expr) []dim.Expr {
	changed := slices.Clone(dims)
	changed[Wrap(axis, len(dims))] = size
	return changed
}

// Pick returns the items of a list at some indices, which may count from the end.
func Pick[T any](list []T, indices []int) []T {
	picked := make([]T, len(indices))
	for i, index := range indices {
		picked[i] = list[Wrap(index, len(list))]
	}
	return picked
}

var one = dim.Of(1)

// BroadcastItems is [Op.Broadcast] for the tensors of a list.
func (o *Op) BroadcastItems(items []Value) (out []dim.Expr) {
	for _, item := range items {
		out = o.Broadcast(out, item.Dims)
	}
	return out
}

// Broadcast returns the shape that the given ones broadcast to, with their last dimensions aligned.
func (o *Op) Broadcast(shapes ...[]dim.Expr) []dim.Expr {
	var out []dim.Expr
	for _, shape := range shapes {
		if added := len(shape) - len(out); added > 0 {
			out = slices.Concat(shape[:added], out)
		}
		aligned := out[len(out)-len(shape):]
		for i, d := range shape {
			aligned[i] = o.broadcast(aligned[i], d)
		}
	}
	return out
}

func (o *Op) broadcast(a, b dim.Expr) dim.Expr {
	switch {
	case b.Is(1), a.Same(b):
		return a
	case a.Is(1):
		return b
	}
	equal, aIsOne, bIsOne := dim.Eq(a, b), dim.Eq(a, one), dim.Eq(b, one)
	o.Require(dim.Or(equal, aIsOne, bIsOne))
	switch {
	case equal.Is(1), aIsOne.Is(0) && bIsOne.Is(0):
		return o.Unify(a, b)
	case aIsOne.Is(0):
		return a
	case bIsOne.Is(0):
		return b
	}
	return dim.Max(a, b).Mul(dim.Min(a, b, one)) // 0 wins over 1
}

// Fill requires that a shape can be repeated to fill another, with their last dimensions aligned.
func (o *Op) Fill(from, to []dim.Expr) { o.Require(Fills(from, to)) }

// Fills returns the condition that [Op.Fill] requires.
func Fills(from, to []dim.Expr) dim.Expr {
	fits := dim.True
	for i, d := range from {
		target := one
		if at := i + len(to) - len(from); at >= 0 {
			target = to[at]
		}
		if axis := dim.Or(dim.Eq(d, target), dim.Eq(d, one)); axis.Known() {
			fits = dim.And(fits, axis)
		}
	}
	return fits
}
