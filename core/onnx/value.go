package onnx

import (
	"math"
	"slices"

	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/tensor"
)

// A value is a tensor or a sequence in the graph, or else a vector of them. Its methods add nodes.
// Those that take an operand of type any also take a number, which gets the receiver's dtype.
type value struct {
	b        *builder
	name     string
	dtype    tensor.DType
	sequence bool
	items    []value
	// shape is nil if not even the rank is known, as for most values within a rule.
	shape tensor.Shape
	// contents is set for a constant.
	contents *tensor.Tensor
}

func (x value) absent() bool { return x.b == nil && x.items == nil }

func (x value) rank() int { return len(x.shape) }

func (x value) isFloat() bool { return tensor.Floats.Has(x.dtype) }

// axis counts an axis from the front.
func (x value) axis(axis int) int {
	if axis < 0 {
		return axis + max(x.rank(), 1)
	}
	return axis
}

// shaped records a shape, in which tensor.Unknown stands for a size that is not known.
func (x value) shaped(shape ...int) value {
	x.shape = append(tensor.Shape{}, shape...)
	return x
}

// ranked records only a rank.
func (x value) ranked(rank int) value { return x.shaped(slices.Repeat([]int{tensor.Unknown}, rank)...) }

func (x value) operand(arg any) value {
	switch a := arg.(type) {
	case int:
		return x.b.constant(tensor.Scalar(int64(a)).As(x.dtype))
	case float64:
		return x.b.constant(tensor.Scalar(a).As(x.dtype))
	}
	return arg.(value) //nolint:errcheck // rules pass nothing else
}

// op adds a node whose first input is x, and whose one result has x's dtype. The arguments are those of emit.
func (x value) op(kind string, args ...any) value { return x.opAs(x.dtype, kind, args...) }

func (x value) opAs(dtype tensor.DType, kind string, args ...any) value {
	return x.b.emit(kind, []tensor.DType{dtype}, append([]any{x}, args...)...)[0]
}

func (x value) copied() value {
	if x.sequence {
		x.b.need(14)
	}
	y := x.op("Identity")
	y.sequence = x.sequence
	return y
}

func (x value) as(dtype tensor.DType) value {
	switch {
	case x.dtype == dtype:
		return x
	case x.contents != nil && len(x.contents.Bytes()) <= maxInlineSize:
		return x.b.constant(x.contents.As(dtype))
	}
	y := x.opAs(dtype, "Cast", attrs{"to": dtype})
	y.shape = x.shape
	return y
}

// wide converts to a dtype in which ONNX does arithmetic.
func (x value) wide() value {
	if !x.isFloat() && x.dtype != tensor.Int64 {
		return x.as(tensor.Int32)
	}
	return x
}

// float converts integers to float32.
func (x value) float() value {
	if x.isFloat() {
		return x
	}
	return x.as(tensor.Float32)
}

func (x value) add(y any) value { return x.op("Add", y) }
func (x value) sub(y any) value { return x.op("Sub", y) }
func (x value) mul(y any) value { return x.op("Mul", y) }
func (x value) div(y any) value { return x.op("Div", y) }
func (x value) mod(y any) value { return x.op("Mod", y) }
func (x value) min(y any) value { return x.op("Min", y) }
func (x value) max(y any) value { return x.op("Max", y) }
func (x value) neg() value      { return x.op("Neg") }
func (x value) abs() value      { return x.op("Abs") }

// from returns y - x.
func (x value) from(y any) value { return x.operand(y).sub(x) }

func (x value) equal(y any) value   { return x.opAs(tensor.Bool, "Equal", y) }
func (x value) less(y any) value    { return x.opAs(tensor.Bool, "Less", y) }
func (x value) greater(y any) value { return x.opAs(tensor.Bool, "Greater", y) }
func (x value) atMost(y any) value  { return x.opAs(tensor.Bool, "LessOrEqual", y) }
func (x value) atLeast(y any) value { return x.opAs(tensor.Bool, "GreaterOrEqual", y) }
func (x value) and(y value) value   { return x.op("And", y) }
func (x value) or(y value) value    { return x.op("Or", y) }
func (x value) not() value          { return x.op("Not") }
func (x value) isNaN() value        { return x.opAs(tensor.Bool, "IsNaN") }
func (x value) isInf() value        { return x.abs().equal(math.Inf(1)) }

// where is x where the condition holds, and y elsewhere.
func (x value) where(condition value, y any) value {
	wide := x.wide()
	return condition.opAs(wide.dtype, "Where", wide, x.operand(y).wide()).as(x.dtype)
}

// unless is y where the condition holds, and x elsewhere.
func (x value) unless(condition value, y any) value { return x.operand(y).where(condition, x) }

// sizes returns the whole shape, as a list.
func (x value) sizes() value {
	if x.shape != nil && x.shape.Known() {
		return x.b.ints(x.shape...)
	}
	sizes := x.opAs(tensor.Int64, "Shape")
	if x.shape != nil {
		sizes = sizes.shaped(x.rank())
	}
	return sizes
}

// dims returns the sizes of the axes from first up to but not including end, as a list.
func (x value) dims(first, end int) value {
	if x.shape != nil && x.shape[first:end].Known() {
		return x.b.ints(x.shape[first:end]...)
	}
	return x.sizes().slice(0, first, end).shaped(end - first)
}

// dim returns the size of an axis, as a 0-D tensor.
func (x value) dim(axis int) value {
	if x.shape != nil && x.shape[x.axis(axis)] != tensor.Unknown {
		return x.b.index(x.shape[x.axis(axis)])
	}
	return x.sizes().at(0, axis).shaped()
}

func (x value) count() value { return x.opAs(tensor.Int64, "Size").shaped() }

// list joins sizes: numbers, lists of them, and values of rank 0 or 1.
func (b *builder) list(parts ...any) value {
	var items []value
	var known []int
	constant := true
	for _, part := range parts {
		var item value
		switch p := part.(type) {
		case int:
			item = b.ints(p)
		case []int:
			item = b.ints(p...)
		case value:
			item = p.as(tensor.Int64).flat()
		}
		if constant = constant && item.contents != nil; constant {
			known = append(known, item.contents.Ints()...)
		}
		if item.contents == nil || item.contents.Len() > 0 {
			items = append(items, item)
		}
	}
	if constant {
		return b.ints(known...)
	}
	return concat(0, items...)
}

func concat(axis int, items ...value) value {
	if len(items) == 1 {
		return items[0]
	}
	return items[0].op("Concat", items[1:], attrs{"axis": axis})
}

func stack(axis int, items ...value) value {
	lifted := make([]value, len(items))
	for i, item := range items {
		lifted[i] = item.unsqueeze(axis)
	}
	return concat(axis, lifted...)
}

// reshape takes the parts of a list. A size of 0 is meant literally, unless there is also a -1.
func (x value) reshape(parts ...any) value {
	shape := x.b.list(parts...)
	plain := shape.contents != nil && !slices.Contains(shape.contents.Ints(), 0)
	if plain && x.contents != nil && len(x.contents.Bytes()) <= maxInlineSize && x.contents.Len() > 0 {
		if t, err := x.contents.Reshape(shape.contents.Ints()...); err == nil {
			return x.b.constant(t)
		}
	}
	if plain || slices.Contains(parts, any(-1)) || x.b.opset < 14 && shape.contents == nil {
		return x.op("Reshape", shape)
	}
	x.b.need(14)
	return x.op("Reshape", shape, attrs{"allowzero": true})
}

func (x value) flat() value {
	switch {
	case x.rank() == 1:
		return x
	case x.contents != nil:
		return x.b.constant(tensor.Must(x.contents.Reshape(x.contents.Len())))
	case x.shape != nil:
		return x.reshape(-1).shaped(x.shape.Len())
	}
	return x.reshape(-1).ranked(1)
}

func (x value) scalar() value {
	if x.shape != nil && x.rank() == 0 {
		return x
	}
	return x.reshape().shaped()
}

func (x value) unsqueeze(axes ...int) value {
	if len(axes) == 0 {
		return x
	}
	return x.op("Unsqueeze", axes)
}

func (x value) squeeze(axes ...int) value {
	if len(axes) == 0 {
		return x
	}
	return x.op("Squeeze", axes)
}

// along lays a list along one axis of a tensor of some rank, for broadcasting.
func (x value) along(axis, rank int) value { return x.unsqueeze(prim.Span(1, rank-axis)...) }

func (x value) expand(sizes value) value { return x.op("Expand", sizes) }

func (x value) transpose(perm ...int) value {
	if slices.IsSorted(perm) {
		return x
	}
	y := x.op("Transpose", attrs{"perm": perm})
	if x.shape != nil {
		for _, axis := range perm {
			y.shape = append(y.shape, x.shape[axis])
		}
	}
	return y
}

// moveAxis needs the rank of x.
func (x value) moveAxis(from, to int) value {
	return x.transpose(slices.Insert(slices.Delete(prim.Span(0, x.rank()), from, from+1), to, from)...)
}

// toEnd is the end of a slice that takes all the rest.
const toEnd = math.MaxInt

// slice takes bounds that are numbers or values.
func (x value) slice(axis int, start, end any) value {
	return x.op("Slice", x.b.list(start), x.b.list(end), []int{axis})
}

func (x value) gather(axis int, indices value) value {
	return x.op("Gather", indices, attrs{"axis": axis})
}

// at picks one index, and drops the axis.
func (x value) at(axis, index int) value { return x.gather(axis, x.b.index(index)) }

func (x value) takeAlong(axis int, indices value) value {
	return x.op("GatherElements", indices, attrs{"axis": axis})
}

// iota returns the integers from 0 up to x.
func (x value) iota() value { return x.b.index(0).op("Range", x.scalar(), 1).ranked(1) }

// positions numbers the elements of x in row-major order.
func (x value) positions() value {
	numbered := x.count().iota().reshape(x.sizes())
	numbered.shape = x.shape
	return numbered
}

// reduce applies a Reduce op. No axes means none.
func (x value) reduce(kind string, keep bool, axes ...int) value {
	switch {
	case len(axes) == 0:
		return x
	case kind == "ReduceSum" || x.b.opset >= 18:
		return x.op(kind, axes, attrs{"keepdims": keep})
	}
	return x.op(kind, attrs{"axes": axes, "keepdims": keep})
}

func (x value) sum(axes ...int) value { return x.reduce("ReduceSum", false, axes...) }

func (x value) cumsum(axis int) value { return x.op("CumSum", x.b.index(axis)) }

// argmax gives the first of several that are equal.
func (x value) argmax(axis int, keep bool) value {
	return x.opAs(tensor.Int64, "ArgMax", attrs{"axis": axis, "keepdims": keep})
}

// top returns the k largest or smallest in order, and their indices. Ties keep their order.
func (x value) top(axis int, k value, largest bool) (values, indices value) {
	results := x.b.emit("TopK", []tensor.DType{x.dtype, tensor.Int64}, x, x.b.list(k), attrs{"axis": axis, "largest": largest})
	return results[0], results[1]
}

// compress keeps the rows for which a list of flags is set.
func (x value) compress(flags value) value {
	return x.gather(0, flags.opAs(tensor.Int64, "NonZero").flat())
}
