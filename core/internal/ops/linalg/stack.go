package linalg

import (
	"fmt"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// factorizations lists the ops that factor, invert or solve each matrix of a stack.
func factorizations() []declare.Op {
	return []declare.Op{
		lu, luUnpack, det, slogdet, slogdetV2, inverse, solve, triangularSolve, matrixPower,
		cholesky, choleskySolve, qr, svd, svdvals, eigh, eigvalsh, eig, eigvals, lstsq,
		matrixRank, matrixRankTol, matrixRankAtolRtol,
	}
}

func onMatrices(run func(*op.Call) error) []op.Kernel {
	return []op.Kernel{op.OnHost(tensor.Floats|tensor.Complexes, run)}
}

// stackShape is the shape of a stack of matrices.
type stackShape struct {
	batch         tensor.Shape
	rows, columns int
}

func splitStack(shape tensor.Shape) stackShape {
	rank := len(shape)
	return stackShape{shape[:rank-2], shape[rank-2], shape[rank-1]}
}

// of returns the shape of as many items of another shape.
func (s stackShape) of(item ...int) tensor.Shape { return slices.Concat(s.batch, item) }

// shorterSide is unknown if either side is.
func (s stackShape) shorterSide() int { return min(s.rows, s.columns) }

func wantMatrices(m *op.Meta, operand string) (stackShape, error) {
	shape := m.Shape(operand)
	if len(shape) < 2 {
		return stackShape{}, fmt.Errorf("%s has the shape %v, want a rank of at least 2", operand, shape)
	}
	return splitStack(shape), nil
}

func wantSquare(m *op.Meta, operand string) (stackShape, error) {
	s, err := wantMatrices(m, operand)
	if err == nil && !infermeta.Agree(s.rows, s.columns) {
		err = fmt.Errorf("%s has the shape %v, want square matrices", operand, m.Shape(operand))
	}
	s.rows, s.columns = max(s.rows, s.columns), max(s.rows, s.columns)
	return s, err
}

// inferSquare is for an op that turns each square matrix of x into another.
func inferSquare(m *op.Meta) error {
	x, err := wantSquare(m, "x")
	m.Set("out", m.DType("x"), x.of(x.rows, x.columns))
	return err
}

// matricesOf returns the function that gives a copy of each matrix in a tensor.
func matricesOf(t *tensor.Tensor) func(i int) matrix {
	s, values := splitStack(t.Shape()), tensor.Values[complex128](t)
	size := s.rows * s.columns
	return func(i int) matrix { return matrix{s.rows, s.columns, values[i*size:][:size]}.clone() }
}

// eachMatrix calls visit with a copy of each matrix of x, unless there is nothing to write.
func eachMatrix(c *op.Call, visit func(i int, x matrix) error) error {
	if !slices.ContainsFunc(c.Schema.Results, func(r op.Result) bool { return c.ResultType(r.Name).Shape.Len() > 0 }) {
		return nil
	}
	x := matricesOf(c.Tensor("x"))
	for i := range splitStack(c.Shape("x")).batch.Len() {
		c.Checkpoint()
		if err := visit(i, x(i)); err != nil {
			return fmt.Errorf("matrix %d of x %w", i, err)
		}
	}
	return nil
}

// put writes the i-th item of a result.
func put[T any](result []T, i int, item []T) { copy(result[i*len(item):], item) }
