package symbolic

import (
	"slices"

	"github.com/pir/pir/core/internal/symbolic/dim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

// Value is what the analysis knows of a value. Its slices are shared and never changed.
type Value struct {
	// Type holds what is the same at every size.
	Type ir.Type
	// Dims are a tensor's dimensions. For a tensor array they are those that all its elements have, and the others are unknown.
	Dims []dim.Expr
	// Items are the tensors in a vector.
	Items []Value

	contents []Number
	// blank marks a tensor array that has no element yet.
	blank bool
}

// maxContents bounds the tensors whose elements are tracked one by one.
const maxContents = 4 * tensor.MaxRank

// Tensor returns a value of the given dimensions.
func Tensor(dims ...dim.Expr) Value { return Value{Dims: dims} }

// Holding returns v with the given elements.
func (v Value) Holding(contents []Number) Value {
	v.contents = contents
	return v
}

// Contents returns the elements of a short tensor, or of a vector's tensors in turn. Any of them may be unknown.
// It reports false if their number is unknown or large.
func (v Value) Contents() ([]Number, bool) {
	switch count := v.Type.Shape.Len(); {
	case v.Type.Kind == ir.Vector:
		var all []Number
		for _, item := range v.Items {
			part, ok := item.Contents()
			if all = append(all, part...); !ok {
				return nil, false
			}
		}
		return all, true
	case v.Type.Kind != ir.Tensor || count < 0 || count > maxContents:
		return nil, false
	case v.contents != nil:
		return v.contents, true
	case v.Type.Const != nil:
		return numbersOf(v.Type.Const), true
	default:
		return make([]Number, count), true
	}
}

// symbolic reports whether anything about v depends on a symbol.
func (v Value) symbolic() bool {
	varies := func(e dim.Expr) bool { _, isNumber := e.Int(); return e.Known() && !isNumber }
	return slices.ContainsFunc(v.Dims, varies) || slices.ContainsFunc(v.Items, Value.symbolic) ||
		slices.ContainsFunc(v.contents, func(n Number) bool { return varies(n.numerator) })
}

// settle completes what a rule found with the type that infer-meta gave, and that type with the rule's numbers.
// A dimension that neither knows becomes a new symbol.
func (a *Analysis) settle(found Value, t ir.Type, source *ir.Op) Value {
	switch t.Kind {
	case ir.Tensor:
		return a.settleTensor(found, t, source)
	case ir.Vector:
		v := Value{Type: ir.Type{Kind: ir.Vector}}
		for i, item := range t.Items {
			var part Value
			if len(found.Items) == len(t.Items) {
				part = found.Items[i]
			}
			part = a.settle(part, item, source)
			v.Items, v.Type.Items = append(v.Items, part), append(v.Type.Items, part.Type)
		}
		return v
	}
	t.Shape = shapeOf(found.Dims)
	return Value{Type: t, Dims: found.Dims, blank: found.blank}
}

func (a *Analysis) settleTensor(found Value, t ir.Type, source *ir.Op) Value {
	v := Value{Type: t, Dims: make([]dim.Expr, t.Rank())}
	for i, size := range t.Shape {
		switch {
		case size != tensor.Unknown:
			v.Dims[i] = dim.Of(size)
		case len(found.Dims) == t.Rank() && found.Dims[i].Known():
			v.Dims[i] = found.Dims[i]
		default:
			v.Dims[i] = a.newSymbol(source)
		}
	}
	v.Type.Shape = shapeOf(v.Dims)
	if count := v.Type.Shape.Len(); t.Const != nil || count > maxContents || count != len(found.contents) || count == 0 {
		return v
	}
	ints := make([]int, len(found.contents))
	for i, n := range found.contents {
		v.contents = append(v.contents, n.As(t.DType))
		var isNumber bool
		if ints[i], isNumber = v.contents[i].numerator.Int(); !isNumber {
			ints[i] = ir.UnknownInt
		}
	}
	v.Type = v.Type.WithInts(ints)
	return v
}

func shapeOf(dims []dim.Expr) tensor.Shape {
	shape := make(tensor.Shape, len(dims))
	for i, d := range dims {
		if size, ok := d.Int(); ok && size >= 0 {
			shape[i] = size
		} else {
			shape[i] = tensor.Unknown
		}
	}
	return shape
}

// unsized returns a type's kind, dtype and ranks.
func unsized(t ir.Type) ir.Type {
	bare := ir.Type{Kind: t.Kind, DType: t.DType, Shape: slices.Repeat(tensor.Shape{tensor.Unknown}, t.Rank())}
	for _, item := range t.Items {
		bare.Items = append(bare.Items, unsized(item))
	}
	return bare
}

// Either returns a where a condition holds, and b elsewhere. If the condition is unknown, that is what the two share.
func Either(condition dim.Expr, a, b Value) Value {
	switch {
	case condition.Is(1), b.blank:
		return a
	case condition.Is(0), a.blank:
		return b
	}
	either := Value{Type: unsized(a.Type)}
	either.Dims = zip(a.Dims, b.Dims, func(x, y dim.Expr) dim.Expr { return dim.Select(condition, x, y) })
	either.Items = zip(a.Items, b.Items, func(x, y Value) Value { return Either(condition, x, y) })
	if a.Type.Kind == ir.Tensor && len(a.Dims) == len(b.Dims) {
		x, _ := a.Contents()
		y, _ := b.Contents()
		either.contents = zip(x, y, func(x, y Number) Number { return Choose(condition, x, y) })
		either.Type.Shape = shapeOf(either.Dims)
	}
	return either
}

// zip returns nil for lists of different lengths.
func zip[T any](a, b []T, f func(T, T) T) []T {
	if len(a) != len(b) || len(a) == 0 {
		return nil
	}
	zipped := make([]T, len(a))
	for i := range a {
		zipped[i] = f(a[i], b[i])
	}
	return zipped
}
