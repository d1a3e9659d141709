package strided

import (
	"slices"

	"github.com/pir/pir/core/internal/kernel"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// Copy emits the step that writes from, broadcast if need be, into to.
func Copy(l *lowering.Call, to, from Window) {
	if to.Shape.Len() > 0 {
		l.Emit(&driver.Copy{DType: to.DType, Shape: to.Shape, From: from.Broadcast(to.Shape).View, To: to.View})
	}
}

// Fill emits the step that writes one value all over a window.
func Fill(l *lowering.Call, to Window, value *tensor.Tensor) {
	Copy(l, to, Of(l.Constant(value.As(to.DType))))
}

// Number returns an argument that is one number, be it an attribute or an operand, in a dtype.
func Number(l *lowering.Call, name string, dtype tensor.DType) Window {
	if t := l.Type(name); t.Kind == ir.Tensor && t.Const == nil && t.Shape.Len() == 1 {
		return Of(l.InAs(name, dtype).Reshaped())
	}
	return Of(l.Constant(l.Scalar(name).As(dtype)).Reshaped())
}

// ClearIfWanted fills a result with zeros, if anything reads it. It is for those that Paddle leaves unwritten.
func ClearIfWanted(l *lowering.Call, result string) {
	if l.Wanted(result) {
		Fill(l, Of(l.Out(result)), tensor.Scalar(false))
	}
}

// Yield makes the elements of a window on x, in order, a result. If they are x as it lies, nothing is moved.
func Yield(l *lowering.Call, result string, x driver.Tensor, w Window) {
	if w.Shape.Len() == x.Shape.Len() && w.IsDense(w.Shape) {
		l.Forward(result, x)
		return
	}
	Copy(l, Of(l.Out(result).Reshaped(w.Shape...)), w)
}

// Move is [Copy] on the host, between windows on two tensors of one dtype.
func Move(target *tensor.Tensor, to Window, source *tensor.Tensor, from Window) {
	if to.Shape.Len() == 0 {
		return
	}
	from = from.Broadcast(to.Shape)
	axes := joined(to, from)
	set, size, rows, columns := kernel.Chosen(), target.DType().Size(), axes[1], axes[0]
	var move func(axis, into, outOf int)
	move = func(axis, into, outOf int) {
		if axis == 1 {
			set.MoveBytes(size, kernel.Plane[byte]{Data: target.Bytes(), Offset: into, Row: rows.to, Column: columns.to},
				kernel.Plane[byte]{Data: source.Bytes(), Offset: outOf, Row: rows.from, Column: columns.from}, rows.extent, columns.extent)
			return
		}
		for i := range axes[axis].extent {
			move(axis-1, into+i*axes[axis].to, outOf+i*axes[axis].from)
		}
	}
	move(len(axes)-1, to.Offset, from.Offset)
}

// A sharedAxis has a stride in each of two windows.
type sharedAxis struct{ extent, to, from int }

// joined lists two or more axes, from the innermost, and makes one of those that both windows walk as one.
func joined(to, from Window) []sharedAxis {
	var axes []sharedAxis
	for d, extent := range slices.Backward(to.Shape) {
		next, last := sharedAxis{extent, to.Strides[d], from.Strides[d]}, len(axes)-1
		switch {
		case extent == 1:
		case last >= 0 && next.to == axes[last].to*axes[last].extent && next.from == axes[last].from*axes[last].extent:
			axes[last].extent *= extent
		default:
			axes = append(axes, next)
		}
	}
	for len(axes) < 2 {
		axes = append(axes, sharedAxis{extent: 1})
	}
	return axes
}

// Spread returns t broadcast to a shape, or cut down to it where it is larger. It may return t itself.
func Spread(t *tensor.Tensor, shape tensor.Shape) *tensor.Tensor {
	if slices.Equal(t.Shape(), shape) {
		return t
	}
	out := tensor.Must(tensor.Zeros(t.DType(), shape...))
	Move(out, Over(shape), t, Over(t.Shape()))
	return out
}
