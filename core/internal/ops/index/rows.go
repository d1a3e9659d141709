package index

import (
	"fmt"
	"slices"

	"github.com/pir/pir/core/internal/kernel"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/internal/symbolic/dim"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// positions returns indices into an axis of the given size, with the negative ones counted from its end.
func positions(indices []int, size int) ([]int, error) {
	for i, index := range indices {
		if index < -size || index >= size {
			return nil, outOfRange(index, size)
		}
		if index < 0 {
			indices[i] += size
		}
	}
	return indices, nil
}

func outOfRange(index, size int) error {
	return fmt.Errorf("the index %d is out of range for a dimension of %d", index, size)
}

// naturals is [positions] for the ops that take no negative index.
func naturals(indices []int, size int) ([]int, error) {
	if len(indices) > 0 && slices.Min(indices) < 0 {
		return nil, fmt.Errorf("the index %d is negative", slices.Min(indices))
	}
	return positions(indices, size)
}

// along splits a shape around an axis that infer-meta has checked. A 0-D tensor has one axis, of size 1.
func along(shape tensor.Shape, axis int) driver.Axis {
	if len(shape) == 0 {
		return driver.Axis{Outer: 1, Extent: 1, Inner: 1}
	}
	axis = (axis + len(shape)) % len(shape)
	return driver.Along(shape, axis, axis+1)
}

// rowsAlong returns the rows, each of axis.Inner elements, that picking these positions along an axis visits.
func rowsAlong(axis driver.Axis, picked []int) []int {
	if axis.Inner == 0 || len(picked) == 0 {
		return nil
	}
	if axis.Outer == 1 {
		return picked
	}
	rows := make([]int, 0, axis.Outer*len(picked))
	for outer := range axis.Outer {
		for _, position := range picked {
			rows = append(rows, outer*axis.Extent+position)
		}
	}
	return rows
}

// takeRows fills out with rows of x, each of width elements.
func takeRows(c *op.Call, out, x *tensor.Tensor, rows []int, width int) {
	to, from, size := out.Bytes(), x.Bytes(), width*x.DType().Size()
	c.For(len(rows), width, func(start, end int) {
		kernel.Pick(to[start*size:], from, rows[start:end], size, 1)
	})
}

// tensorOf returns indices or counts as a tensor of rank 1.
func tensorOf(ints []int) *tensor.Tensor {
	values := make([]int64, len(ints))
	for i, n := range ints {
		values[i] = int64(n)
	}
	return tensor.Vector(values...)
}

// axisOf returns the argument axis, counted from the front of an operand that must have one.
func axisOf(m *op.Meta, operand string) (int, error) {
	if m.Type(operand).Rank() == 0 {
		return 0, fmt.Errorf("%s has the shape [], want a rank of 1 or more", operand)
	}
	return infermeta.Axis(m.Int("axis"), m.Type(operand).Rank())
}

// wantIndices checks that these operands hold indices.
func wantIndices(m *op.Meta, operands ...string) error {
	for _, operand := range operands {
		if err := infermeta.WantDType(m, operand, infermeta.Indices); err != nil {
			return err
		}
	}
	return nil
}

// listShape checks that an operand is one index, a list of them or a column, and returns [] or [length].
func listShape(m *op.Meta, operand string) (tensor.Shape, error) {
	shape := m.Shape(operand)
	if len(shape) > 2 || len(shape) == 2 && !infermeta.Agree(shape[1], 1) {
		return nil, fmt.Errorf("%s has the shape %v, want a list or a column", operand, shape)
	}
	return shape[:min(len(shape), 1)], wantIndices(m, operand)
}

// listDims is [listShape] for symbolic dimensions.
func listDims(o *symbolic.Op, operand string) []dim.Expr {
	o.Match(operand, dim.Expr{}, dim.Of(1))
	dims := o.Dims(operand)
	return dims[:min(len(dims), 1)]
}
