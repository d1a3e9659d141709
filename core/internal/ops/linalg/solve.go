package linalg

import (
	"fmt"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/strided"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

var solve = declare.Op{
	Signature: "solve(Tensor x, Tensor y) -> out",
	Legacy:    []declare.Legacy{{Type: "solve"}},
	InferMeta: inferSolve,
	Kernels:   byScalar(runSolve[float32], runSolve[float64], runSolve[complex128]),
	Gradient:  gradSolve,
}

var triangularSolve = declare.Op{
	Signature: "triangular_solve(Tensor x, Tensor y, bool upper = true, bool transpose = false, bool unitriangular = false) -> out",
	Legacy:    []declare.Legacy{{Type: "triangular_solve"}},
	InferMeta: func(m *op.Meta) error { return inferSystem(m, "x", "y", false) },
	Kernels:   byScalar(runTriangularSolve[float32], runTriangularSolve[float64], runTriangularSolve[complex128]),
	Gradient:  gradTriangularSolve,
}

func runSolve[T scalar](c *op.Call) error {
	y := c.Tensor("y")
	if holdsVectors(c.Shape("x"), y.Shape()) {
		y = tensor.Must(y.Reshape(slices.Concat(y.Shape(), tensor.Shape{1})...))
	}
	return solveEach(c, c.Tensor("x"), y, func(w *workspace[T], a, b dense[T]) error { return w.factorLU(c, a).solve(c, b) })
}

func runTriangularSolve[T scalar](c *op.Call) error {
	upper, transpose, unit := c.Bool("upper"), c.Bool("transpose"), c.Bool("unitriangular")
	return solveEach(c, c.Tensor("x"), c.Tensor("y"), func(_ *workspace[T], a, b dense[T]) error {
		if transpose {
			a = a.transpose()
		}
		triangle[T]{dense: a, isUpper: upper != transpose, unitDiagonal: unit}.solve(c, b)
		return nil
	})
}

// holdsVectors reports whether solve takes its right-hand side for vectors rather than matrices.
func holdsVectors(x, y tensor.Shape) bool {
	return len(y) == 1 || len(y) > 0 && len(y) == len(x)-1 && y.Admits(x[:len(y)])
}

func inferSolve(m *op.Meta) error {
	x, y := m.Shape("x"), m.Shape("y")
	vectors := holdsVectors(x, y)
	if vectors && len(y) > 1 && (!x.Known() || !y.Known()) { // the sizes will decide; until then the program does
		vectors = m.Declared("out").Rank() != len(x)
	}
	return inferSystem(m, "x", "y", vectors)
}

// inferSystem takes the operands that hold square matrices and right-hand sides, whose stacks broadcast.
func inferSystem(m *op.Meta, left, right string, vectors bool) error {
	a, err := wantSquare(m, left)
	if err != nil {
		return err
	}
	sides := m.Shape(right)
	if vectors {
		sides = slices.Concat(sides, tensor.Shape{1})
	}
	if len(sides) < 2 || !infermeta.Agree(splitStack(sides).rows, a.rows) {
		return fmt.Errorf("%s has the shape %v, want %d rows to match %s", right, m.Shape(right), a.rows, left)
	}
	b := splitStack(sides)
	if b.batch, err = infermeta.Broadcast(a.batch, b.batch); err != nil {
		return err
	}
	out := b.of(max(a.rows, b.rows), b.columns)
	if vectors {
		out = out[:len(out)-1]
	}
	m.Set("out", m.DType(right), out)
	return nil
}

// solveEach fills the result out. The function may overwrite a, and leaves the solution in b.
func solveEach[T scalar](c *op.Call, left, right *tensor.Tensor, solveOne func(w *workspace[T], a, b dense[T]) error) error {
	leftBatch, rightBatch := splitStack(left.Shape()).batch, splitStack(right.Shape()).batch
	out, batch := op.Out[T](c, "out"), c.ResultType("out").Shape[:max(len(leftBatch), len(rightBatch))]
	if len(out) == 0 {
		return nil
	}
	a, leftAt := operandStack[T](left), strided.Over(leftBatch).Broadcast(batch).Offsets()
	b, rightAt := operandStack[T](right), strided.Over(rightBatch).Broadcast(batch).Offsets()
	return untilError(c, len(leftAt), len(out)/len(leftAt), func(w *workspace[T], i int) error {
		put(out, i, b.matrix(rightAt[i]).values)
		if err := solveOne(w, w.copyOf(a.matrix(leftAt[i])), stack[T]{out, b.rows, b.columns}.matrix(i)); err != nil {
			return fmt.Errorf("matrix %d of x %w", leftAt[i], err)
		}
		return nil
	})
}
