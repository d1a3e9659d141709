package linalg

import (
	"math"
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

// contract emits the steps that evaluate the equation: products of two tensors at a time, until one is left.
func (q *equation) contract(l *lowering.Call, operands ...driver.Tensor) (driver.Tensor, error) {
	dtype := lowering.ComputeType(operands[0].DType)
	factors := make([]labelled, len(operands))
	for i, operand := range operands {
		factors[i] = labelled{l.Cast(operand, dtype), q.inputs[i]}
	}
	for len(factors) > 1 {
		i, j, needed := q.cheapestPair(factors)
		product, err := q.contractPair(l, factors[i], factors[j], needed)
		if err != nil {
			return driver.Tensor{}, err
		}
		factors[i], factors = product, slices.Delete(factors, j, j+1)
	}
	return q.project(l, factors[0], q.output), nil
}

// maxCandidates is how many factors a pair is chosen among, so that choosing stays quick in an equation of thousands.
const maxCandidates = 32

// cheapestPair returns the two factors whose product adds least to the memory in use, and the labels that it must keep.
func (q *equation) cheapestPair(factors []labelled) (first, second int, needed []label) {
	uses := map[label]int{}
	for _, name := range q.output {
		uses[name]++
	}
	distinct := make([][]label, len(factors))
	for i, factor := range factors {
		_, distinct[i] = partition(factor.labels, nil)
		for _, name := range distinct[i] {
			uses[name]++
		}
	}
	least := math.Inf(1)
	for j := range min(len(factors), maxCandidates) {
		for i := range j {
			shared, _ := partition(distinct[i], distinct[j])
			_, kept := partition(slices.Concat(distinct[i], distinct[j]), nil)
			kept = slices.DeleteFunc(kept, func(name label) bool { return uses[name] == 1 || uses[name] == 2 && slices.Contains(shared, name) })
			if growth := q.volume(kept) - q.volume(distinct[i]) - q.volume(distinct[j]); j == 1 || growth < least {
				first, second, needed, least = i, j, kept, growth
			}
		}
	}
	return first, second, needed
}

// volume is the number of elements with these labels, as a float since that of a bad pair may overflow.
func (q *equation) volume(labels []label) float64 {
	elements := 1.0
	for _, name := range labels {
		elements *= float64(q.sizes[name])
	}
	return elements
}

// contractPair multiplies two tensors, and sums over the labels that are not needed.
func (q *equation) contractPair(l *lowering.Call, a, b labelled, needed []label) (labelled, error) {
	shared, onlyA := partition(a.labels, b.labels)
	_, onlyB := partition(b.labels, a.labels)
	batch, summed := partition(shared, needed)
	rows, _ := partition(onlyA, needed)
	columns, _ := partition(onlyB, needed)
	stack := func(t labelled, first, second []label) driver.Tensor {
		shape := tensor.Shape{q.shapeOf(batch).Len(), q.shapeOf(first).Len(), q.shapeOf(second).Len()}
		return q.project(l, t, slices.Concat(batch, first, second)).Reshaped(shape...)
	}
	// A GEMM reads its right operand either way round, so that is left as it lies.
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
