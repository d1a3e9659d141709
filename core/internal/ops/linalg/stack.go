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

// byScalar takes a kernel's form for each [scalar].
func byScalar(singles, doubles, complexes func(*op.Call) error) []op.Kernel {
	return []op.Kernel{
		op.OnHost(tensor.Only(tensor.Float64), doubles), op.OnHost(tensor.Floats, singles), op.OnHost(tensor.Complexes, complexes),
	}
}

// onAnyMatrices is for a kernel that chooses its scalar itself.
func onAnyMatrices(run func(*op.Call) error) []op.Kernel {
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

// A stack holds matrices of one size.
type stack[T scalar] struct {
	values        []T
	rows, columns int
}

func stackOf[T scalar](values []T, shape tensor.Shape) stack[T] {
	if len(shape) < 2 { // a result that is not wanted
		return stack[T]{}
	}
	return stack[T]{values, shape[len(shape)-2], shape[len(shape)-1]}
}

func operandStack[T scalar](t *tensor.Tensor) stack[T] {
	return stackOf(tensor.Values[T](t), t.Shape())
}

func resultStack[T scalar](c *op.Call, name string) stack[T] {
	return stackOf(op.Out[T](c, name), c.ResultType(name).Shape)
}

func (s stack[T]) matrix(i int) dense[T] {
	return matrixOver(s.values[i*s.rows*s.columns:], s.rows, s.columns)
}

// A workspace is the memory that one matrix leaves to the next, so that small ones do not spend their time allocating.
type workspace[T scalar] struct {
	matrix, panel []T
	swaps         []int
}

// copyOf overwrites the copy before it.
func (w *workspace[T]) copyOf(m dense[T]) dense[T] {
	w.matrix = append(w.matrix[:0], m.values...)
	return matrixOver(w.matrix, m.rows, m.columns)
}

// eachMatrix calls visit, on the session's threads, with a copy of each matrix of x, unless there is nothing to write.
func eachMatrix[T scalar](c *op.Call, visit func(w *workspace[T], i int, x dense[T]) error) error {
	if !slices.ContainsFunc(c.Schema.Results, func(r op.Result) bool { return c.ResultType(r.Name).Shape.Len() > 0 }) {
		return nil
	}
	x := operandStack[T](c.Tensor("x"))
	return untilError(c, splitStack(c.Shape("x")).batch.Len(), x.rows*x.columns, func(w *workspace[T], i int) error {
		if err := visit(w, i, w.copyOf(x.matrix(i))); err != nil {
			return fmt.Errorf("matrix %d of x %w", i, err)
		}
		return nil
	})
}

// untilError works through matrices of some size on the session's threads, and returns the error of the first that has one.
func untilError[T scalar](c *op.Call, count, size int, do func(w *workspace[T], i int) error) error {
	var (
		lock   sync.Mutex
		failed = count
		first  error
	)
	const passes = 8
	c.For(count, passes*size, func(start, end int) {
		var w workspace[T]
		for i := start; i < end; i++ {
			if err := do(&w, i); err != nil {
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
