package linalg

import (
	"github.com/pir/pir/core/internal/kernel"
	"github.com/pir/pir/core/op"
)

// triangle is one half of a square matrix, with the diagonal or with ones in its place.
type triangle[T scalar] struct {
	dense[T]
	isUpper, unitDiagonal bool
}

// solve overwrites b with the x for which the triangle times x is b. Halving it leaves most of the work to products.
func (t triangle[T]) solve(c *op.Call, b dense[T]) {
	const fewRows = 8
	if t.rows <= fewRows {
		t.substitute(b)
		return
	}
	middle := roughlyHalf(t.rows, fewRows)
	first, second := [2]int{0, middle}, [2]int{middle, t.rows}
	if t.isUpper {
		first, second = second, first
	}
	corner := func(span [2]int) triangle[T] {
		return triangle[T]{t.block(span[0], span[1], span[0], span[1]), t.isUpper, t.unitDiagonal}
	}
	solved, rest := b.block(first[0], first[1], 0, b.columns), b.block(second[0], second[1], 0, b.columns)
	corner(first).solve(c, solved)
	rest.subtractProduct(c, t.block(second[0], second[1], first[0], first[1]), solved)
	corner(second).solve(c, rest)
}

func (t triangle[T]) substitute(b dense[T]) {
	set, known := kernel.Chosen(), kernel.Blocks{Rows: 1, Columns: b.columns, BRow: b.stride}
	for step := 0; step < t.rows && b.columns > 0; step++ {
		i, solved := step, 0
		if t.isUpper {
			i, solved = t.rows-1-step, t.rows-step
		}
		row, factors := b.values[i*b.stride:][:b.columns], t.values[i*t.stride:]
		if known.Depth = step; step > 0 {
			kernel.SubtractProduct(set, row, factors[solved:], b.values[solved*b.stride:], &known)
		}
		if !t.unitDiagonal {
			scaleBy(row, 1/factors[i])
		}
	}
}
