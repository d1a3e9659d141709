package linalg

import (
	"fmt"
	"slices"
	"sync"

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

// eliminating is like [onMatrices] for a kernel that has a form for float32, which also serves the narrower floats.
func eliminating(single, general func(*op.Call) error) []op.Kernel {
	return append([]op.Kernel{op.OnHost(tensor.Halves|tensor.Only(tensor.Float32), single)}, onMatrices(general)...)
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
func matricesOf[T scalar](t *tensor.Tensor) func(i int) dense[T] {
	s, values := splitStack(t.Shape()), tensor.Values[T](t)
	size := s.rows * s.columns
	return func(i int) dense[T] { return dense[T]{s.rows, s.columns, values[i*size:][:size]}.clone() }
}

// eachMatrix calls visit, on the session's threads, with a copy of each matrix of x, unless there is nothing to write.
func eachMatrix[T scalar](c *op.Call, visit func(i int, x dense[T]) error) error {
	if !slices.ContainsFunc(c.Schema.Results, func(r op.Result) bool { return c.ResultType(r.Name).Shape.Len() > 0 }) {
		return nil
	}
	x, s := matricesOf[T](c.Tensor("x")), splitStack(c.Shape("x"))
	return untilError(c, s.batch.Len(), s.rows*s.columns, func(i int) error {
		if err := visit(i, x(i)); err != nil {
			return fmt.Errorf("matrix %d of x %w", i, err)
		}
		return nil
	})
}

// untilError works through matrices of some size on the session's threads, and returns the error of the first that has one.
func untilError(c *op.Call, count, size int, do func(i int) error) error {
	var (
		lock   sync.Mutex
		failed = count
		first  error
	)
	const passes = 8
	c.For(count, passes*size, func(start, end int) {
		for i := start; i < end; i++ {
			if err := do(i); err != nil {
				lock.Lock()
				if i < failed {
					failed, first = i, err
				}
				lock.Unlock()
				return
			}
		}
	})
	return first
}

// put writes the i-th item of a result.
func put[T any](result []T, i int, item []T) { copy(result[i*len(item):], item) }
