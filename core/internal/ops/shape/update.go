package shape

import (
	"errors"
	"slices"

	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/internal/rules/strided"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// lowerUpdate serves a set_value whose bounds along one axis only the run knows, as when a loop fills a tensor.
func lowerUpdate(l *lowering.Call) error {
	b, shape := setValueBounds.peek(l.Args), l.Shape("x")
	moving := -1
	for i := range b.axes {
		if b.starts[i] == ir.UnknownInt || b.ends[i] == ir.UnknownInt {
			if moving >= 0 {
				return errors.ErrUnsupported
			}
			moving = i
		}
	}
	if moving < 0 || b.steps[moving] != 1 || slices.Contains(b.steps, ir.UnknownInt) || shape.Len() == 0 {
		return errors.ErrUnsupported
	}
	values, err := valuesIn(l)
	if err != nil {
		return err
	}
	out, axis := strided.Of(l.Out("out")), wrap(b.axes[moving], len(shape))
	// The values cover one position, or as many as one of their dimensions has.
	for _, count := range append([]int{1}, values.Shape...) {
		b.starts[moving], b.ends[moving] = 0, count
		part, err := assigned(l.Args, b, out)
		if err != nil || count > shape[axis] || part.Shape.Len() == 0 {
			continue
		}
		l.Emit(&driver.Update{
			X: l.In("x").Buffer, Len: shape.Len(),
			Patch: driver.Copy{DType: out.DType, Shape: part.Shape, From: strided.Of(values).Broadcast(part.Shape).View, To: part.View},
			Count: count, Extent: shape[axis], Stride: out.Strides[axis],
			Start: boundAt(l, "starts", moving), End: boundAt(l, "ends", moving),
			Single: slices.ContainsFunc(b.dropped, func(dropped int) bool { return wrap(dropped, len(shape)) == axis }),
		})
		return nil
	}
	return errors.ErrUnsupported
}

// boundAt returns memory that holds one item of a list of bounds, as an int64.
func boundAt(l *lowering.Call, name string, index int) driver.Buffer {
	for _, list := range l.Ins(name) {
		if index >= list.Shape.Len() {
			index -= list.Shape.Len()
			continue
		}
		if list = l.Cast(list, tensor.Int64); index == 0 {
			return list.Buffer
		}
		item := l.Temp(tensor.Int64, nil)
		strided.Copy(l, strided.Of(item), strided.Of(list.Reshaped(list.Shape.Len())).At(0, index))
		return item.Buffer
	}
	return l.Constant(tensor.Scalar(int64(l.Ints(name)[index]))).Buffer
}
