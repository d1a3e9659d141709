package linalg

import (
	"slices"

	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/internal/rules/strided"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// A labelled is a tensor with a label for each axis.
type labelled struct {
	driver.Tensor
	labels []label
}

// contract emits the steps that evaluate the equation, as a product for each operand after the first.
func (q *equation) contract(l *lowering.Call, operands ...driver.Tensor) (driver.Tensor, error) {
	dtype := lowering.ComputeType(operands[0].DType)
	result := labelled{l.Cast(operands[0], dtype), q.inputs[0]}
	for i := 1; i < len(operands); i++ {
		needed := slices.Concat(q.output, slices.Concat(q.inputs[i+1:]...))
		var err error
		if result, err = q.product(l, result, labelled{l.Cast(operands[i], dtype), q.inputs[i]}, needed); err != nil {
			return driver.Tensor{}, err
		}
	}
	return q.project(l, result, q.output), nil
}

// product multiplies two tensors, and sums over the labels that are not needed.
func (q *equation) product(l *lowering.Call, a, b labelled, needed []label) (labelled, error) {
	shared, onlyA := partition(a.labels, b.labels)
	_, onlyB := partition(b.labels, a.labels)
	batch, summed := partition(shared, needed)
	rows, _ := partition(onlyA, needed)
	columns, _ := partition(onlyB, needed)
	stack := func(t labelled, first, second []label) driver.Tensor {
		shape := tensor.Shape{q.shapeOf(batch).Len(), q.shapeOf(first).Len(), q.shapeOf(second).Len()}
		return q.project(l, t, slices.Concat(batch, first, second)).Reshaped(shape...)
	}
	// A product reads its right factor either way round, so that is left as it lies.
	t := transposes{y: len(b.labels) > 0 && slices.Contains(summed, b.labels[len(b.labels)-1])}
	first, second := summed, columns
	if t.y {
		first, second = columns, summed
	}
	labels := slices.Concat(batch, rows, columns)
	out := l.Temp(a.DType, q.shapeOf(labels))
	return labelled{out, labels}, multiply(l, out, stack(a, rows, summed), stack(b, first, second), t, driver.Epilogue{})
}

// partition splits the distinct labels into those that are among others, and the rest.
func partition(labels, others []label) (in, out []label) {
	for i, name := range labels {
		switch {
		case slices.Index(labels, name) < i:
		case slices.Contains(others, name):
			in = append(in, name)
		default:
			out = append(out, name)
		}
	}
	return in, out
}

// project returns t with just the given axes, in that order. It takes diagonals, broadcasts, and sums over the other axes.
func (q *equation) project(l *lowering.Call, t labelled, kept []label) driver.Tensor {
	_, summed := partition(t.labels, kept)
	order := slices.Concat(kept, summed)
	window := strided.Window{View: driver.View{Buffer: t.Buffer, Strides: make([]int, len(order))}, DType: t.DType, Shape: q.shapeOf(order)}
	for axis, stride := range t.Broadcast(len(t.Shape)).Strides {
		window.Strides[slices.Index(order, t.labels[axis])] += stride
	}
	arranged := t.Reshaped(window.Shape...)
	if !window.IsDense(window.Shape) || window.Shape.Len() != t.Shape.Len() {
		arranged = l.Temp(t.DType, window.Shape)
		strided.Copy(l, strided.Of(arranged), window)
	}
	if len(summed) == 0 {
		return arranged
	}
	out, axis := l.Temp(t.DType, q.shapeOf(kept)), driver.Along(window.Shape, len(kept), len(order))
	l.Emit(&driver.Reduce{DType: t.DType, Reduction: driver.Sum, Axis: axis, X: arranged.Buffer, Out: out.Buffer})
	return out
}
